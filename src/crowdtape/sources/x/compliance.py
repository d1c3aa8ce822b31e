"""Asks X, through its batch compliance jobs, which stored posts have been deleted or hidden."""

import asyncio
from datetime import datetime, timedelta
from typing import Any

import orjson

from crowdtape.formats.loose import dig, moment, read_lines, words
from crowdtape.formats.twitter import NETWORK
from crowdtape.sources.context import Context
from crowdtape.sources.fetch import Fetcher, web_address
from crowdtape.sources.source import Delivery, SourceError
from crowdtape.sources.x.api import API, post

JOBS = f"{API}/compliance/jobs"
NOTE = "x.compliance"
EVERY, WHILE_RUNNING = timedelta(hours=12), timedelta(minutes=1)
AFTER_FAILURE = timedelta(minutes=30)


class Compliance:
    """It covers the posts published from `since` on, and so leaves older archives alone."""

    def __init__(self, context: Context, fetcher: Fetcher) -> None:
        self.context, self.fetcher = context, fetcher
        self.files = context.fetcher(key=fetcher.key, seconds=120, most_bytes=256 << 20)
        self._state: dict[str, Any] = {}

    @property
    def wait(self) -> float:
        """Seconds until the next step."""
        due = moment(self._state, "due") or self.context.clock()
        return (due - self.context.clock()).total_seconds()

    async def step(self) -> Delivery | None:
        """Start or finish a job, if it is time to."""
        now = self.context.clock()
        self._state = self._state or orjson.loads(await self.context.note(NOTE) or "{}")
        if self.wait > 0:
            return None
        since = moment(self._state, "since") or now - timedelta(days=7)
        job, deleted, trouble = words(self._state, "job"), tuple[str, ...](), None
        try:
            if job:
                job, deleted = await self._finish(job)
            else:
                job = await self._start(since)
        except SourceError as error:
            job, trouble = None, SourceError(f"Cannot check for deleted posts: {error.cause}")
        due = now + (AFTER_FAILURE if trouble else WHILE_RUNNING if job else EVERY)
        self._state = {"since": since.isoformat(), "due": due.isoformat(), "job": job}
        notes = {NOTE: orjson.dumps(self._state).decode()}
        return Delivery(deleted_posts=deleted, notes=notes, trouble=trouble)

    async def _start(self, since: datetime) -> str | None:
        ids, prefix = await asyncio.to_thread(self.context.memory.posts, since), f"{NETWORK}:"
        ids = ids.filter(ids.str.starts_with(prefix)).str.strip_prefix(prefix)
        if ids.is_empty():
            return None
        job = dig(await post(self.fetcher, JOBS, {"type": "tweets"}), "data")
        await self._file("PUT", words(job, "upload_url"), content="\n".join(ids))
        return words(job, "id")

    async def _finish(self, id_: str) -> tuple[str | None, tuple[str, ...]]:
        job = dig(await self.fetcher.json(f"{JOBS}/{id_}"), "data")
        if (status := words(job, "status")) in ("created", "in_progress"):
            return id_, ()
        if status != "complete":
            raise SourceError(f"X's job ended as {self.fetcher.quoted(str(status))}.")
        events = read_lines((await self._file("GET", words(job, "download_url"))).splitlines())
        gone = (event for event in events if words(event, "action") == "delete")
        return None, tuple(f"{NETWORK}:{words(event, 'id')}" for event in gone)

    async def _file(self, method: str, url: str | None, **body: Any) -> bytes:
        """The address carries its own signature, unless it is X's own."""
        signed = web_address(url or "").host == web_address(API).host
        headers = {"Content-Type": "text/plain"}
        reply = await self.files.send(method, url or "", signed=signed, headers=headers, **body)
        return self.files.checked(reply).content
