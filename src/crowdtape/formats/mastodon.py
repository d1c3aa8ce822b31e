"""Mastodon's statuses."""

from typing import Any

from crowdtape.formats.loose import Markup, count, dig, joined, moment, words
from crowdtape.formats.rows import Post

NETWORK = "mastodon"


def read_status(status: Any) -> Post | None:
    """A decoded status. Its `id` and `author` are the same whichever server showed it."""
    id_, at = _id(status), moment(status, "created_at")
    if not id_ or not at:
        return None
    shown = dig(status, "reblog") or status
    content, card = Markup(words(shown, "content")), dig(shown, "card")
    return Post(
        id_,
        NETWORK,
        at,
        author=words(status, "account", "url") or words(status, "account", "uri"),
        text=joined((words(shown, "spoiler_text"), content.text), "\n") or None,
        links=joined(content.links or [words(card, "url")]),
        card=joined((words(card, "title"), words(card, "description")), "\n") or None,
        repost_of=_id(dig(status, "reblog")),
        quote_of=_id(dig(status, "quote", "quoted_status")),
        likes=count(status, "favourites_count"),
        reposts=count(status, "reblogs_count"),
        replies=count(status, "replies_count"),
        followers=count(status, "account", "followers_count"),
    )


def _id(status: Any) -> str | None:
    uri = words(status, "uri")
    return uri and f"{NETWORK}:{uri}"
