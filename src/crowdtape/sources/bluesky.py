"""Bluesky: Jetstream v2 for the last 36 hours, and the AppView for followed accounts."""

import asyncio
import time
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing, suppress
from dataclasses import replace
from datetime import datetime, timedelta
from typing import NamedTuple

import httpx
import orjson
from pydantic import Field

from crowdtape.formats.jetstream import COLLECTIONS, EPOCH, Event, read_author_feed, read_event
from crowdtape.formats.loose import items, moment, read_lines, words
from crowdtape.formats.rows import Post
from crowdtape.sources.context import Context
from crowdtape.sources.fetch import Receive
from crowdtape.sources.options import Default, Seconds
from crowdtape.sources.replies import Reply
from crowdtape.sources.source import (
    Backoff,
    BadReplyError,
    Delivery,
    RefusedError,
    SourceError,
    Span,
    UnreachableError,
)

HOSTS = ("jetstream.us-east.bsky.network", "jetstream.us-west.bsky.network")
PATH = "/xrpc/network.bsky.jetstream.subscribeEvents"
PROTOCOL = "xrpc.v1.json"
APPVIEW = "https://public.api.bsky.app/xrpc/"
KEPT_BY_JETSTREAM = timedelta(hours=36)
REWIND = timedelta(seconds=10)  # Hosts see an event at slightly different times.
LONGEST_LULL = timedelta(minutes=1)  # A later first event means that some were lost.
BATCH_SECONDS, BATCH_FRAMES = 1.0, 20_000
RETRY = Backoff(0.5, 60)


class Mark(NamedTuple):
    """A place in the stream. `seq` means something only to `host`."""

    at: datetime
    host: str = ""
    seq: int | None = None

    @classmethod
    def read(cls, cursor: str) -> "Mark":
        at, host, seq = orjson.loads(cursor)
        return cls(datetime.fromisoformat(at), host, seq)

    def cursor(self) -> str:
        return orjson.dumps(tuple(self)).decode()


class CursorTooOldError(BadReplyError):
    """Jetstream no longer has that `seq`."""


class SilentError(UnreachableError):
    """The socket is open, and nothing comes."""

    backoff = RETRY


