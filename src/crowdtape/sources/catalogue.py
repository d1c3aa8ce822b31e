"""The table from name to source, and the settings that follow from it."""

from collections.abc import Callable, Collection, Mapping, Sequence
from datetime import datetime
from typing import TYPE_CHECKING

import httpx
from pydantic import create_model

from crowdtape.errors import InputError, choose
from crowdtape.sources.bluesky import Bluesky
from crowdtape.sources.context import Board, Context
from crowdtape.sources.feeds import Feeds
from crowdtape.sources.fetch import web_address
from crowdtape.sources.gazetteer import Gazetteer
from crowdtape.sources.googlenews import GoogleNews
from crowdtape.sources.guard import Guard
from crowdtape.sources.hackernews import HackerNews
from crowdtape.sources.keeper import Keeper
from crowdtape.sources.keywords import Keywords
from crowdtape.sources.mastodon import Mastodon
from crowdtape.sources.options import SourceOptions
from crowdtape.sources.reddit import Reddit
from crowdtape.sources.source import Memory, Source, SourceError
from crowdtape.sources.venues import Binance, Bitstamp, Coinbase, CryptoCompare, Yahoo
from crowdtape.sources.x.source import X
from crowdtape.store.store import utc_now

SOURCES: dict[str, Callable[[Context], Source]] = {
    "bluesky": Bluesky,
    "feeds": Feeds,
    "gazetteer": Gazetteer,
    "mastodon": Mastodon,
    "hackernews": HackerNews,
    "coinbase": Coinbase,
    "bitstamp": Bitstamp,
    "x": X,
    "googlenews": GoogleNews,
    "reddit": Reddit,
    "cryptocompare": CryptoCompare,
    "binance": Binance,
    "yahoo": Yahoo,
}

if TYPE_CHECKING:  # A class that is made at run time cannot be checked.
    AllOptions = SourceOptions
else:
    _sections = {name: (each.Options, each.Options()) for name, each in SOURCES.items()}
    AllOptions = create_model("AllOptions", __base__=SourceOptions, **_sections)


def open_sources(
    options: AllOptions,
    memory: Memory,
    *,
    only: Collection[str] = (),
    urls: Mapping[str, str] | None = None,
    coins: Mapping[str, Sequence[str]] | None = None,
    clock: Callable[[], datetime] = utc_now,
    guard: Guard | None = None,
) -> list[Source]:
    """The sources in `only`, enabled or not, or else all that are enabled.

    `urls` replaces the scheme, host and port of the sources that it names. `coins` has the names
    of the user's own coins.
    """
    names = list(dict.fromkeys(only)) or [n for n in SOURCES if getattr(options, n).enabled]
    makers = {name: choose(SOURCES, name, what="source") for name in (*names, *(urls or {}))}
    instead = {name: _place(name, url) for name, url in (urls or {}).items()}
    keeper = Keeper(Keywords(options.track, options.terms, coins or {}), memory, clock)
    shared = (options, memory, clock, keeper, Board(), guard or Guard())
    return [makers[name](Context(name, *shared, instead.get(name), names)) for name in names]


def _place(name: str, url: str) -> httpx.URL:
    try:
        return web_address("http" + url[2:] if url.startswith("ws") else url)
    except SourceError:
        raise InputError(
            f"Cannot send {name} to {url!r}. Give an address such as http://127.0.0.1:8000."
        ) from None
