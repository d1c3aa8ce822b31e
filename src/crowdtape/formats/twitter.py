"""X's API v2: a line of the filtered stream, or a page of a search."""

import html
from datetime import datetime
from typing import Any

from crowdtape.formats.loose import count, dig, items, joined, moment, words
from crowdtape.formats.rows import Post

NETWORK = "twitter"
EPOCH_MS = 1_288_834_974_657
FIRST_TIMED_ID = 10**14


def read_posts(message: Any) -> list[Post]:
    """The posts in the `data` of a decoded message, be it one or a list.

    A retweet has its original's whole text and links. `author` is the user's name if the message
    includes it, else the user's id. Where the time was not asked for, it is read from the id.
    """
    originals = _by_id(_included(message))
    users = _by_id(items(message, "includes", "users"))
    return [post for tweet in _data(message) if (post := _post(tweet, originals, users))]


def billed_ids(message: Any) -> set[str]:
    """The id of every post in a message, the included ones too."""
    return set(_by_id([*_data(message), *_included(message)]))


def _data(message: Any) -> list[Any]:
    data = dig(message, "data")
    return data if isinstance(data, list) else [data]


def _included(message: Any) -> list[Any]:
    return items(message, "includes", "tweets") or items(message, "includes", "posts")


def _by_id(things: list[Any]) -> dict[str, Any]:
    return {id_: thing for thing in things if (id_ := words(thing, "id"))}


def _post(tweet: Any, originals: dict[str, Any], users: dict[str, Any]) -> Post | None:
    id_ = words(tweet, "id")
    if not id_ or not (at := moment(tweet, "created_at") or _time_in(id_)):
        return None
    references = items(tweet, "referenced_tweets") or items(tweet, "referenced_posts")
    refers = {words(each, "type"): words(each, "id") for each in references}
    retweeted, quoted = refers.get("retweeted") or refers.get("reposted"), refers.get("quoted")
    shown = originals.get(retweeted or "", tweet)
    long = dig(shown, "note_tweet") or dig(shown, "note_post")
    urls = [*items(long, "entities", "urls"), *items(shown, "entities", "urls")]
    user = users.get(words(tweet, "author_id") or "")
    metrics = dig(tweet, "public_metrics")
    text = html.unescape(words(long, "text") or words(shown, "text") or "")
    return Post(
        f"{NETWORK}:{id_}",
        NETWORK,
        at,
        author=words(user, "username") or words(tweet, "author_id"),
        text=text or None,
        links=joined(words(url, "unwound_url") or words(url, "expanded_url") for url in urls),
        card=joined((words(url, "title") for url in urls), "\n") or None,
        repost_of=retweeted and f"{NETWORK}:{retweeted}",
        quote_of=quoted and f"{NETWORK}:{quoted}",
        likes=count(metrics, "like_count"),
        reposts=count(metrics, "repost_count") or count(metrics, "retweet_count"),
        replies=count(metrics, "reply_count"),
        followers=count(user, "public_metrics", "followers_count"),
    )


def _time_in(id_: str) -> datetime | None:
    if not id_.isdecimal() or len(id_) > 19 or int(id_) < FIRST_TIMED_ID:
        return None
    return moment(((int(id_) >> 22) + EPOCH_MS) // 1000)
