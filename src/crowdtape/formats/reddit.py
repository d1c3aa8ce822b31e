"""Reddit's posts and comments, as its API, its dumps and Arctic Shift give them."""

import html
from typing import Any

from crowdtape.formats.loose import count, dig, items, joined, moment, words
from crowdtape.formats.rows import Post

NETWORK = "reddit"
GONE = ("[deleted]", "[removed]")


def read_posts(page: Any) -> list[Post]:
    """The posts and comments in a decoded listing, search result or line of a dump.

    A post's text is its title, then its own text. A comment with no words left is skipped.
    """
    children = [dig(child, "data") for child in items(page, "data", "children")]
    things = children or items(page, "data") or [page]
    return [post for thing in things if (post := _post(thing))]


def _post(thing: Any) -> Post | None:
    id_, at = words(thing, "id"), moment(thing, "created_utc")
    parts = (_kept(thing, name) for name in ("title", "selftext", "body"))
    text = html.unescape(joined(parts, "\n\n"))
    if not id_ or not at or not text:
        return None
    return Post(
        f"{NETWORK}:{id_}",
        NETWORK,
        at,
        author=_kept(thing, "author"),
        text=text,
        links=joined((text, words(thing, "url"))),  # Markdown holds its links in full.
        likes=count(thing, "score"),
        replies=count(thing, "num_comments"),
    )


def _kept(thing: Any, name: str) -> str | None:
    found = words(thing, name)
    return None if found in GONE else found
