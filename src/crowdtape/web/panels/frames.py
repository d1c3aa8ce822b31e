"""The Frames page."""

from datetime import date

from pydantic import BaseModel, Field

from crowdtape.errors import InputError
from crowdtape.studies import frames
from crowdtape.studies.frames_posts import Scope
from crowdtape.studies.tape import Tape
from crowdtape.views.frames import colours, shares_chart
from crowdtape.views.theme import untitled
from crowdtape.web.panel import Answer, Panel, Query

MOST_POSTS = 20_000


class FramesQuery(Query):
    days: int = Field(30, ge=1, le=10_000, description="How far back to look.")
    coin: str = ""
    network: str = ""


class ChangeQuery(FramesQuery):
    before_start: date | None = Field(None, description="All four days, or `days` is halved.")
    before_end: date | None = None
    after_start: date | None = None
    after_end: date | None = None


class Renaming(BaseModel):
    id: str = Field(description="The frame's id, or its present name.")
    name: str


def shares(tape: Tape, query: FramesQuery) -> Answer:
    """Each frame's size, words and typical posts, and its share over time."""
    found = frames.overview(
        tape, days=query.days, coin=query.coin, network=query.network, most_posts=MOST_POSTS
    )
    data = {**vars(found), "colours": colours(found.frames["id"])}
    return Answer(data, {"shares": untitled(shares_chart(found))})


def change(tape: Tape, query: ChangeQuery) -> Answer:
    """What changed between two periods."""
    match query.before_start, query.before_end, query.after_start, query.after_end:
        case None, None, None, None:
            scope = Scope(coin=query.coin, network=query.network)
            periods = frames.halves(*scope.span(tape, query.days))
        case date() as first, date() as second, date() as third, date() as fourth:
            periods = (first, second), (third, fourth)
        case _:
            raise InputError("Give the first and last day of both periods.")
    found = frames.compare(
        tape, *periods, coin=query.coin, network=query.network, most_posts=MOST_POSTS
    )
    return Answer({name: value for name, value in vars(found).items() if name != "as_of"})


FRAMES = Panel("frames", FramesQuery, shares, lag=120)
CHANGE = Panel("frames_change", ChangeQuery, change, lag=120)
