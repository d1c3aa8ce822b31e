"""Work that is spread over a Ray cluster when one is named, and done here when none is.

Either way it is the same function on the same items, and the results come in the items' order.
Tasks only compute. Their caller alone writes, so a task that Ray runs twice doubles nothing.
"""

import logging
import os
import pickle
import socket
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from importlib.metadata import version
from itertools import islice
from operator import length_hint
from typing import Any, TypeVar

from crowdtape.errors import ClusterError, CrowdtapeError, InputError, require

T = TypeVar("T")
R = TypeVar("R")
TASKS_A_WORKER = 2
"""How many tasks are handed out for each worker: one to work on, and one to follow it."""
MOST_TASKS_A_WORKER = 32
"""A long list is handed out several items at a time, since each task costs milliseconds."""
ROWS_A_SHARE = 50_000
CONNECT_SECONDS = 10
ONE_THREAD = {f"{name}_THREADS": "1" for name in ("POLARS_MAX", "NUMBA_NUM", "OMP_NUM")}
NO_CACHE = {"CROWDTAPE_CACHE": os.devnull}  # An erasure could not reach a worker's disk.

_address: str | None = None


@contextmanager
def connected(address: str) -> Iterator[None]:
    """Within this block, heavy work runs on the Ray cluster whose head is at HOST:PORT.

    This machine must be one of its nodes. "auto" names the cluster that was last started here.
    """
    global _address
    require("ray", extra="cluster", by="A cluster")
    import ray

    try:
        _knock(address)
        ray.init(
            address,
            runtime_env={"env_vars": ONE_THREAD | NO_CACHE},
            log_to_driver=False,
            logging_level=logging.ERROR,
        )
    except (OSError, RuntimeError, ray.exceptions.RayError) as error:
        raise ClusterError(
            f"Cannot join the cluster at {address}: {str(error).rstrip('.')}. Start its head with "
            "`ray start --head`, and run this command on one of its nodes."
        ) from None
    _address = address
    try:
        yield
    finally:
        _address = None
        ray.shutdown()


def spread(
    function: Callable[[T], R], items: Iterable[T], *, threads: int = 1, gpu: bool = False
) -> Generator[R, None, None]:
    """`map`, on the cluster if there is one. Within a worker's task there is none.

    Args:
        function: It must change nothing that its caller can see.
        items: They are drawn only a little ahead of the results, unless `threads` are used.
        threads: How many threads share the work where there is no cluster.
        gpu: Whether it belongs on the workers that have a GPU, if any have.
    """
    if _address:
        yield from _on_cluster(function, items, gpu=gpu)
    elif threads > 1:
        with ThreadPoolExecutor(threads) as pool:
            yield from pool.map(function, items)
    else:
        yield from map(function, items)


def shares(rows: int, *, gpu: bool = False) -> list[slice]:
    """Even slices of that many rows, enough for every worker. Without a cluster there is one."""
    if not (_address and rows):
        return [slice(0, rows)]
    count = min(rows, max(TASKS_A_WORKER * _workers(gpu), rows // ROWS_A_SHARE))
    return [slice(rows * part // count, rows * (part + 1) // count) for part in range(count)]


def _knock(address: str) -> None:
    """Ray would keep trying a wrong address for many minutes."""
    if address == "auto":
        return
    host, _, port = address.rpartition(":")
    if not (host and "/" not in host and port.isdecimal() and 0 < int(port) < 1 << 16):
        raise InputError(f"{address!r} names no cluster. Give its head's HOST:PORT, or auto.")
    socket.create_connection((host.strip("[]"), int(port)), CONNECT_SECONDS).close()


def _on_cluster(function: Callable[[T], R], items: Iterable[T], *, gpu: bool) -> Iterator[R]:
    import ray
    from ray.cloudpickle import dumps

    gpus = int(gpu and "GPU" in ray.cluster_resources())
    # By default Ray ends a GPU's worker after each task, and its model with it.
    task = ray.remote(num_cpus=1, num_gpus=gpus, max_calls=0)(_work)
    # As plain bytes, since Ray would hand over arrays that cannot be written to.
    job, release = ray.put(dumps(function)), version("crowdtape")
    size = 1 + length_hint(items) // (MOST_TASKS_A_WORKER * _workers(gpu))
    rest, pending = iter(items), deque[Any]()
    try:
        while some := list(islice(rest, size)):
            pending.append(task.remote(release, job, dumps(some)))
            while len(pending) >= TASKS_A_WORKER * _workers(gpu):
                yield from _result(pending.popleft())
        while pending:
            yield from _result(pending.popleft())
    finally:
        for unwanted in pending if ray.is_initialized() else ():
            ray.cancel(unwanted)


def _workers(gpu: bool) -> int:
    """Counted anew each time, as nodes come and go. Ray keeps tasks waiting while there is none."""
    import ray

    resources = ray.cluster_resources()
    return max(1, int((gpu and resources.get("GPU")) or resources.get("CPU", 0)))


def _work(release: str, function: bytes, items: bytes) -> bytes:
    from ray.cloudpickle import dumps

    if (ours := version("crowdtape")) != release:
        raise ClusterError(f"A worker has crowdtape {ours}. Install {release} on every node.")
    return bytes(dumps(list(map(pickle.loads(function), pickle.loads(items)))))


def _result(task: Any) -> Any:
    import ray

    try:
        return pickle.loads(ray.get(task))
    except ray.exceptions.RayError as error:
        cause = getattr(error, "cause", None)
        if isinstance(cause, CrowdtapeError):
            raise cause from None
        if cause and not isinstance(cause, ImportError | ray.exceptions.RayError):
            raise
        raise ClusterError(
            f"The cluster could not finish a task: {str(cause or error).strip().splitlines()[-1]} "
            "What was committed is safe. Check that each node has crowdtape, the same extras "
            "and free memory, then run the command again."
        ) from None
