"""Where one link leads, and what is there."""

import asyncio
from dataclasses import dataclass, field

import httpx
import polars as pl

from crowdtape.formats.loose import FormatError
from crowdtape.formats.rows import Article
from crowdtape.news.links import NOT_ARTICLES, SHORTENERS, address, article_id
from crowdtape.sources.context import Context
from crowdtape.sources.crawler import Crawler, site_of
from crowdtape.sources.fetch import MOST_REDIRECTS
from crowdtape.sources.replies import Reply
from crowdtape.sources.source import RateLimitedError, SourceError, UnreachableError


@dataclass(frozen=True)
class Visit:
    url: str | None = None
    """The article's proper address, where that was found out."""
    article: Article | None = None
    """Set if the page is new and on topic."""
    feeds: list[str] = field(default_factory=list)
    error: SourceError | None = None
    """Set if it is worth trying again."""


async def visit(url: str, context: Context, crawler: Crawler) -> Visit:
    """Follow redirects to a page, stopping early at an article that is known.

    A shortener's redirect is believed even where the page at the end cannot be read. Other
    redirects may lead to a login or a consent form, which would make many articles one.
    """
    expanded = None
    try:
        for _ in range(MOST_REDIRECTS + 1):
            reply = await crawler.step(url, headers={"Accept": "text/html,*/*;q=0.1"})
            if not reply.leads_to:
                found = await asyncio.to_thread(_read, crawler.fetcher.checked(reply), context)
                return found or Visit(expanded)
            url = reply.leads_to
            if not (id_ := id_of(url)):
                break
            if id_ in context.keeper.articles:
                return Visit(url)
            expanded = url if reply.url.host in SHORTENERS else expanded
    except (RateLimitedError, UnreachableError) as error:
        return Visit(error=error)
    except SourceError:
        pass
    return Visit(expanded)


def id_of(url: str) -> str | None:
    """The id of the article at `url`; None for a home page, a picture or a post."""
    key = pl.col("key")
    is_article = ~key.str.contains(NOT_ARTICLES) & (key != pl.col("host"))
    ids = address(pl.Series([url])).filter(is_article).select(article_id(key)).to_series()
    return next(iter(ids), None)


def _read(reply: Reply, context: Context) -> Visit | None:
    from crowdtape.formats.pages import read_page  # trafilatura is slow to import.

    if "html" not in reply.headers.get("content-type", "html").lower():
        return None
    try:
        article, feeds = read_page(reply.content, str(reply.url))
    except FormatError:
        return None
    url = _proper(reply.url, article.url)
    if (id_ := id_of(url)) in context.keeper.articles:
        return Visit(url, feeds=feeds)
    if id_ and article.title and context.keeper.keywords.on_topic([article]):
        return Visit(url, article._replace(url=url), feeds)
    return None


def _proper(fetched: httpx.URL, canonical: str | None) -> str:
    """A page may rename itself, but not as another site's article or as a home page."""
    if canonical and site_of(canonical) == site_of(str(fetched)) and id_of(canonical):
        return canonical
    return str(fetched)