class Bluesky:
    name, kind, pace = "bluesky", "posts", timedelta(seconds=BATCH_SECONDS)

    class Options(Default):
        """Bluesky's Jetstream: every post, repost and deletion as it happens."""

        first_hours: float = Field(default=1, ge=0, le=36)
        """Hours that a first run replays. The whole network's posts are downloaded."""
        idle_seconds: Seconds = 15
        """Reconnect after this much silence."""

    def __init__(self, context: Context) -> None:
        self.context, self.options = context, context.section(self.Options)
        self.first_backfill = timedelta(hours=self.options.first_hours) or None
        self.fetcher = context.fetcher(gap=0.1, dropped=RETRY, explain=_explain)
        self._hosts = list(HOSTS)
        self._types = {a.handle: a.type for a in context.accounts() if a.handle.startswith("did:")}
        self._unfound = {a.handle.lstrip("@").lower(): a.type for a in context.accounts()}
        self._looked_at = -float("inf")
        self._trouble: SourceError | None = None
        self._start: Mark | None = None
        self._following = False

    async def follow(self, cursor: str | None) -> AsyncGenerator[Delivery, None]:
        self._following = True
        await self._find_accounts()
        began, start = self.context.clock(), Mark.read(cursor) if cursor else self._start
        try:
            async with aclosing(self._listen(start)) as batches:
                async for events, span, mark in batches:
                    delivery = await self._deliver(events, span, live=True)
                    yield replace(delivery, cursor=mark.cursor())
                    await self._find_accounts()
        except SilentError:  # A first socket that stalls gives no cursor, so go on by time.
            self._start = start or Mark(began - (self.first_backfill or timedelta(0)))
            raise

    async def backfill(
        self, span: Span, cursor: str | None = None
    ) -> AsyncGenerator[Delivery, None]:
        """Followed accounts as far back as asked, then everyone as far as Jetstream keeps."""
        await self._find_accounts()
        now = self.context.clock()
        if not cursor and span.start < now - KEPT_BY_JETSTREAM:
            for did in list(self._types):
                async for posts in self._history(did, span):
                    yield Delivery(posts=await self.context.posts(posts, live=False))
        if (oldest := now - KEPT_BY_JETSTREAM) < span.end:
            start = Mark.read(cursor) if cursor else Mark(max(span.start, oldest))
            async with aclosing(self._replay(span, start)) as deliveries:
                async for delivery in deliveries:
                    yield delivery

    async def _replay(self, span: Span, start: Mark) -> AsyncGenerator[Delivery, None]:
        """The posts of `span`, then the stream up to the present, for what has become of them.

        Some were deleted. And a follower has passed over their reposts, not knowing them yet.
        """
        mark, done_at = None, None
        try:
            async with aclosing(self._listen(start)) as batches:
                async for events, heard, mark in batches:
                    inside = [e for e in events if span.start <= e.at < span.end]
                    part = Span(heard.start, min(heard.end, span.end))
                    yield await self._deliver(inside, part, live=False)
                    later = [e for e in events if e.at >= span.end]
                    later = [e for e in later if self._following or not e.post]
                    delivery = await self._deliver(later, None, live=True)
                    yield replace(delivery, cursor=mark.cursor())
                    if mark.at >= span.end:
                        done_at = done_at or self.context.clock()
                        if mark.at >= done_at:
                            return
        except SilentError:
            if mark != start:  # Twice silent at one place is the end of the stream.
                raise

    async def _listen(
        self, mark: Mark | None
    ) -> AsyncGenerator[tuple[list[Event], Span, Mark], None]:
        """Batches of events after `mark`, the time that each speaks for, and the mark after it."""
        asked = self._hosts[0]
        host = self.context.instead.host if self.context.instead else asked
        try:
            async with self.fetcher.socket(
                _url(asked, host, mark), subprotocol=PROTOCOL
            ) as receive:
                heard = None
                async for frames in _batches(receive, self.options.idle_seconds):
                    events = await asyncio.to_thread(_read, frames)
                    if events:
                        start = heard or _resumed_at(mark, events[0].at)
                        heard = max(start, *(event.at for event in events))
                        yield events, Span(start, heard), Mark(heard, host, events[-1].seq)
        except CursorTooOldError:
            if not mark or mark.seq is None:
                raise
            async with aclosing(self._listen(Mark(mark.at))) as batches:
                async for batch in batches:
                    yield batch
        except SourceError:
            self._hosts.sort(key=lambda name: name == asked)  # Try the other next.
            raise

    async def _deliver(self, events: list[Event], span: Span | None, *, live: bool) -> Delivery:
        posts = [self._typed(event.post) for event in events if event.post]
        span = span and Span(span.start, min(span.end, self.context.clock()))
        return Delivery(
            posts=await self.context.posts(posts, live=live),
            deleted_posts=tuple(e.deleted_post for e in events if e.deleted_post),
            deleted_accounts=tuple(e.deleted_account for e in events if e.deleted_account),
            span=span if span and span.start < span.end else None,
            trouble=self._trouble,
        )

    def _typed(self, post: Post) -> Post:
        kind = self._types.get(post.author or "")
        return post._replace(account_type=kind) if kind else post

    async def _find_accounts(self) -> None:
        """Turn handles into DIDs. A failure is shown and tried again, but stops nothing."""
        handles = [handle for handle in self._unfound if not handle.startswith("did:")]
        if not handles or time.monotonic() < self._looked_at + 600:
            return
        self._looked_at = time.monotonic()
        try:
            for first in range(0, len(handles), 25):
                await self._look_up(handles[first : first + 25])
            missing = ", ".join(handle for handle in handles if handle in self._unfound)
            self._trouble = RefusedError(f"Bluesky knows no {missing}.") if missing else None
        except SourceError as error:
            self._trouble = error

    async def _look_up(self, handles: list[str]) -> None:
        reply = await self.fetcher.json(APPVIEW + "app.bsky.actor.getProfiles", actors=handles)
        for profile in items(reply, "profiles"):
            handle, did = words(profile, "handle"), words(profile, "did")
            if did and handle in self._unfound:
                self._types[did] = self._unfound.pop(handle)

    async def _history(self, did: str, span: Span) -> AsyncIterator[list[Post]]:
        url = httpx.URL(
            APPVIEW + "app.bsky.feed.getAuthorFeed", params={"actor": did, "limit": 100}
        )
        while True:
            # An account that is gone or blocked is a 400, and must not hold up the others.
            page = (await self.fetcher.get(str(url), accept=[400])).json()
            posts = read_author_feed(page)
            yield [self._typed(p) for p in posts if span.start <= p.published_at < span.end]
            further = words(page, "cursor")
            reached = posts[-1].published_at if posts else moment(further)
            if further in (None, url.params.get("cursor")) or (reached and reached < span.start):
                return
            url = url.copy_set_param("cursor", further)


def _url(asked: str, host: str, mark: Mark | None) -> str:
    url = httpx.URL(f"https://{asked}{PATH}", params={"collections": COLLECTIONS})
    if not mark:
        return str(url)
    micros = (mark.at - REWIND - EPOCH) // timedelta(microseconds=1)
    return str(url.copy_add_param("cursor", mark.seq if mark.host == host and mark.seq else micros))


def _resumed_at(mark: Mark | None, first: datetime) -> datetime:
    return mark.at if mark and first <= mark.at + LONGEST_LULL else first


async def _batches(receive: Receive, idle: float) -> AsyncIterator[list[bytes]]:
    """Frames, about a second's worth at a time. Those before a failure come before it."""
    while True:
        try:
            frames = [await asyncio.wait_for(receive(), idle)]
        except TimeoutError:
            raise SilentError(f"Jetstream was silent for {idle:g} s.") from None
        with suppress(TimeoutError, SourceError):  # A closed socket raises again when next read.
            async with asyncio.timeout(BATCH_SECONDS):
                while len(frames) < BATCH_FRAMES:
                    frames.append(await receive())
        yield frames


def _read(frames: list[bytes]) -> list[Event]:
    return [event for frame in read_lines(frames) if (event := read_event(frame))]


def _explain(reply: Reply, error: SourceError) -> SourceError:
    if reply.status == 400 and b"CursorTooOld" in reply.content:
        return CursorTooOldError(error.cause)
    return error
