"""The stream, with searches to fill the gaps that reconnections leave."""

from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from functools import cached_property
from typing import Any

import httpx
import orjson

from crowdtape.formats.loose import dig, items, read_lines, words
from crowdtape.formats.rows import Post
from crowdtape.formats.twitter import billed_ids, read_posts
from crowdtape.sources.context import Context, remaining, windows
from crowdtape.sources.fetch import Fetcher
from crowdtape.sources.source import BadReplyError, Delivery, SourceError, Span
from crowdtape.sources.x import api
from crowdtape.sources.x.compliance import Compliance
from crowdtape.sources.x.meter import CapError, Meter
from crowdtape.sources.x.options import XOptions

STREAM = str(httpx.URL(f"{api.API}/tweets/search/stream", params=api.FIELDS))
SEARCH = f"{api.API}/tweets/search/recent"
SEARCHABLE = timedelta(days=7) - timedelta(minutes=10)
INDEXING = timedelta(seconds=30)  # Search refuses the last 10 seconds.
DELAY = timedelta(seconds=10)  # How late the stream may give a post.
STEP = timedelta(hours=1)
LEAST_PAGE, MOST_PAGE = 10, 100
BILLED_WITH_A_POST = 3  # Itself, and what it quotes and answers.
RELOAD = timedelta(minutes=1)


@dataclass
class Place:
    """The cursor: when the stream was last heard, and the gaps that are still to be searched."""

    heard: datetime | None = None
    gaps: list[Span] = field(default_factory=list)

    @classmethod
    def read(cls, cursor: str | None) -> "Place":
        saved, read = orjson.loads(cursor or "{}"), datetime.fromisoformat
        gaps = [Span(*map(read, gap)) for gap in saved.get("gaps", ())]
        return cls(saved.get("heard") and read(saved["heard"]), gaps)

    def cursor(self) -> str:
        return orjson.dumps(self, default=tuple).decode()

    def reconnected(self, now: datetime) -> None:
        if self.heard:
            start = self.heard - DELAY
            if self.gaps and self.gaps[-1].end >= start:
                start = self.gaps.pop().start
            self.gaps.append(Span(start, now))
        self.heard = now


class X:
    name, kind, first_backfill = "x", "posts", None
    pace = timedelta(seconds=20)
    Options = XOptions

    def __init__(self, context: Context) -> None:
        self.context, self.meter, self.rules = context, Meter(context), api.rules_of(context)
        self._failures, self._search_at = 0, context.clock()

    @cached_property
    def fetcher(self) -> Fetcher:
        return api.open_fetcher(self.context)

    async def follow(self, cursor: str | None) -> AsyncGenerator[Delivery, None]:
        compliance = Compliance(self.context, self.fetcher)
        try:
            if checked := await compliance.step():
                yield checked
            async with aclosing(self._stream(Place.read(cursor))) as deliveries:
                async for delivery in deliveries:
                    yield delivery
                    if checked := await compliance.step():
                        yield checked
        except CapError as cap:
            # Searching the time at the cap would spend tomorrow's money on yesterday's posts.
            yield Delivery(cursor=Place().cursor())
            cap.asked = min(cap.asked, compliance.wait)
            raise

    async def backfill(
        self, span: Span, cursor: str | None = None
    ) -> AsyncGenerator[Delivery, None]:
        now = self.context.clock()
        start, end = remaining(span, cursor, now - INDEXING)
        for window in windows(Span(max(start, now - SEARCHABLE), end), STEP):
            await self.meter.load()
            async for delivery in self._search(window, "backfill"):
                yield delivery
            yield Delivery(span=window, cursor=window.end.isoformat())

    async def _stream(self, place: Place) -> AsyncGenerator[Delivery, None]:
        await self.meter.load()
        self._afford(1)
        await api.set_rules(self.fetcher, self.rules)
        idle = self.context.section(XOptions).idle_seconds
        async with self.fetcher.lines(STREAM, idle=idle) as chunks:
            place.reconnected(loaded_at := self.context.clock())
            async for lines in chunks:
                now = self.context.clock()
                delivery = await self._deliver(self._messages(lines), "follow")
                span, place.heard = Span(place.heard or now, now), now
                yield replace(delivery, span=span, cursor=place.cursor())
                if now > loaded_at + RELOAD:
                    loaded_at = now
                    await self.meter.load()
                self._afford(1)
                async for delivery in self._fill(place, now):
                    yield delivery

    async def _fill(self, place: Place, now: datetime) -> AsyncIterator[Delivery]:
        """Search one step of a gap. The stream goes on if that fails."""
        place.gaps = [gap for gap in place.gaps if gap.end > now - SEARCHABLE]
        if not place.gaps or now < max(place.gaps[0].end + INDEXING, self._search_at):
            return
        start, end = max(place.gaps[0].start, now - SEARCHABLE), place.gaps[0].end
        window = Span(start, min(start + STEP, end))
        try:
            async for delivery in self._search(window, "follow"):
                yield delivery
        except CapError:
            place.gaps.clear()
            return
        except SourceError as error:
            self._failures += 1
            self._search_at = now + timedelta(seconds=error.wait(self._failures))
            yield Delivery(trouble=error)
            return
        self._failures = 0
        place.gaps[:1] = [Span(window.end, end)] if window.end < end else []
        yield Delivery(span=window, cursor=place.cursor())

    async def _search(self, span: Span, reader: str) -> AsyncIterator[Delivery]:
        end = span.end + timedelta(microseconds=999_999)
        times = {"start_time": f"{span.start:%FT%TZ}", "end_time": f"{end:%FT%TZ}"}
        for rule in self.rules:
            more: dict[str, str] | None = {}
            while more is not None:
                size = min(
                    self._afford(LEAST_PAGE * BILLED_WITH_A_POST) // BILLED_WITH_A_POST, MOST_PAGE
                )
                page = await self.fetcher.json(
                    SEARCH, query=rule.value, max_results=size, **times, **api.FIELDS, **more
                )
                if dig(page, "meta") is None:
                    raise BadReplyError("X's search gave no results.", backoff=api.FAILED)
                yield await self._deliver([{**page, "matching_rules": [rule._asdict()]}], reader)
                token = words(page, "meta", "next_token")
                more = {"next_token": token} if token else None

    async def _deliver(self, messages: list[Any], reader: str) -> Delivery:
        notes = self.meter.charge(reader, sum(len(billed_ids(each)) for each in messages))
        posts = [post for message in messages for post in _typed(message)]
        return Delivery(await self.context.posts(posts, live=reader == "follow"), notes=notes)

    def _messages(self, lines: list[bytes]) -> list[Any]:
        """X sends a message of errors alone before it closes the stream."""
        messages = read_lines(lines)
        if messages and all(dig(each, "errors") and not dig(each, "data") for each in messages):
            said = self.fetcher.quoted(str(messages[-1]["errors"]))
            raise SourceError(f"X ended the stream: {said}", backoff=api.FAILED)
        return messages

    def _afford(self, least: int) -> int:
        if (posts := self.meter.affordable()) < least:
            raise self.meter.cap()
        return posts


def _typed(message: Any) -> list[Post]:
    kinds = (api.account_type(words(rule, "tag")) for rule in items(message, "matching_rules"))
    kind = next(filter(None, kinds), None)
    return [post._replace(account_type=kind) for post in read_posts(message)]
