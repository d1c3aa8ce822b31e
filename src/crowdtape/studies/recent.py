"""The last days' mention curves at one moment, and the popularity model of that moment."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import polars as pl

from crowdtape.news.curves import LIFE, mention_curves
from crowdtape.news.stories import IS_NEW
from crowdtape.popularity.conformal import LEAST_ERRORS
from crowdtape.popularity.curves import finished
from crowdtape.popularity.forecast import Model
from crowdtape.popularity.models import DEFAULT_MODEL, WITH_PRIOR, new_model
from crowdtape.popularity.saving import is_model_file, load_model
from crowdtape.records import DAY, LINKS
from crowdtape.studies.articles import linked_articles
from crowdtape.studies.tape import Tape

WINDOW = 8 * DAY
"""The day on show, and a week to learn from."""
MOST_CURVES = 3000
BUSY_SHARE = 0.25


@dataclass(frozen=True)
class Recent:
    """The new articles of the last days, their mentions, and the model to forecast them with."""

    at: datetime
    curves: pl.DataFrame
    mentions: pl.DataFrame
    model: Model
    about_model: str


def recent(tape: Tape, *, model: str | None = None) -> Recent:
    """Read the days before the tape's moment, or before its `opening_moment` if it has none.

    The model is the latest saved by then. Failing that, it is refitted on the curves just read.
    Articles are left out if nobody was listening and no mention is known: that is not a zero.
    """
    at = tape.as_of or opening_moment(tape)
    linked = linked_articles(tape.at(at), start=at - WINDOW)
    curves = mention_curves(linked.articles, linked.mentions, linked.coverage)
    heard = pl.col("covered_until").is_not_null() | (pl.col("mentions").list.len() > 0)
    curves = curves.filter(IS_NEW, heard, pl.col("published_at").is_between(at - WINDOW, at))
    return Recent(at, curves, linked.mentions, *_model(tape, model or DEFAULT_MODEL, curves, at))


def opening_moment(tape: Tape) -> datetime:
    """Now, unless mentions stopped over a day ago: then the end of the last day busy with them.

    Among the last 30 days with links, a busy one has at least a quarter of their 85th percentile,
    so that neither stragglers nor one spike decide.
    """
    now = tape.store.clock()
    if tape.at(now).scan(LINKS, start=now - LIFE).head(1).collect().height:
        return now
    links = tape.at(now).scan(LINKS).select(day=pl.col("published_at").dt.truncate("1d"))
    days = links.group_by("day").len().sort("day").tail(30).collect(engine="streaming")
    busy = days.filter(pl.col("len") >= BUSY_SHARE * pl.col("len").quantile(0.85, "higher"))
    return busy["day"][-1] + DAY if busy.height else now


def model_path(tape: Tape, name: str, until: datetime) -> Path:
    """Where the store keeps a model that knew nothing after `until`."""
    return tape.store.root / "models" / "popularity" / f"{name}.{until:%Y%m%dT%H%M%SZ}.json"


def _model(tape: Tape, name: str, curves: pl.DataFrame, at: datetime) -> tuple[Model, str]:
    if is_model_file(name):
        return load_model(Path(name)), f"the one in {name}"
    fresh, latest = new_model(name), model_path(tape, name, at)
    saved = latest.parent.glob(f"{name}.????????T??????Z.json")
    if path := max((path for path in saved if path <= latest), default=None):
        until = datetime.fromisoformat(path.suffixes[0][1:])
        return load_model(path), f"{name}, trained on what was known by {until:%Y-%m-%d %H:%M} UTC"
    past = finished(curves, at).tail(MOST_CURVES)
    if past.height < LEAST_ERRORS and name in WITH_PRIOR:
        return fresh, f"{name}, from the shipped prior alone"
    return fresh.fit(past), f"{name}, reconstructed from {past.height:,} recent articles"
