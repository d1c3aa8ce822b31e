"""The table from name to source."""

from collections.abc import Callable, Collection, Mapping
from datetime import datetime

from crowdtape.errors import choose
from crowdtape.sources.options import SourceOptions
from crowdtape.sources.source import Memory, Source
from crowdtape.store.store import utc_now

SOURCES: dict[str, Callable[..., Source]] = {}


def open_sources(
    options: SourceOptions,
    memory: Memory,
    *,
    only: Collection[str] = (),
    urls: Mapping[str, str] | None = None,
    clock: Callable[[], datetime] = utc_now,
) -> list[Source]:
    """The sources in `only`, enabled or not, or else all that are enabled.

    `urls` replaces the scheme, host and port of the sources that it names.
    """
    names = only or [name for name in SOURCES if getattr(options, name).enabled]
    return [choose(SOURCES, name, what="source")(options, memory, urls, clock) for name in names]
