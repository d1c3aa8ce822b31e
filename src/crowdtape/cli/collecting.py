"""What `run` and `backfill` share: their options, their log and their sources."""

import logging
import time
from typing import TYPE_CHECKING, Annotated

from typer import Option

from crowdtape.cli.output import say
from crowdtape.errors import InputError

if TYPE_CHECKING:
    from crowdtape.service.config import Config
    from crowdtape.sources.source import Source
    from crowdtape.store.store import Store

Only = Annotated[
    list[str] | None,
    Option("--only", metavar="SOURCE", help="Use this source and contact no other. Repeatable."),
]
SourceUrls = Annotated[
    list[str] | None,
    Option(
        "--source-url",
        metavar="SOURCE=URL",
        help="Replace a source's scheme, host and port. Repeatable.",
    ),
]


class _Say(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(f"{time.strftime('%Y-%m-%d %H:%M:%SZ', time.gmtime())} {record.getMessage()}")


def prepare(
    folder: str | None, only: list[str], urls: list[str]
) -> tuple["Store", "Config", list["Source"]]:
    """Check the settings and options, and make the sources. Nothing is contacted or written."""
    from crowdtape.service.config import Config
    from crowdtape.service.health import log
    from crowdtape.service.memory import StoreMemory
    from crowdtape.sources.catalogue import open_sources
    from crowdtape.store.store import Store
    from crowdtape.studies.tape import Tape

    log.handlers, log.propagate = [_Say()], False
    log.setLevel(logging.INFO)
    config = Config()
    store = Store(folder or config.store)
    if Tape(store).simulated:
        raise InputError(f"The store at {store.root} holds simulated data. Choose another --store.")
    names = [name.strip().lower() for listed in only for name in listed.split(",")]
    memory, places = StoreMemory(store), dict(map(_pair, urls))
    sources = open_sources(config, memory, only=names, urls=places, coins=config.coins)
    if not sources:
        raise InputError("Every source is turned off. Enable one in the settings, or use --only.")
    return store, config, sources


def _pair(text: str) -> tuple[str, str]:
    name, equals, url = text.partition("=")
    if not (equals and name.isalnum()):
        raise InputError(
            "--source-url names no source. Write it like --source-url bluesky=ws://127.0.0.1:6008."
        )
    return name.lower(), url
