"""The Stories page, and one story."""

from dataclasses import replace
from typing import Literal

from pydantic import Field

from crowdtape.records import DAY, POSTS
from crowdtape.studies.stories import top_stories
from crowdtape.studies.story import story
from crowdtape.studies.tape import Tape
from crowdtape.views.popularity import curves_chart
from crowdtape.views.theme import untitled
from crowdtape.web.panel import Answer, Paged, Panel

SHARES_SHOWN = 8


class StoriesQuery(Paged):
    by: Literal["discounted", "forecast", "authors", "mentions"] = "discounted"
    coin: str = ""
    publisher: str = ""
    search: str = Field("", description="Words that the headline or the URL must have.")


class StoryQuery(Paged):
    id: str = Field(description="An article's id, from /api/stories.")


def stories(tape: Tape, query: StoriesQuery) -> Answer:
    """The stories of the last 24 hours, ranked, with their curves and forecasts."""
    filters = query.model_dump(include={"by", "coin", "publisher", "search"})
    top = top_stories(tape, **filters, limit=query.offset + query.limit + 1)
    rows, paging = query.page(top.table)
    top = replace(top, table=rows, curves=top.curves.join(rows, on="id", how="semi"))
    heard = tape.coverage(POSTS, start=top.as_of - DAY, end=top.as_of)
    data = {
        "as_of": top.as_of,
        "stories": rows,
        **paging,
        "curves": top.curves,
        "publishers": top.publishers.head(SHARES_SHOWN),
        "coins": top.coins.head(SHARES_SHOWN),
        "model": top.model,
        "networks": heard["source"].unique().sort().to_list(),
    }
    return Answer(data, {"curves": untitled(curves_chart(top))} if rows.height else {})


def one_story(tape: Tape, query: StoryQuery) -> Answer:
    """One story's outlets, and the posts behind its count."""
    found = story(tape, query.id)
    posts, paging = query.page(found.posts)
    data = {
        "as_of": found.lead.as_of,
        "story": found.lead.table.row(0, named=True),
        "curve": found.lead.curves,
        "outlets": found.outlets,
        "posts": posts,
        **paging,
    }
    return Answer(data, {"curve": untitled(curves_chart(found.lead), showlegend=False)})


STORIES = Panel("stories", StoriesQuery, stories)
STORY = Panel("story", StoryQuery, one_story)
