"""Publishers' feeds: the user's own, and those that the gazetteer has learned."""

import asyncio
from collections.abc import AsyncGenerator
from dataclasses import dataclass, field
from datetime import datetime, timedelta

import orjson
import polars as pl

from crowdtape.formats.feeds import read_feed
from crowdtape.formats.loose import FormatError
from crowdtape.formats.rows import Article
from crowdtape.sources.context import Context
from crowdtape.sources.crawler import Crawler, site_of
from crowdtape.sources.options import Address, Default, Seconds
from crowdtape.sources.replies import Reply
from crowdtape.sources.source import BadReplyError, Delivery, SourceError, Span

PUBLISHERS = [
    "https://cointelegraph.com/rss",
    "https://www.coindesk.com/arc/outboundfeeds/rss/",
    "https://decrypt.co/feed",
    "https://bitcoinmagazine.com/feed",
    "https://thedefiant.io/feed",
    "https://cryptoslate.com/feed/",
    "https://unchainedcrypto.com/feed/",
    "https://www.theblock.co/rss.xml",
]
LEARNED = "gazetteer.feeds"
"""The note that maps each learned site to its feed."""
LEARNED_EVERY = timedelta(minutes=15)
LEARNED_AT_ONCE = 40
VALIDATORS = {"etag": "If-None-Match", "last-modified": "If-Modified-Since"}


@dataclass
class Feed:
    url: str
    site: str | None = None
    """Set for a learned feed, which may speak only of this site."""
    due: datetime | None = None
    failures: int = 0
    error: SourceError | None = None
    validators: dict[str, str] = field(default_factory=dict)
    articles: list[Article] = field(default_factory=list)
    """What it held when last read."""


class Feeds:
    """The cursor is the time of the last round in which most of the user's feeds answered."""

    name, kind, first_backfill = "feeds", "articles", None

    class Options(Default):
        """Publishers' RSS and Atom feeds."""

        urls: list[Address] = PUBLISHERS
        """Feeds whose every article is kept."""
        poll_seconds: Seconds = 120
        """Time between two readings of a feed."""

    def __init__(self, context: Context) -> None:
        self.context, self.options = context, context.section(self.Options)
        self.pace = timedelta(seconds=self.options.poll_seconds)
        self.fetcher, self.crawler = context.fetcher(patience=5), Crawler(context)

    async def follow(self, cursor: str | None) -> AsyncGenerator[Delivery, None]:
        heard = datetime.fromisoformat(cursor) if cursor else None
        own, learned = self._own(), dict[str, Feed]()
        while True:
            now = self.context.clock()
            for site, url in (await learned_feeds(self.context)).items():
                learned.setdefault(url, Feed(url, site))
            due = _due(own, now) + _due(list(learned.values()), now)[:LEARNED_AT_ONCE]
            rows = self.context.articles(await self._poll(due), live=True)
            span = _heard(own, heard, now)
            heard = span.end if span else heard
            yield _delivery(rows, span, own)
            await asyncio.sleep(self.pace.total_seconds())

    async def backfill(
        self, span: Span, cursor: str | None = None
    ) -> AsyncGenerator[Delivery, None]:
        """Feeds hold only their latest articles."""
        own = self._own()
        inside = [
            article
            for article in await self._poll(own)
            if article.published_at and span.start <= article.published_at < span.end
        ]
        heard = _heard(own, span.start, min(span.end, self.context.clock()))
        yield _delivery(self.context.articles(inside, live=False), heard, own)

    def _own(self) -> list[Feed]:
        return [Feed(url) for url in dict.fromkeys(self.options.urls)]

    async def _poll(self, feeds: list[Feed]) -> list[Article]:
        return [each for new in await asyncio.gather(*map(self._new_in, feeds)) for each in new]

    async def _new_in(self, feed: Feed) -> list[Article]:
        now = self.context.clock()
        try:
            new = await self._read(feed)
            feed.failures, feed.error, wait = 0, None, timedelta(0)
        except SourceError as error:
            feed.failures, feed.error, new = feed.failures + 1, error, []
            wait = timedelta(seconds=error.wait(feed.failures))
        feed.due = now + (max(wait, LEARNED_EVERY) if feed.site else wait)
        return await asyncio.to_thread(self._on_topic, new, feed.site) if feed.site else new

    async def _read(self, feed: Feed) -> list[Article]:
        get = self.crawler.get if feed.site else self.fetcher.get
        reply = await get(feed.url, headers=feed.validators, accept=[304])
        if reply.status == 304:
            return []
        seen, articles = {each.url for each in feed.articles}, await articles_in(reply)
        feed.articles = [article._replace(body=None) for article in articles]
        feed.validators = {
            asked: value
            for given, asked in VALIDATORS.items()
            if (value := reply.headers.get(given)) and value.isascii()
        }
        return [article for article in articles if article.url not in seen]

    def _on_topic(self, articles: list[Article], site: str) -> list[Article]:
        own = [article for article in articles if site_of(article.url or "") == site]
        return self.context.keeper.keywords.on_topic(own)


async def learned_feeds(context: Context) -> dict[str, str]:
    feeds: dict[str, str] = orjson.loads(await context.note(LEARNED) or "{}")
    return feeds


async def articles_in(reply: Reply) -> list[Article]:
    try:
        return await asyncio.to_thread(read_feed, reply.content, url=str(reply.url))
    except FormatError:
        raise BadReplyError(f"{reply.url.host} sent something other than a feed.") from None


def _due(feeds: list[Feed], now: datetime) -> list[Feed]:
    """Those whose time has come, longest waiting first."""
    due = [feed for feed in feeds if not feed.due or feed.due <= now]
    return sorted(due, key=lambda feed: feed.due.timestamp() if feed.due else 0)


def _heard(own: list[Feed], since: datetime | None, now: datetime) -> Span | None:
    """If most feeds answer, the time that all of those reach back over."""
    answering = [feed for feed in own if not feed.error]
    if 2 * len(answering) < max(len(own), 1):
        return None
    dated = ([a.published_at for a in feed.articles if a.published_at] for feed in answering)
    starts = [min(times) for times in dated if times and min(times) < now]
    start = max([*starts, since] if since else starts, default=now)
    return Span(start, now) if start < now else None


def _delivery(rows: pl.DataFrame, span: Span | None, own: list[Feed]) -> Delivery:
    errors = [feed.error for feed in own if feed.error]
    if errors and len(errors) == len(own) and rows.is_empty():
        raise min(errors, key=lambda error: error.wait(1))
    causes = " ".join(error.cause for error in errors)
    remedy = "The other feeds are still read. If it lasts, take this one out of `urls`."
    trouble = SourceError(causes, remedy=remedy) if errors else None
    return Delivery(articles=rows, span=span, cursor=span and span.end.isoformat(), trouble=trouble)
