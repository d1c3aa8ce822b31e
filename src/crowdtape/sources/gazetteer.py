"""Reads the pages that kept posts link to, and learns publishers' feeds from them.

The idea is from section 3 of "Sensing Social Media Signals for Cryptocurrency News".
"""

import asyncio
from collections import defaultdict
from collections.abc import AsyncGenerator
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import NamedTuple

import orjson
import polars as pl
from pydantic import Field

from crowdtape.formats.rows import Article
from crowdtape.news.links import address
from crowdtape.records import DAY, RESOLVED, TIME
from crowdtape.sources.context import Context
from crowdtape.sources.crawler import Crawler, Manners, site_of
from crowdtape.sources.feeds import LEARNED, Feeds, articles_in, learned_feeds
from crowdtape.sources.options import Seconds
from crowdtape.sources.source import Delivery, SourceError, Span, UnreachableError
from crowdtape.sources.visits import Visit, id_of, visit

RECENT = timedelta(hours=24)
AT_ONCE, AT_ONCE_FOR_A_HOST = 24, 2
TRIES, FIRST_RETRY = 3, timedelta(minutes=5)
MANY_FAILURES = 5


class Link(NamedTuple):
    id: str
    url: str
    authors: list[str]
    first_known_at: datetime


@dataclass
class Tried:
    times: int = 0
    again_at: datetime | None = None
    site: str | None = None
    feed: str | None = None


