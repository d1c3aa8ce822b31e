"""Recordings of what networks and venues send, read by the parsers that live collection uses."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from crowdtape.formats import jetstream, mastodon, twitter, twitter_v1
from crowdtape.formats.candles import read_yahoo
from crowdtape.formats.loose import dig, items, words
from crowdtape.formats.rows import Post
from crowdtape.records import DAY

Rows = list[dict[str, Any]]
V2_KEYS = frozenset({"public_metrics", "referenced_tweets", "edit_history_tweet_ids"})
TWITTER_NOTICES = frozenset({"meta", "errors", "limit", "delete", "warning", "search_metadata"})


@dataclass(frozen=True)
class Wire:
    """A format of JSON messages."""

    name: str
    fits: Callable[[Any], object]
    """Whether a message gives the format away."""
    read: Callable[[Any], Rows | None]
    """A message's rows: none for a mere notice, and None if it is not of this format."""


def find_wire(messages: list[Any]) -> Wire | None:
    """The format of a file that starts with these."""
    objects = [message for message in messages if isinstance(message, dict)]
    return next((wire for wire in WIRES if any(map(wire.fits, objects))), None)


def feed_rows(content: bytes) -> Rows:
    """The articles in an RSS or Atom file."""
    from crowdtape.formats.feeds import read_feed

    return [
        article._asdict() | {"known_at": at + DAY if at and article.date_only else None}
        for article in read_feed(content)
        for at in [article.published_at]
    ]


def _posts(posts: Iterable[Post | None]) -> Rows | None:
    return [post._asdict() for post in posts if post] or None


def _tweets(message: Any, posts: Iterable[Post | None]) -> Rows | None:
    notice = isinstance(message, dict) and TWITTER_NOTICES & message.keys()
    return _posts(posts) or ([] if notice else None)


def _is_v2(tweet: Any) -> bool:
    if not (words(tweet, "id") and words(tweet, "text")):
        return False
    return bool(V2_KEYS & tweet.keys()) or {"author_id", "conversation_id"} <= tweet.keys()


def _is_v2_page(message: Any) -> bool:
    tweets = items(message, "data")[:1] or [message.get("data")]
    paged = dig(message, "meta", "newest_id") or {"includes", "matching_rules"} & message.keys()
    return bool(words(tweets[0], "text")) and (bool(paged) or _is_v2(tweets[0]))


def _v2(message: Any) -> Rows | None:
    """twarc flattens a page by putting what it includes into each post. This puts it back."""
    if isinstance(message, dict) and "data" not in message:
        originals = [each for each in items(message, "referenced_tweets") if words(each, "text")]
        includes = {"tweets": originals, "users": [message.get("author")]}
        return _tweets(message, twitter.read_posts({"data": message, "includes": includes}))
    return _tweets(message, twitter.read_posts(message))


def _is_v1(message: Any) -> bool:
    tweet = next(iter(items(message, "statuses")), message)
    return bool(words(tweet, "id_str") and words(tweet, "user", "screen_name"))


def _v1(message: Any) -> Rows | None:
    return _tweets(message, map(twitter_v1.read_tweet, items(message, "statuses") or [message]))


def _jetstream(frame: Any) -> Rows | None:
    event = jetstream.read_event(frame)
    return (_posts([event.post]) or []) if event else None


def _yahoo(reply: Any) -> Rows:
    symbol = words(next(iter(items(reply, "chart", "result")), None), "meta", "symbol")
    return [candle._asdict() | {"symbol": symbol, "venue": "yahoo"} for candle in read_yahoo(reply)]


def _coingecko(reply: Any) -> Rows | None:
    pairs = (pair for pair in items(reply, "prices") if isinstance(pair, list))
    return [dict(zip(("snapped_at", "price"), pair, strict=False)) for pair in pairs] or None


WIRES = (
    Wire("Twitter's API v2", lambda message: _is_v2(message) or _is_v2_page(message), _v2),
    Wire("Twitter's API v1.1", _is_v1, _v1),
    Wire("Jetstream", jetstream.read_event, _jetstream),
    Wire(
        "Mastodon",
        lambda status: words(status, "account", "acct") and words(status, "uri"),
        lambda status: _posts([mastodon.read_status(status)]),
    ),
    Wire("Yahoo", lambda reply: items(reply, "chart", "result"), _yahoo),
    Wire("CoinGecko", lambda reply: {"prices", "market_caps"} <= reply.keys(), _coingecko),
)
