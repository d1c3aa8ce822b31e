"""Heavy work in a process of its own, so that it can neither slow collection nor crash it."""

import asyncio
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from multiprocessing.connection import Connection
from pathlib import Path

from crowdtape.service.config import Config
from crowdtape.service.health import Fault
from crowdtape.store.store import Store

Job = Callable[[Store, Config], int]
"""Returns how many rows it wrote. It must be a module's function, which a child can import."""

NICENESS = 10
POLL_SECONDS = 0.1


async def run_apart(job: Job, store: Store, config: Config, stopping: asyncio.Event) -> int | Fault:
    """Run `job` to its end, or until `stopping` is set."""
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe(duplex=False)
    child = context.Process(target=_work, args=(job, store.root, config, theirs), daemon=True)
    child.start()
    theirs.close()
    try:
        while not (ours.poll() or stopping.is_set()):
            await asyncio.sleep(POLL_SECONDS)
        result: int | Fault = ours.recv() if ours.poll() else 0
    except EOFError:
        result = Fault("Its process was killed.", "If that lasts, check this machine's memory.")
    finally:
        child.kill()
        await asyncio.to_thread(child.join)
        ours.close()
    return result


def _work(job: Job, root: Path | str, config: Config, answer: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    if hasattr(os, "nice"):
        os.nice(NICENESS)
    try:
        answer.send(job(Store(root), config))
    except Exception as error:
        answer.send(Fault.of(error, config))


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