class Gazetteer:
    """It has no cursor: the links in the store are its queue. Nor does it give coverage."""

    name, kind, first_backfill = "gazetteer", "articles", None

    class Options(Manners):
        """Reads the pages that posts link to, and learns publishers and their feeds from them."""

        poll_seconds: Seconds = 20
        """Time between two looks for new links."""
        authors: int = Field(default=3, ge=1)
        """A site's feed is learned once this many people have linked to its pages on topic."""
        most_feeds: int = Field(default=200, ge=0)
        """Stop learning feeds at this many."""

    def __init__(self, context: Context) -> None:
        self.context, self.options = context, context.section(self.Options)
        self.pace = timedelta(seconds=self.options.poll_seconds)
        self.crawler = Crawler(context)
        self._learned: dict[str, str] = {}  # The store may not have these yet.

    async def follow(self, cursor: str | None) -> AsyncGenerator[Delivery, None]:
        tried: dict[str, Tried] = {}
        while True:
            now = self.context.clock()
            links = await asyncio.to_thread(self._links, Span(now - RECENT, now + RECENT))
            tried = {id_: tried[id_] for id_ in links["id"] if id_ in tried}
            batch = self._next(links, tried)
            yield await self._round(batch, links, tried, live=True)
            if len(batch) < AT_ONCE:
                await asyncio.sleep(self.pace.total_seconds())

    async def backfill(
        self, span: Span, cursor: str | None = None
    ) -> AsyncGenerator[Delivery, None]:
        """Reads the pages of the links in `span` that the store lacks."""
        links, tried = await asyncio.to_thread(self._links, span), dict[str, Tried]()
        stored = await asyncio.to_thread(self.context.memory.articles, span.start - RECENT)
        links = links.filter(~pl.col("id").is_in(stored.implode()))
        while batch := self._next(links, tried):
            yield await self._round(batch, links, tried, live=False)

    def _links(self, span: Span) -> pl.DataFrame:
        """A row for each link, the most shared first."""
        self.context.keeper.articles.refresh()
        links = (
            self.context.memory.links(span.start)
            .filter(pl.col("known_at") < span.end)
            .group_by(id="article_id")
            .agg(pl.col("url").min(), pl.col("author").unique(), pl.col("known_at").min())
            .sort(pl.col("author").list.len(), "known_at", "id", descending=True)
        )
        links = links.with_columns(address(links["url"]).select("host", "key"))
        return links.filter(pl.col("key") != pl.col("host")).drop("key")

    def _next(self, links: pl.DataFrame, tried: dict[str, Tried]) -> list[Link]:
        now, known = self.context.clock(), self.context.keeper.articles

        def waits(id_: str) -> bool:
            again_at = tried[id_].again_at if id_ in tried else now
            return again_at is not None and again_at <= now and id_ not in known

        waiting = links.filter(pl.Series(list(map(waits, links["id"])), dtype=pl.Boolean))
        batch = waiting.filter(pl.int_range(pl.len()).over("host") < AT_ONCE_FOR_A_HOST)
        return [Link(*row) for row in batch.head(AT_ONCE).drop("host").iter_rows()]

    async def _round(
        self, batch: list[Link], links: pl.DataFrame, tried: dict[str, Tried], *, live: bool
    ) -> Delivery:
        visits = await asyncio.gather(*(visit(x.url, self.context, self.crawler) for x in batch))
        for link, found in zip(batch, visits, strict=True):
            self._note(tried.setdefault(link.id, Tried()), found)
        delivery = self._rows(list(zip(batch, visits, strict=True)), live=live)
        return replace(delivery, notes=await self._learn(links, tried), trouble=_trouble(visits))

    def _note(self, tried: Tried, found: Visit) -> None:
        tried.times, tried.again_at = tried.times + 1, None
        if found.error and tried.times < TRIES:
            wait = max(FIRST_RETRY * tried.times**2, timedelta(seconds=found.error.asked))
            tried.again_at = self.context.clock() + wait
        if found.url and found.feeds:
            tried.site, tried.feed = site_of(found.url), found.feeds[0]

    def _rows(self, visits: list[tuple[Link, Visit]], *, live: bool) -> Delivery:
        """In a backfill a page is known from its first mention, since that is why we have it."""
        articles, resolved = [], []
        for link, found in visits:
            known_at = self.context.clock() if live else link.first_known_at
            if found.article:
                row = self.context.articles([_timed(found.article, link)], live=True)
                at = pl.max_horizontal("published_at", pl.lit(known_at, TIME))
                articles.append(row.with_columns(known_at=at))
            if found.url and (id_ := id_of(found.url)) != link.id:
                resolved.append((link.id, id_, address(pl.Series([found.url]))["url"][0], known_at))
                self.context.keeper.articles.add([link.id])
        return Delivery(
            articles=pl.concat(articles) if articles else pl.DataFrame(),
            resolved=pl.DataFrame(resolved, schema=dict(RESOLVED.columns), orient="row"),
        )

    async def _learn(self, links: pl.DataFrame, tried: dict[str, Tried]) -> dict[str, str]:
        """The note with one more feed, if a site has earned it and its feed can be read."""
        popular = _popular(links, tried, self.options.authors)
        if not popular:
            return {}
        learned = await learned_feeds(self.context) | self._learned
        site, feed = popular
        for each in tried.values():
            each.feed = None if each.site == site else each.feed
        known = {*learned, *map(site_of, self.context.section(Feeds.Options).urls)}
        if (
            site in known
            or len(learned) >= self.options.most_feeds
            or not await self._is_feed(feed)
        ):
            return {}
        self._learned[site] = feed
        return {LEARNED: orjson.dumps(learned | {site: feed}).decode()}

    async def _is_feed(self, url: str) -> bool:
        try:
            return bool(await articles_in(await self.crawler.get(url)))
        except SourceError:
            return False


def _popular(links: pl.DataFrame, tried: dict[str, Tried], enough: int) -> tuple[str, str] | None:
    """A site with a feed, whose pages enough people have linked to."""
    people: dict[str, set[str]] = defaultdict(set)
    offers = {id_: (each.site, each.feed) for id_, each in tried.items() if each.site and each.feed}
    for id_, authors in links.filter(pl.col("id").is_in(offers))["id", "author"].iter_rows():
        site, feed = offers[id_]
        people[site].update(authors)
        if len(people[site]) >= enough:
            return site, feed
    return None


def _timed(article: Article, link: Link) -> Article:
    """A page that gives no time, or only about the day of its first mention, is timed by that."""
    at, mentioned = article.published_at, link.first_known_at
    vague = not at or (article.date_only and mentioned < at + 2 * DAY)
    return article._replace(published_at=mentioned) if vague else article


def _trouble(visits: list[Visit]) -> SourceError | None:
    if len(visits) >= MANY_FAILURES and all(isinstance(v.error, UnreachableError) for v in visits):
        return UnreachableError("None of the latest links could be reached.")
    return None
