"""Following and backfilling for any service that can be asked what it has of a span of time."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator, Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from typing import Generic, TypeVar

from crowdtape.formats.rows import Article, Post
from crowdtape.sources.context import Context, remaining, windows
from crowdtape.sources.source import Delivery, SourceError, Span

Item = TypeVar("Item", Post, Article)

RECHECK_EVERY = timedelta(minutes=20)
RECHECK_STEP = timedelta(hours=6)
RECHECK_STEPS = 28  # So every post of the last week is looked for about twice a day.
MOST_SUSPECTS = 100


class Polled(ABC, Generic[Item]):
    """The cursor is the time up to which everything has been delivered."""

    name: str
    kind: str
    first_backfill: timedelta | None
    began = datetime(2005, 1, 1, tzinfo=UTC)
    """The service has nothing older."""
    step = timedelta(days=1)
    """The most that one delivery spans."""
    overlap = timedelta(minutes=15)
    """How far each poll reaches behind the last, for items that appear late."""
    lag = timedelta(0)
    """For up to this long, silence is taken to mean that the service's index is behind."""

    def __init__(self, context: Context, poll_seconds: float) -> None:
        self.context = context
        self.pace = timedelta(seconds=poll_seconds)
        self.trouble: SourceError | None = None

    @abstractmethod
    async def read(self, span: Span) -> Sequence[Item]:
        """Everything in `span`, and perhaps some more."""

    @abstractmethod
    async def deliver(self, items: Sequence[Item], span: Span, *, live: bool) -> Delivery:
        """The rows for what was read of `span`."""

    async def deleted(self) -> tuple[str, ...]:
        """Stored posts that have been found gone since this was last asked."""
        return ()

    async def follow(self, cursor: str | None) -> AsyncGenerator[Delivery, None]:
        heard = datetime.fromisoformat(cursor) if cursor else self.context.clock() - self.overlap
        seen: set[str | None] = set()
        while True:
            now = self.context.clock()
            for window in windows(Span(min(heard, now) - self.overlap, now), self.step):
                items = await self.read(window)
                fresh = [item for item in items if item[0] not in seen]
                seen = {item[0] for item in items}
                start = min(heard, window.start)
                heard = max(heard, self._reached(items, window, now))
                delivery = await self.deliver(fresh, window, live=True)
                yield self._marked(delivery, Span(start, heard))
            if gone := await self.deleted():
                yield Delivery(deleted_posts=gone)
            await asyncio.sleep(self.pace.total_seconds())

    async def backfill(
        self, span: Span, cursor: str | None = None
    ) -> AsyncGenerator[Delivery, None]:
        start, end = remaining(span, cursor, self.context.clock())
        for window in windows(Span(max(start, self.began), end), self.step):
            delivery = await self.deliver(await self.read(window), window, live=False)
            yield self._marked(delivery, window)

    def _reached(self, items: Sequence[Item], window: Span, now: datetime) -> datetime:
        times: list[datetime] = [item.published_at for item in items if item.published_at]
        return min(window.end, max([now - self.lag, *times]))

    def _marked(self, delivery: Delivery, span: Span) -> Delivery:
        trouble, self.trouble = self.trouble, None
        return replace(delivery, span=span, cursor=span.end.isoformat(), trouble=trouble)


class PolledPosts(Polled[Post]):
    kind = "posts"
    everything = False
    """Whether all that `read` gives is on topic."""

    async def deliver(self, items: Sequence[Post], span: Span, *, live: bool) -> Delivery:
        start = span.start - self.step if live else span.start
        inside = [
            p for p in items if start <= p.published_at and (live or p.published_at < span.end)
        ]
        return Delivery(await self.context.posts(inside, live=live, everything=self.everything))


class RecheckedPosts(PolledPosts):
    """For a network that does not announce deletions: recent posts are looked for again."""

    _rechecked_at: datetime | None = None

    @abstractmethod
    async def is_gone(self, own_id: str) -> bool:
        """Whether the service says that a post does not exist."""

    async def deleted(self) -> tuple[str, ...]:
        now = self.context.clock()
        self._rechecked_at = self._rechecked_at or now
        if now < self._rechecked_at + RECHECK_EVERY:
            return ()
        self._rechecked_at += RECHECK_EVERY  # Not `now`, or a turn would be skipped at times.
        turn = (self._rechecked_at - self.began) // RECHECK_EVERY % RECHECK_STEPS
        span = Span(now - (turn + 1) * RECHECK_STEP, now - turn * RECHECK_STEP)
        suspects = await asyncio.to_thread(self._stored, span)
        if suspects:
            suspects -= {post.id for post in await self.read(span)}
        asked = list(suspects)[:MOST_SUSPECTS]
        answers = await asyncio.gather(*map(self._confirmed, asked))
        return tuple(id_ for id_, gone in zip(asked, answers, strict=True) if gone)

    def _stored(self, span: Span) -> set[str]:
        since = (self.context.memory.posts(at) for at in span)
        earlier, later = (set(ids.filter(ids.str.starts_with(f"{self.name}:"))) for ids in since)
        return earlier - later

    async def _confirmed(self, id_: str) -> bool:
        try:
            return await self.is_gone(id_.partition(":")[2])
        except SourceError:
            return False
