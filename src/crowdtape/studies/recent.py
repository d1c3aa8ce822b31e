"""The last days' mention curves at one moment, and the popularity model of that moment."""

import fnmatch
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import lru_cache
from io import BytesIO
from pathlib import Path

import polars as pl

from crowdtape.news.curves import HOUR_COLUMNS, LIFE, mention_curves
from crowdtape.news.stories import IS_NEW
from crowdtape.popularity.conformal import LEAST_ERRORS
from crowdtape.popularity.curves import DESCRIPTION, finished
from crowdtape.popularity.default import GrowthModel
from crowdtape.popularity.forecast import Model
from crowdtape.popularity.models import DEFAULT_MODEL, WITH_PRIOR, new_model
from crowdtape.popularity.saving import is_model_file, load_model, model_json
from crowdtape.records import DAY, LINKS
from crowdtape.signals.periods import busy_days
from crowdtape.store.store import Store
from crowdtape.studies.articles import linked_articles
from crowdtape.studies.tape import Tape

WINDOW = 8 * DAY
"""The day on show, and a week to learn from."""
MOST_CURVES = 3000
FOLDER = "models/popularity"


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
    start = _on_the_hour(at) - WINDOW
    linked = linked_articles(tape.at(at), start=start)
    curves = mention_curves(linked.articles, linked.mentions, linked.coverage)
    heard = pl.col("covered_until").is_not_null() | (pl.col("mentions").list.len() > 0)
    curves = curves.filter(IS_NEW, heard, pl.col("published_at").is_between(start, at))
    return Recent(at, curves, linked.mentions, *_model(tape, model or DEFAULT_MODEL, curves, at))


def opening_moment(tape: Tape) -> datetime:
    """Now, unless mentions stopped over a day ago: then the end of their last busy day."""
    now = tape.store.clock()
    if tape.at(now).scan(LINKS, start=now - LIFE).head(1).collect().height:
        return now
    links = tape.at(now).scan(LINKS).select(day=pl.col("published_at").dt.truncate("1d"))
    busy = busy_days(links.group_by("day").len().sort("day").collect(engine="streaming"))
    return busy[-1] + DAY if busy.len() else now


def keep_model(
    store: Store, name: str, model: Model, *, until: datetime | None = None
) -> Path | str:
    """Save a model that knew nothing after `until`, to be used from then on.

    By default that is the next second, so that a replay finds the model that was there live.
    """
    with store.writing():
        file = _model_file(name, until or store.clock() + timedelta(seconds=1))
        store.save(file, model_json(model))
    return store.root / file


def saved_model(store: Store, name: str, at: datetime) -> tuple[Model, str] | None:
    """The latest model of that name that was saved for `at` or earlier, and words about it."""
    files = fnmatch.filter(store.names(FOLDER), f"{FOLDER}/{name}.????????T??????Z.json")
    if not (file := max((file for file in files if file <= _model_file(name, at)), default=None)):
        return None
    model = load_model(store.root / file, store.load(file))
    if isinstance(model, GrowthModel) and model.context is None:
        return model, f"{name}, from the shipped prior alone"
    until = datetime.fromisoformat(file.split(".")[-2])
    return model, f"{name}, trained on what was known by {until:%Y-%m-%d %H:%M} UTC"


def _model_file(name: str, until: datetime) -> str:
    return f"{FOLDER}/{name}.{until:%Y%m%dT%H%M%SZ}.json"


def _model(tape: Tape, name: str, curves: pl.DataFrame, at: datetime) -> tuple[Model, str]:
    if is_model_file(name):
        return load_model(Path(name)), f"the one in {name}"
    fresh = new_model(name)
    if saved := saved_model(tape.store, name, at):
        return saved
    past = finished(curves, _on_the_hour(at)).tail(MOST_CURVES)
    if past.height < LEAST_ERRORS and name in WITH_PRIOR:
        return fresh, f"{name}, from the shipped prior alone"
    content = past.select(*DESCRIPTION, *HOUR_COLUMNS, "mentions").serialize()
    return _refit(name, content), f"{name}, reconstructed from {past.height:,} recent articles"


@lru_cache(maxsize=4)
def _refit(name: str, curves: bytes) -> Model:
    """Keyed by the curves themselves, so that a dashboard refits only when they change."""
    return new_model(name).fit(pl.DataFrame.deserialize(BytesIO(curves)))


def _on_the_hour(at: datetime) -> datetime:
    return at.replace(minute=0, second=0, microsecond=0)
