"""History from the sources that have it, and a report of what was really covered."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta

from crowdtape.errors import InputError
from crowdtape.records import DAY
from crowdtape.service.collecting import Collector
from crowdtape.service.config import Config
from crowdtape.service.health import Fault
from crowdtape.service.recorder import Bookmark
from crowdtape.service.spans import gaps, within
from crowdtape.service.stopping import stop_on_signals
from crowdtape.sources.source import NoHistoryError, Source, Span
from crowdtape.store.store import Store
from crowdtape.studies.erasing import erase_deleted

ATTEMPTS = 6
DEFAULT_DAYS = 7


@dataclass(frozen=True)
class Backfilled:
    """What one source gave, counting earlier runs of the same backfill."""

    source: str
    asked: Span
    heard: list[Span]
    rows: int
    """Those that were new."""
    state: str
    """One of "done", "no history", "failed" and "stopped". The last two can be resumed."""
    error: str | None

    @property
    def share(self) -> float:
        return _share(self.heard, self.asked)

    @property
    def gaps(self) -> list[Span]:
        return gaps(self.heard, self.asked)


def backfill(
    store: Store,
    config: Config,
    sources: Sequence[Source],
    *,
    start: date | None = None,
    end: date | None = None,
    progress: Callable[[float], None] = lambda share: None,
) -> list[Backfilled]:
    """Fetch the days from `start` to `end`, by default the last week, from all sources at once.

    The same call after a stop or a failure resumes it.
    """
    span, name = _span(start, end, store.clock()), f"{start or 'week'}-to-{end or 'now'}"
    shares = dict.fromkeys((source.name for source in sources), 0.0)

    async def one(collector: Collector, source: Source) -> Backfilled:
        recorder = collector.recorder(source, name)
        asked = recorder.bookmark.asked or span
        if not recorder.bookmark.asked:
            await collector.write(recorder.place, Bookmark(asked=span))

        def show(bookmark: Bookmark) -> None:
            shares[source.name] = _share(bookmark.heard, asked)
            progress(sum(shares.values()) / len(shares))

        error = await collector.backfill(source, recorder, attempts=ATTEMPTS, progress=show)
        return _report(source, asked, recorder.bookmark, error, config)

    async def everything() -> list[Backfilled]:
        collector = Collector(store, config)
        with stop_on_signals(collector.stopping):
            return await asyncio.gather(*(one(collector, source) for source in sources))

    with store.claim("backfill"):
        results = asyncio.run(everything())
        erase_deleted(store)
    return results


def _span(start: date | None, end: date | None, now: datetime) -> Span:
    last = min(datetime.combine(end, time(), UTC) + DAY, now) if end and end < date.max else now
    first = datetime.combine(start, time(), UTC) if start else last - DEFAULT_DAYS * DAY
    if first >= last:
        raise InputError(
            f"The start, {start}, is after the end, {end or 'now'}. Choose an earlier one."
        )
    return Span(first, last)


def _report(
    source: Source, asked: Span, bookmark: Bookmark, error: Exception | None, config: Config
) -> Backfilled:
    if isinstance(error, NoHistoryError):
        state = "no history"
    else:
        state = "failed" if error else "stopped" if bookmark.asked else "done"
    fault = str(Fault.of(error, config)) if error else None
    return Backfilled(
        source.name, asked, within(bookmark.heard, asked), bookmark.rows, state, fault
    )


def _share(spans: Sequence[Span], asked: Span) -> float:
    heard = sum((end - start for start, end in within(spans, asked)), timedelta())
    return heard / (asked.end - asked.start)
