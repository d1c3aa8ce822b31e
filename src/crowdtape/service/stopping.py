"""Ctrl-C and SIGTERM as a request to finish what is under way."""

import asyncio
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

STOPS = (signal.SIGINT, signal.SIGTERM)


@contextmanager
def stop_on_signals(stopping: asyncio.Event) -> Iterator[None]:
    """Set `stopping` at the first signal. A second ends the process, which the store survives."""
    loop = asyncio.get_running_loop()

    def stop(*_: object) -> None:
        for number in STOPS:
            signal.signal(number, signal.SIG_DFL)
        loop.call_soon_threadsafe(stopping.set)

    ours = STOPS if threading.current_thread() is threading.main_thread() else ()
    before = {number: signal.signal(number, stop) for number in ours}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
