"""A bar on standard error for long work, and under it one for each long loop within."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

from rich.console import Console
from rich.markup import escape
from rich.progress import Progress

from crowdtape.cli.output import plain
from crowdtape.progress import watching


@contextmanager
def progress_bar(label: str, total: int | None = None) -> Iterator[Callable[..., None]]:
    """Yield a function that takes how much is done, and perhaps the total. Terminals show it."""
    console = Console(stderr=True)
    bar = Progress(console=console, transient=True, disable=not console.is_terminal)
    with bar, watching(partial(_count_off, bar)):
        task = bar.add_task(escape(plain(label)), total=total)
        yield lambda done, total=None: bar.update(task, completed=done, total=total)


def _count_off(bar: Progress, steps: Sequence[Any], label: str) -> Iterator[Any]:
    task = bar.add_task(f"  {label}", total=len(steps))
    try:
        for step in steps:
            yield step
            bar.advance(task)
    finally:
        bar.remove_task(task)
