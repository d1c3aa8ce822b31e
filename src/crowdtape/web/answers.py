"""Works each answer out once, however many browsers ask, and again when the store changes."""

import asyncio
import logging
import time
from collections import OrderedDict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from crowdtape.errors import CrowdtapeError, InputError, NotEnoughDataError
from crowdtape.records import HEALTH, TABLES
from crowdtape.store.reopening import reopening
from crowdtape.store.store import Store
from crowdtape.studies.status import SLACK
from crowdtape.studies.tape import Tape
from crowdtape.web.panel import Answer, Panel, Query

STATUS: dict[type, int] = {InputError: 400, NotEnoughDataError: 404}
KEPT = 200
SECONDS_CURRENT = 30
"""An answer about the present ages even while nothing is stored."""
SECONDS_USABLE = 120
REST = 2
"""For watchers, an answer is kept this many times as long as it took, to spare the collectors."""


@dataclass
class _Entry:
    answer: Answer | None = None
    revision: object = None
    started: float = float("-inf")
    seconds: float = 0
    work: "asyncio.Future[None] | None" = None

    @property
    def age(self) -> float:
        return time.monotonic() - self.started


class Answers:
    """The latest answer to each question that was asked lately."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self._entries: OrderedDict[tuple[Panel[Any], Query], _Entry] = OrderedDict()
        self._workers = {False: ThreadPoolExecutor(2), True: ThreadPoolExecutor(1)}
        self._reading: asyncio.Future[tuple[object, bool]] | None = None

    async def get(self, panel: Panel[Any], query: Query, *, wait: float | None) -> Answer | None:
        """The current answer if it comes within `wait` seconds; else the last one, or None."""
        entry = self._entry(panel, query)
        revision, collecting = await self._look()
        lag = panel.lag if collecting and entry.answer and not entry.answer.lack else 0
        rest = entry.seconds * (1 + REST) if wait == 0 else 0
        aged = entry.age > SECONDS_CURRENT and not panel.slow
        due = (aged or revision != entry.revision) and entry.age > max(lag / 2, rest)
        if due and entry.work is None:
            entry.work = asyncio.ensure_future(self._renew(entry, panel, query, revision))
        if entry.work and wait != 0 and entry.age > lag:
            await asyncio.wait([entry.work], timeout=wait)
        usable = entry.age < SECONDS_USABLE + lag + entry.seconds * REST
        return entry.answer if usable or panel.slow or query.as_of else None

    def forget(self) -> None:
        """Start afresh, after a change that the tables do not show."""
        self._entries.clear()

    def _entry(self, panel: Panel[Any], query: Query) -> _Entry:
        entry = self._entries.setdefault((panel, query), _Entry())
        self._entries.move_to_end((panel, query))
        if len(self._entries) > KEPT:
            self._entries.popitem(last=False)
        return entry

    async def _look(self) -> tuple[object, bool]:
        """What the store holds, and whether rows keep coming. Requests that meet share one look."""
        if self._reading is None or self._reading.done():
            self._reading = asyncio.ensure_future(asyncio.to_thread(reopening, self._read))
        return await asyncio.shield(self._reading)

    def _read(self) -> tuple[object, bool]:
        extents = {table: self.store.extent(table) for table in TABLES}
        beat = extents[HEALTH].last
        return extents, self._is_demo or bool(beat and self.store.clock() - beat < SLACK)

    @cached_property
    def _is_demo(self) -> bool:
        return Tape(self.store).simulated

    async def _renew(self, entry: _Entry, panel: Panel[Any], query: Query, at: object) -> None:
        started, loop = time.monotonic(), asyncio.get_running_loop()
        answer = await loop.run_in_executor(self._workers[panel.slow], self._load, panel, query)
        entry.answer, entry.revision, entry.work = answer, at, None
        entry.started, entry.seconds = started, time.monotonic() - started

    def _load(self, panel: Panel[Any], query: Query) -> Answer:
        tape = Tape(self.store).at(query.as_of)
        try:
            answer = reopening(lambda: panel.load(tape, query))
            answer = Answer({"simulated": tape.simulated, **answer.data}, answer.figures)
            _ = answer.digest  # Here, and not where requests are served.
        except CrowdtapeError as error:
            return Answer(lack=str(error), status=STATUS.get(type(error), 503))
        except Exception:  # One panel's fault must not take the page, or its next try, with it.
            logging.getLogger(__name__).exception("The %s panel failed.", panel.name)
            return Answer(lack="This failed. The server's log says why.", status=500)
        return answer
