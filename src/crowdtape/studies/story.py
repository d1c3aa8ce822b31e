"""One story: who carried it, and the posts behind its count."""

from dataclasses import dataclass

import polars as pl

from crowdtape.errors import NotEnoughDataError
from crowdtape.news.curves import LIFE
from crowdtape.studies.articles import linked_articles
from crowdtape.studies.stories import TopStories, top_stories
from crowdtape.studies.tape import Tape


@dataclass(frozen=True)
class Story:
    lead: TopStories
    """The article asked for, with its curve."""
    outlets: pl.DataFrame
    """It and its copies, first published first, each with its `mentions`."""
    posts: pl.DataFrame
    """Those that link to the article itself, latest first."""


def story(tape: Tape, article: str) -> Story:
    """The story of the article with that id, which must be under 24 hours old."""
    lead = top_stories(tape, article=article, limit=1)
    if lead.table.is_empty():
        raise NotEnoughDataError(
            "This article is not among those of the 24 hours up to this moment. "
            "Go back to the day of its publication to see it."
        )
    linked = linked_articles(tape.at(lead.as_of), start=lead.as_of - 3 * LIFE)
    counts = linked.mentions.group_by(id="article_id").len("mentions")
    outlets = (
        linked.articles.filter(pl.col("id").is_in(lead.table["story_articles"]))
        .join(counts, on="id", how="left", maintain_order="left")
        .select("id", "publisher", "title", "url", "published_at", pl.col("mentions").fill_null(0))
    )
    posts = linked.mentions.filter(article_id=article).reverse()
    return Story(lead, outlets, posts.select("post_id", "author", "published_at", "text"))
