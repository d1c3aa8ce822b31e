"""Fetching from sites that strangers chose: guarded, slowly, and as robots.txt allows."""

import asyncio
from collections.abc import Collection, Mapping
from datetime import datetime, timedelta
from functools import cache
from typing import NamedTuple

from protego import Protego
from pydantic import Field
from tldextract import TLDExtract

from crowdtape.sources.context import Context
from crowdtape.sources.fetch import AGENT, MOST_REDIRECTS, web_address
from crowdtape.sources.options import Default
from crowdtape.sources.replies import LONGEST_WAIT, Reply
from crowdtape.sources.source import BadReplyError, RefusedError

ROBOTS_LAST = timedelta(hours=24)
ROBOTS_BYTES = 512 << 10  # As much as RFC 9309 asks a crawler to read.
MOST_ROBOTS = 2000
PAGE_BYTES = 5 << 20


class Manners(Default):
    """The part of the gazetteer's settings that also holds for the feeds it has learned."""

    host_seconds: float = Field(default=5, ge=0)
    """The least time between two requests to one site."""


class Robots(NamedTuple):
    rules: Protego
    read_at: datetime


class Crawler:
    def __init__(self, context: Context) -> None:
        self.clock = context.clock
        gap = context.section(Manners).host_seconds
        self.fetcher = context.fetcher(
            guard=context.guard, gap=gap, patience=gap + 30, seconds=15, most_bytes=PAGE_BYTES
        )
        self._robots: dict[str, Robots] = {}
        self._reading: dict[str, asyncio.Lock] = {}

    async def get(
        self, url: str, *, headers: Mapping[str, str] | None = None, accept: Collection[int] = ()
    ) -> Reply:
        """As `Fetcher.get`, with the leave of each site on the way."""
        for _ in range(MOST_REDIRECTS + 1):
            reply = await self.step(url, headers=headers)
            if not reply.leads_to:
                return self.fetcher.checked(reply, accept)
            url = reply.leads_to
        raise BadReplyError(f"{reply.url.host} redirects more than {MOST_REDIRECTS} times.")

    async def step(self, url: str, *, headers: Mapping[str, str] | None = None) -> Reply:
        """One request, which may answer with a redirect."""
        target = web_address(url)
        rules = await self._rules(f"{target.scheme}://{target.netloc.decode()}")
        if not rules.can_fetch(str(target), AGENT):
            raise RefusedError(f"The robots.txt of {target.host} bars that page.")
        delay = min(rules.crawl_delay(AGENT) or 0, LONGEST_WAIT)
        return await self.fetcher.send("GET", url, gap=delay, headers=headers)

    async def _rules(self, origin: str) -> Protego:
        if len(self._reading) > MOST_ROBOTS:
            self._reading.clear()
            self._robots.clear()
        async with self._reading.setdefault(origin, asyncio.Lock()):
            held = self._robots.get(origin)
            if not held or self.clock() - held.read_at > ROBOTS_LAST:
                held = self._robots[origin] = Robots(await self._read(origin), self.clock())
        return held.rules

    async def _read(self, origin: str) -> Protego:
        """A missing file allows everything. One that cannot be had allows nothing, for now."""
        missing = set(range(400, 500)) - {408, 429}
        reply = await self.fetcher.get(f"{origin}/robots.txt", accept=missing)
        content = b"" if reply.status in missing else reply.content[:ROBOTS_BYTES]
        return Protego.parse(content.decode("utf-8-sig", errors="replace"))


def site_of(url: str) -> str:
    """The domain that one publisher owns, such as "bbc.co.uk"."""
    parts = _suffixes()(url.lower())
    unlisted = f"{parts.subdomain}.{parts.domain}".removeprefix("www.").strip(".")
    return parts.top_domain_under_public_suffix or unlisted


@cache
def _suffixes() -> TLDExtract:
    """The list that ships with the library, which would otherwise download one."""
    return TLDExtract(suffix_list_urls=(), cache_dir=None, include_psl_private_domains=True)
