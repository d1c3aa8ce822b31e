"""Lets a long loop, however deep, show its progress to whoever is watching."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

T = TypeVar("T")
Watcher = Callable[[Sequence[Any], str], Iterable[Any]]
"""Yields the steps that it is given, and shows under the label how many are done."""

_watchers: list[Watcher] = []


def tracked(steps: Sequence[T], label: str) -> Iterable[T]:
    """`steps`, counted off before the latest watcher, if there is one."""
    return _watchers[-1](steps, label) if _watchers and len(steps) > 1 else steps


@contextmanager
def watching(watcher: Watcher) -> Iterator[None]:
    """Show `watcher` the tracked loops of every thread."""
    _watchers.append(watcher)
    try:
        yield
    finally:
        _watchers.remove(watcher)
