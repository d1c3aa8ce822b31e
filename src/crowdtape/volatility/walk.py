"""Run a model through the walk-forward splitter, on a schedule that no choice of days can move."""

from collections.abc import Callable
from datetime import date

import numpy as np
import polars as pl
from threadpoolctl import ThreadpoolController

from crowdtape.cluster import spread
from crowdtape.errors import NotEnoughDataError
from crowdtape.evaluation.significance import Floats
from crowdtape.evaluation.walk_forward import Fold, walk_forward
from crowdtape.volatility.history import LEAST_VARIANCE, WARM_UP_DAYS, History
from crowdtape.volatility.protocol import Fitted, Model, Sample

THREAD_POOLS = ThreadpoolController()
"""The matrices are small, so BLAS threads only wait for each other, and long on a busy machine."""


def walk(
    model: Model,
    history: History,
    *,
    horizon: int = 1,
    start: date = date.min,
    end: date = date.max,
    seed: int = 0,
) -> pl.DataFrame:
    """Forecast the `horizon` days from each `day` from `start` to `end`, at that day's start.

    Returns:
        `day`, the forecast `variance` and `abs_return`, and beside them the outcomes
        `realized_variance` and `log_return`, null where they are not known.
    """
    features = model.features(history)
    made, values = apply(model, history, features, _predict, horizon, (start, end), seed)
    return made.select(
        "day",
        pl.Series("variance", values[:, 0]).clip(LEAST_VARIANCE),
        pl.Series("abs_return", values[:, 1]).clip(0),
        "realized_variance",
        "log_return",
    )


def apply(
    model: Model,
    history: History,
    features: pl.DataFrame,
    use: Callable[[Fitted, Floats], Floats],
    horizon: int,
    days: tuple[date, date],
    seed: int,
) -> tuple[pl.DataFrame, Floats]:
    """Fit `model` for each fold and `use` it on the fold's rows. Give their outcomes too."""
    outcomes = history.outcomes(horizon)
    table = np.ascontiguousarray(features.cast(pl.Float64).to_numpy())
    variance, moves = outcomes["realized_variance"], outcomes["log_return"].abs()
    sample = Sample(features.columns, table, variance.to_numpy(), moves.to_numpy(), horizon)

    def run(fold: Fold) -> Floats:
        return use(model.fit(sample.take(fold.train), seed=seed), table[fold.test])

    folds = _folds(model, outcomes, horizon, *days)
    with THREAD_POOLS.limit(limits=1, user_api="blas"):
        values = list(spread(run, folds, threads=pl.thread_pool_size() if model.has_trees else 1))
    return outcomes[np.concatenate([fold.test for fold in folds])], np.concatenate(values)


def first_day(model: Model, history: History, *, horizon: int = 1) -> date:
    """The first day that `model` has enough history to forecast."""
    day: date = history.days[_first_row(model, history.outcomes(horizon), horizon)]
    return day


def _predict(fitted: Fitted, features: Floats) -> Floats:
    return np.column_stack(fitted.predict(features))


def _folds(
    model: Model, outcomes: pl.DataFrame, horizon: int, start: date, end: date
) -> list[Fold]:
    """Refits count from the first day with enough history, wherever the days wanted begin."""
    rows = np.arange(outcomes.height)
    settled = np.where(_teaches(outcomes), rows + horizon, np.nan)
    wanted = (outcomes["ready"] & outcomes["day"].is_between(start, end)).to_numpy()
    first = _first_row(model, outcomes, horizon)
    folds = [
        Fold(fold.train, fold.test[wanted[fold.test]])
        for fold in walk_forward(rows, settled, first_test=first, step=model.refit_days)
        if wanted[fold.test].any()
    ]
    if not folds:
        raise NotEnoughDataError(
            f"No day from {start} to {min(end, outcomes['day'][-1])} can be forecast: that needs "
            f"{WARM_UP_DAYS} complete days of prices in the month before, one of them recent. "
            "Import candles for those days, or choose others."
        )
    return folds


def _first_row(model: Model, outcomes: pl.DataFrame, horizon: int) -> int:
    teaching = np.flatnonzero(_teaches(outcomes))
    if len(teaching) < model.least_days:
        needed = WARM_UP_DAYS + model.least_days + horizon
        raise NotEnoughDataError(
            f"The {model.name} model needs {needed} days of prices without gaps for a "
            f"{horizon}-day forecast, and {model.least_days - len(teaching)} or more are lacking. "
            "Import more candles, or choose a later day."
        )
    return int(teaching[model.least_days - 1]) + horizon


def _teaches(outcomes: pl.DataFrame) -> pl.Series:
    known = outcomes["realized_variance"].is_not_null() & outcomes["log_return"].is_not_null()
    return outcomes["ready"] & known
