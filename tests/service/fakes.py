"""Posts, candles and a source that are made to order, and a way to run the service."""

import asyncio
from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl

from crowdtape.service.collecting import Collector
from crowdtape.service.config import Config
from crowdtape.service.running import work
from crowdtape.sources.source import Delivery, Span
from crowdtape.studies.status import status
from crowdtape.studies.tape import Tape

START = datetime(2026, 3, 30, tzinfo=UTC)
SECOND, MINUTE, HOUR, DAY = (timedelta(seconds=n) for n in (1, 60, 3600, 86_400))


class Clock:
    """Moves a microsecond with each look, and as far as it is told."""

    def __init__(self, now=START):
        self.now = now

    def __call__(self):
        self.now += timedelta(microseconds=1)
        return self.now


def quick(**options):
    return Config(service={"commit_seconds": 0.01}, **options)


def serve(store, sources, until, config=None):
    """Run the service until a condition holds. Returns its status just before it stopped."""

    async def main():
        collector = Collector(store, config or quick())
        working = asyncio.create_task(work(collector, sources, forecasts=False))
        async with asyncio.timeout(300):
            while not working.done():
                # On the writer's thread, so that no commit is half done.
                if await collector.write(until) and not collector.health.changed:
                    break
                await asyncio.sleep(0.1)
        found = await collector.write(status, Tape(store))
        collector.stopping.set()
        await working
        return {row["source"]: row for row in found.sources.to_dicts()}

    return asyncio.run(main())


def post(number, at=None, **fields):
    at = at or START + number * MINUTE
    return {
        "id": f"bluesky:post{number}",
        "published_at": at,
        "known_at": at,
        "network": "bluesky",
        "author": f"did:plc:author{number}.",
        "text": f"Bitcoin words number {number}.",
        "links": f"https://news.example/story{number % 3}",
        **fields,
    }


def posts(*rows):
    rows = [post(row) if isinstance(row, int) else row for row in rows]
    return pl.DataFrame(rows, infer_schema_length=None)


def minute(number):
    """The delivery of the one post of that minute."""
    span = Span(START + number * MINUTE, START + (number + 1) * MINUTE)
    return Delivery(posts=posts(number), cursor=str(number), span=span)


def candles(start, end, *, coin="BTC", venue="coinbase", seed=0):
    opened = pl.datetime_range(start, end, "1h", closed="left", eager=True)
    close = 100 * np.exp(np.random.default_rng(seed).normal(0, 0.005, len(opened)).cumsum())
    first = np.r_[100, close[:-1]]
    return pl.DataFrame(
        {
            "opened_at": opened,
            "known_at": opened + HOUR,
            "open": first,
            "high": np.maximum(first, close) * 1.001,
            "low": np.minimum(first, close) * 0.999,
            "close": close,
        }
    ).with_columns(volume=1.0, coin=pl.lit(coin), venue=pl.lit(venue), interval=pl.lit("1h"))


class Minutes:
    """A post a minute from `first` up to `last`. `faults` maps minutes to errors raised once."""

    kind, pace = "posts", SECOND

    def __init__(self, name="fake", *, first=0, last=10, faults=(), first_backfill=None, pause=0):
        self.name, self.first, self.last, self.pause = name, first, last, pause
        self.faults, self.first_backfill = dict(faults), first_backfill
        self.calls, self.finished = [], False

    async def follow(self, cursor):
        self.calls.append(cursor)
        async for delivery in self._from(cursor, self.first, self.last):
            yield delivery
        self.finished = True
        await asyncio.Event().wait()

    async def backfill(self, span, cursor=None):
        self.calls.append((span, cursor))
        first, last = ((edge - START) // MINUTE for edge in span)
        async for delivery in self._from(cursor, max(first, 0), min(last, self.last)):
            yield delivery

    async def _from(self, cursor, first, last):
        """Like Jetstream's, the cursor is inclusive."""
        for number in range(int(cursor or first), last):
            if fault := self.faults.pop(number, None):
                raise fault
            await asyncio.sleep(self.pause)
            yield minute(number)
