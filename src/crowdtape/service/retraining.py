"""Retrains the popularity model, and keeps the new one only if it validates no worse.

The daily models need none of this: they refit as they walk forward, on a schedule of their own.
"""

import json
from dataclasses import asdict, dataclass
from datetime import datetime, timedelta
from functools import partial

import numpy as np
import polars as pl

from crowdtape.news.curves import LIFE, mention_curves
from crowdtape.news.stories import IS_NEW
from crowdtape.popularity.backtest import backtest, store_splits
from crowdtape.popularity.conformal import LEAST_ERRORS
from crowdtape.popularity.curves import finished
from crowdtape.popularity.forecast import LEVELS, Model
from crowdtape.popularity.models import DEFAULT_MODEL, new_model
from crowdtape.records import DAY
from crowdtape.store.reopening import reopening
from crowdtape.store.store import Store
from crowdtape.studies.articles import linked_articles
from crowdtape.studies.ledger import RETRAINING, last_retraining
from crowdtape.studies.recent import keep_model, saved_model
from crowdtape.studies.tape import Tape

HISTORY = 60 * DAY
HOURS = (1, 5)


@dataclass(frozen=True)
class Retraining:
    """A new model against the one in use, on the latest articles, from which it did not learn."""

    at: str
    trained_on: int
    validated_on: int
    loss: float
    old_loss: float
    replaced: bool


def retrain_if_due(store: Store, every: timedelta) -> Retraining | None:
    """Retrain unless that was done within `every`, or too few articles have run their day."""
    now = store.settled()
    tape, old = Tape(store, as_of=now), saved_model(store, DEFAULT_MODEL, now)
    if old is None:  # With the prior saved, no other model is used before it has won.
        keep_model(store, DEFAULT_MODEL, new_model())
    last = last_retraining(tape)
    if last and datetime.fromisoformat(last["at"]) > now - every:
        return None
    train, test = _split(reopening(partial(_curves, tape, now)))
    if min(train.height, test.height) < LEAST_ERRORS:
        return None
    new = new_model().fit(train)
    loss, old_loss = _loss(new, test), _loss(old[0] if old else new_model(), test)
    if replaced := loss <= old_loss:
        keep_model(store, DEFAULT_MODEL, new)
    result = Retraining(now.isoformat(), train.height, test.height, loss, old_loss, replaced)
    store.set(RETRAINING, json.dumps(asdict(result)))
    return result


def _curves(tape: Tape, now: datetime) -> pl.DataFrame:
    linked = linked_articles(tape, start=now - HISTORY, texts=False)
    curves = mention_curves(linked.articles, linked.mentions, linked.coverage)
    return finished(curves.filter(IS_NEW, pl.col("published_at") >= now - HISTORY), now)


def _split(curves: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The last day's curves validate, or as many more as it takes to judge by."""
    if curves.height < 2 * LEAST_ERRORS:
        return curves.clear(), curves.clear()
    published = curves["published_at"]
    start = min(published[-1] - LIFE, published[-LEAST_ERRORS])
    return next(store_splits(curves, start=start), (curves.clear(), curves.clear()))


def _loss(model: Model, test: pl.DataFrame) -> float:
    """The mean pinball loss of log1p(mentions), which judges the intervals with the forecast."""
    made = backtest([(test.clear(), test)], lambda: model, HOURS)  # Nothing to fit leaves it as is.
    misses = np.log1p(made.select("actual").to_numpy()) - np.log1p(made.select(*LEVELS).to_numpy())
    levels = np.array(list(LEVELS.values()))
    return float(np.maximum(levels * misses, (levels - 1) * misses).mean())
