"""Hits of Algolia's search of Hacker News."""

from typing import Any

from crowdtape.formats.loose import Markup, count, joined, moment, words
from crowdtape.formats.rows import Post

NETWORK = "hackernews"


def read_hit(hit: Any) -> Post | None:
    """A decoded story or comment."""
    id_, at = words(hit, "objectID"), moment(hit, "created_at_i")
    if not id_ or not at:
        return None
    content = Markup(words(hit, "story_text") or words(hit, "comment_text"))
    return Post(
        f"{NETWORK}:{id_}",
        NETWORK,
        at,
        author=words(hit, "author"),
        text=joined((words(hit, "title"), content.text), "\n\n") or None,
        links=joined((words(hit, "url"), *content.links)),
        likes=count(hit, "points"),
        replies=count(hit, "num_comments"),
    )
