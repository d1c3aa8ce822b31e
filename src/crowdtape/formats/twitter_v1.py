"""Twitter's API v1.1, which lives on in archives."""

import html
from email.utils import parsedate_to_datetime
from typing import Any

from crowdtape.formats.loose import count, dig, items, joined, moment, words
from crowdtape.formats.rows import Post
from crowdtape.formats.twitter import NETWORK


def read_tweet(tweet: Any) -> Post | None:
    """A decoded tweet. A retweet has its original's whole text and links."""
    id_, at = _id(tweet), moment(_iso(words(tweet, "created_at")))
    if not id_ or not at:
        return None
    shown = dig(tweet, "retweeted_status") or tweet
    whole = dig(shown, "extended_tweet") or shown
    urls = items(whole, "entities", "urls")
    return Post(
        id_,
        NETWORK,
        at,
        author=words(tweet, "user", "screen_name"),
        text=html.unescape(words(whole, "full_text") or words(whole, "text") or "") or None,
        links=joined(words(url, "unwound", "url") or words(url, "expanded_url") for url in urls),
        repost_of=_id(dig(tweet, "retweeted_status")),
        quote_of=_id(dig(tweet, "quoted_status")),
        likes=count(tweet, "favorite_count"),
        reposts=count(tweet, "retweet_count"),
        replies=count(tweet, "reply_count"),
        followers=count(tweet, "user", "followers_count"),
    )


def _id(tweet: Any) -> str | None:
    id_ = words(tweet, "id_str")
    return id_ and f"{NETWORK}:{id_}"


def _iso(stamp: str | None) -> str | None:
    """`Tue Jun 05 13:14:22 +0000 2018` in ISO 8601, whatever the locale."""
    try:
        return parsedate_to_datetime(stamp or "").isoformat()
    except (ValueError, OverflowError):
        return stamp
