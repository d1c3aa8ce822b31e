"""A lock between machines, made of one object and conditional writes.

The holder keeps rewriting the object. Whoever sees it stand still for `PATIENCE` takes it over, so
a dead holder blocks nobody for long and no two clocks are ever compared.
"""

import random
import threading
import time
from contextlib import suppress
from typing import NamedTuple, Protocol
from uuid import uuid4

from crowdtape.errors import StoreError

PATIENCE = 30.0
RENEWALS = 6
"""How often the holder renews within `PATIENCE`."""
POLL_SECONDS = 0.1
REST = 0.1
"""The share of its turn for which a holder then stands back, so that others get theirs."""
FREE = b"free"


class Seen(NamedTuple):
    content: bytes
    tag: str


class Objects(Protocol):
    def look(self, name: str) -> Seen | None: ...

    def swap(self, name: str, old: Seen | None, content: bytes) -> Seen | None:
        """Write `content` only if the object is still `old`, or still absent. Else give None."""


class Lease:
    """Its thread may enter it again, which also makes sure that it is still held."""

    def __init__(self, objects: Objects, name: str, *, wait: bool) -> None:
        self.objects, self.name, self.wait = objects, name, wait
        self._turn, self._depth = threading.RLock(), 0
        self._renewing = threading.Lock()
        self._held: Seen | None = None
        self._holder, self._checked = uuid4().hex.encode(), False
        self._taken_at = self._renewed_at = self._rested_at = 0.0
        self._released = threading.Event()

    def __enter__(self) -> None:
        self._turn.acquire()
        try:
            if not self._depth:
                self._take()
            elif not self._renew():
                raise OSError(f"this process stalled, and another has taken over {self.name}")
        except BaseException:
            self._turn.release()
            raise
        self._depth += 1

    def __exit__(self, *_: object) -> None:
        self._depth -= 1
        try:
            if not self._depth:
                self._release()
        finally:
            self._turn.release()

    def _take(self) -> None:
        time.sleep(max(0, self._rested_at - time.monotonic()))
        while not self._write(self._vacancy()):
            time.sleep(random.uniform(0, POLL_SECONDS))
        if not self._checked:
            self._check_server()
        self._taken_at, self._released = time.monotonic(), threading.Event()
        threading.Thread(target=self._keep, args=[self._released], daemon=True).start()

    def _vacancy(self) -> Seen | None:
        """The object, once it is free or its holder has gone silent."""
        seen, since = self.objects.look(self.name), time.monotonic()
        while self._is_anothers(seen) and time.monotonic() - since < PATIENCE:
            time.sleep(random.uniform(0, 2 * POLL_SECONDS))
            if (now := self.objects.look(self.name)) != seen:
                if not self.wait and self._is_anothers(now):
                    raise TimeoutError(self.name)
                seen, since = now, time.monotonic()
        return seen

    def _is_anothers(self, seen: Seen | None) -> bool:
        return bool(seen and not seen.content.startswith((FREE, self._holder)))

    def _write(self, old: Seen | None) -> bool:
        """Put a new mark of ours in place of `old`."""
        asked_at = time.monotonic()
        self._held = self.objects.swap(self.name, old, self._holder + uuid4().hex.encode())
        self._renewed_at = asked_at
        return bool(self._held)

    def _renew(self) -> bool:
        """Renew if that is due, and say whether the lease is still ours."""
        with self._renewing:
            if self._held and time.monotonic() - self._renewed_at >= PATIENCE / RENEWALS:
                # Look first: the answer to an earlier renewal may have been lost on its way.
                while (seen := self.objects.look(self.name)) and seen.content.startswith(
                    self._holder
                ):
                    if self._write(seen):
                        return True
                self._held = None
            return bool(self._held)

    def _keep(self, released: threading.Event) -> None:
        while not released.wait(PATIENCE / RENEWALS / 2):
            with suppress(OSError):  # The server may be back before anyone's patience ends.
                self._renew()

    def _release(self) -> None:
        self._released.set()
        with self._renewing, suppress(OSError):  # If this fails, the lease runs out.
            held, self._held = self._held, None
            if held:
                self.objects.swap(self.name, held, FREE)
        now = time.monotonic()
        self._rested_at = now + min(REST * (now - self._taken_at), 10 * POLL_SECONDS)

    def _check_server(self) -> None:
        """Some servers accept the conditions and ignore them, which would lose rows silently."""
        for wrong in (None, Seen(b"", f'"{uuid4().hex}"')):
            if self.objects.swap(self.name, wrong, FREE):
                raise StoreError(
                    "This S3 server ignores conditional writes (If-Match, If-None-Match), so two "
                    "writers could overwrite each other. Upgrade it, or keep the store in a folder."
                )
        self._checked = True
