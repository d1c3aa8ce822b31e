"""An article's own web page."""

import re
from datetime import datetime, time
from typing import Any, NamedTuple
from urllib.parse import urljoin

import trafilatura

from crowdtape.formats.loose import FormatError, moment
from crowdtape.formats.rows import Article

LONGEST_BODY = 20_000
PUBLISHED = (
    '//meta[@property="article:published_time" or @name="article:published_time"]/@content',
    '//*[@itemprop="datePublished"]/@content | //*[@itemprop="datePublished"]/@datetime',
)
IN_JSON = re.compile(r'"datePublished"\s*:\s*"([^"]+)"')
ZONED = re.compile(r"\d\d:\d\d.*(Z|[+-]\d\d:?\d\d)$")
SITE = 'string(//meta[@property="og:site_name"]/@content)'
FEEDS = (
    '//link[@rel="alternate"][@type="application/rss+xml" or @type="application/atom+xml"]/@href'
)


class Page(NamedTuple):
    article: Article
    """Its `url` is the one that the page calls canonical, if any."""
    feeds: list[str]
    """The feeds that it advertises, other than those of comments."""


def read_page(content: bytes, url: str) -> Page:
    """Raises `FormatError` if `content` is not HTML."""
    tree = trafilatura.load_html(content)
    if tree is None:
        raise FormatError("it is not a web page.")
    feeds = [feed for feed in _links(tree, FEEDS, url) if "comments" not in feed]
    canonical = _links(tree, '//link[@rel="canonical"]/@href', url)
    about = trafilatura.extract_metadata(tree, extensive=False)
    at = _exact_time(tree) or moment(about.date)
    body = trafilatura.extract(tree, fast=True, include_comments=False, include_tables=False)
    article = Article(
        url=next(iter(canonical), None),
        title=about.title and _unsigned(about.title, tree.xpath(SITE) or about.sitename),
        published_at=at,
        body=body and body[:LONGEST_BODY],
        date_only=at is not None and at.time() == time(0),
    )
    return Page(article, feeds)


def _unsigned(title: str, site: str | None) -> str:
    """The title without the site's name, and whatever follows that."""
    return re.split(rf" [-–—|*•·] {re.escape(site)}(?:$| [-–—|*•·] )", title)[0] if site else title


def _exact_time(tree: Any) -> datetime | None:
    """trafilatura gives the day. The hour counts only where the page names its time zone."""
    scripts = " ".join(tree.xpath('//script[@type="application/ld+json"]/text()'))
    stamps = [*tree.xpath(PUBLISHED[0]), *IN_JSON.findall(scripts), *tree.xpath(PUBLISHED[1])]
    zoned = (stamp.strip() for stamp in stamps if ZONED.search(stamp.strip()[:64]))
    return next(filter(None, map(moment, zoned)), None)


def _links(tree: Any, path: str, url: str) -> list[str]:
    try:
        return [urljoin(url, link.strip()) for link in tree.xpath(path)]
    except ValueError:
        return []
