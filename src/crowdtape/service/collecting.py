"""Keeps sources delivering into the store, whatever happens to them, until told to stop."""

import asyncio
from collections.abc import AsyncGenerator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import aclosing, suppress
from functools import partial
from typing import ParamSpec, TypeVar

from crowdtape.errors import StoreError
from crowdtape.service.config import Config
from crowdtape.service.health import Fault, Health, log
from crowdtape.service.recorder import Bookmark, Recorder
from crowdtape.sources.source import (
    Delivery,
    NoHistoryError,
    RefusedError,
    Source,
    SourceError,
    Span,
    UnreachableError,
)
from crowdtape.store.store import Store

P = ParamSpec("P")
T = TypeVar("T")
Committed = Callable[[list[Delivery], int], None]
"""Told of the deliveries in each commit, and of how many rows were new."""

MOST_WAITING = 256
"""A source waits once this many of its deliveries do, which bounds memory."""
FIRST = "first"


class Collector:
    """Sources run on the event loop. One thread writes, so commits keep their order."""

    def __init__(self, store: Store, config: Config) -> None:
        self.store, self.config, self.health = store, config, Health(store)
        self.stopping = asyncio.Event()
        self.new_candles = asyncio.Event()
        self._writer = ThreadPoolExecutor(1, "writer")

    async def write(self, job: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        call = partial(job, *args, **kwargs)
        return await asyncio.get_running_loop().run_in_executor(self._writer, call)

    async def rest(self, seconds: float) -> bool:
        """Wait that long, unless told to stop. Returns whether to go on."""
        with suppress(TimeoutError):
            await asyncio.wait_for(self.stopping.wait(), seconds)
        return not self.stopping.is_set()

    def recorder(self, source: Source, backfill: str | None = None) -> Recorder:
        return Recorder(self.store, self.config, source.name, source.kind, backfill)

    async def follow(self, source: Source, recorder: Recorder) -> None:
        """Collect what is new. Only a fault of the store ends this before the service stops."""
        name, failures, wait = source.name, 0, 0.0

        def committed(deliveries: list[Delivery], added: int) -> None:
            nonlocal failures
            failures = 0
            self.health.heard(name, added)
            for trouble in filter(None, (each.trouble for each in deliveries)):
                self.health.troubled(name, Fault.of(trouble, self.config))

        while await self.rest(wait):
            error = await self._pump(
                partial(source.follow, recorder.bookmark.cursor), recorder, committed
            )
            if self.stopping.is_set():
                return
            failures += 1
            error = error or UnreachableError("The service ended the connection.")
            wait = _wait(error, failures)
            self.health.failed(name, Fault.of(error, self.config), wait)

    async def first_backfill(self, source: Source, following: Recorder) -> None:
        """Once in a store's life, fetch the time just before `following` began to hear."""
        recorder = self.recorder(source, FIRST)
        if not source.first_backfill:
            return
        if recorder.bookmark.since is None:
            while not following.bookmark.since:
                if not await self.rest(self.config.service.commit_seconds / 4):
                    return
            end = following.bookmark.since
            span = Span(end - source.first_backfill, end)
            await self.write(recorder.place, Bookmark(asked=span, since=span.start))
        if recorder.bookmark.asked:
            await self.backfill(source, recorder, attempts=None)

    async def backfill(
        self,
        source: Source,
        recorder: Recorder,
        *,
        attempts: int | None,
        progress: Callable[[Bookmark], None] = lambda _: None,
    ) -> Exception | None:
        """Fetch what the bookmark asks, from where it stands. Returns the error it gave up at."""
        span, failures, wait = recorder.bookmark.asked, 0, 0.0
        assert span

        def committed(deliveries: list[Delivery], added: int) -> None:
            nonlocal failures
            failures = 0
            progress(recorder.bookmark)
            for trouble in filter(None, (each.trouble for each in deliveries)):
                log.warning("%s: %s", recorder.origin, Fault.of(trouble, self.config))

        while await self.rest(wait):
            fetch = partial(source.backfill, span, recorder.bookmark.cursor)
            error = await self._pump(fetch, recorder, committed)
            if self.stopping.is_set():
                break
            if error is None or isinstance(error, NoHistoryError):
                await self.write(
                    recorder.place, recorder.bookmark.model_copy(update={"asked": None})
                )
                return error
            failures += 1
            if attempts and (failures >= attempts or isinstance(error, RefusedError)):
                return error
            wait = _wait(error, failures)
            log.warning("%s: %s", recorder.origin, Fault.of(error, self.config))
        return None

    async def _pump(
        self,
        deliver: Callable[[], AsyncGenerator[Delivery, None]],
        recorder: Recorder,
        committed: Committed,
    ) -> Exception | None:
        """Commit deliveries every few seconds until they end. Returns the error that ended them."""
        queue: asyncio.Queue[Delivery] = asyncio.Queue(MOST_WAITING)
        filling = asyncio.create_task(_fill(queue, deliver))
        stopping = asyncio.create_task(self.stopping.wait())
        try:
            last = False
            while not last:
                pause = 0 if queue.full() else self.config.service.commit_seconds
                await asyncio.wait(
                    [filling, stopping], timeout=pause, return_when="FIRST_COMPLETED"
                )
                last = filling.done() or stopping.done()
                await self._commit(queue, recorder, committed, last)
            if filling.done():
                filling.result()
        except StoreError:
            raise
        except Exception as error:  # What waits is dropped, and comes again after the cursor.
            return error
        finally:
            filling.cancel()
            stopping.cancel()
            await asyncio.gather(filling, return_exceptions=True)
        return None

    async def _commit(
        self, queue: asyncio.Queue[Delivery], recorder: Recorder, committed: Committed, last: bool
    ) -> None:
        deliveries = [queue.get_nowait() for _ in range(queue.qsize())]
        if deliveries or last:
            added = await self.write(recorder.commit, deliveries, last=last)
            if added and recorder.kind == "candles":
                self.new_candles.set()
        if deliveries:
            committed(deliveries, added)


async def _fill(
    queue: asyncio.Queue[Delivery], deliver: Callable[[], AsyncGenerator[Delivery, None]]
) -> None:
    async with aclosing(deliver()) as deliveries:
        async for delivery in deliveries:
            await queue.put(delivery)


def _wait(error: Exception, failures: int) -> float:
    return (
        error.wait(failures)
        if isinstance(error, SourceError)
        else SourceError.backoff.after(failures)
    )
