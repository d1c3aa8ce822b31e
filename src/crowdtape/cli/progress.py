"""A bar on standard error for long work."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.markup import escape
from rich.progress import Progress

from crowdtape.cli.output import plain


@contextmanager
def progress_bar(label: str, total: int | None = None) -> Iterator[Callable[..., None]]:
    """Yield a function that takes how much is done, and perhaps the total. Terminals show it."""
    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task(escape(plain(label)), total=total)
        yield lambda done, total=None: bar.update(task, completed=done, total=total)
