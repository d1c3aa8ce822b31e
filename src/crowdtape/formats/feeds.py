"""RSS and Atom, Google News's included."""

import io
from datetime import UTC, datetime, time
from typing import Any
from urllib.parse import urlsplit

import feedparser

from crowdtape.formats.loose import YEARS, FormatError, Markup
from crowdtape.formats.rows import Article

GOOGLE = "news.google.com"
GOOGLE_MIDNIGHTS = (time(7), time(8))  # In California, summer and winter.


def read_feed(content: bytes, *, url: str = "") -> list[Article]:
    """The articles in a feed, as plain text. Raises `FormatError` if `content` is no feed.

    `url` is where it came from, to complete relative links. `publisher` is set only where an item
    names its source, and `published_at` is None where an item has no time.
    """
    # Given bytes, feedparser would try them as the name of a file.
    feed = feedparser.parse(io.BytesIO(content), response_headers={"content-location": url})
    if not feed.get("version") or (_is_broken(feed) and not feed.entries):
        raise FormatError("it is not an RSS or Atom feed.")
    return [article for entry in feed.entries if (article := _article(entry))]


def _is_broken(feed: Any) -> bool:
    return feed.bozo and not isinstance(feed.bozo_exception, feedparser.ThingsNobodyCaresAboutButMe)


def _article(entry: Any) -> Article | None:
    link, title = entry.get("feedburner_origlink") or entry.get("link"), _plain(entry, "title")
    if not link and not title:
        return None
    at = _time(entry.get("published_parsed") or dict.get(entry, "updated_parsed"))
    publisher = entry.get("source", {}).get("title")
    clock = at and at.time()
    if link and _host(link) == GOOGLE:
        title = title and title.removesuffix(f" - {publisher}")
        return Article(link, title, at, publisher, None, clock in (time(0), *GOOGLE_MIDNIGHTS))
    contents = [Markup(content.value).text for content in entry.get("content", [])]
    body = max(filter(None, (*contents, _plain(entry, "summary"))), key=len, default=None)
    return Article(link or None, title, at, publisher, body, clock == time(0))


def _plain(entry: Any, name: str) -> str | None:
    text: str = entry.get(name, "")
    is_plain = entry.get(f"{name}_detail", {}).get("type") == "text/plain"
    return (text.strip() or None) if is_plain else Markup(text).text


def _time(parts: Any) -> datetime | None:
    if not parts or parts.tm_year not in YEARS:
        return None
    return datetime(*parts[:5], min(parts.tm_sec, 59), tzinfo=UTC)  # type: ignore[misc]


def _host(link: str) -> str | None:
    try:
        return urlsplit(link).hostname
    except ValueError:
        return None
