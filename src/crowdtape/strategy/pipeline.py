"""One road for every feature family: the same folds, tests, transforms, model and tuning.

Row `i` is the decision made when day `i` ends, about the return of day `i + 1`.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl

from crowdtape.cluster import spread
from crowdtape.evaluation.significance import Floats
from crowdtape.evaluation.walk_forward import Fold, walk_forward
from crowdtape.strategy.boosting import Model, TunedBoosting
from crowdtape.strategy.stationarity import Transform, choose_transform

HISTORY_DAYS = 180
REFIT_DAYS = 90
WINDOW_DAYS = 1460
LEAST_VALUES = 60
CLIPPED_SHARE = 0.01

Learner = Callable[[int], Model]
"""Makes an unfitted model, given the number of seeds wanted."""


@dataclass(frozen=True)
class Prepared:
    """A family's features as one fold sees them. Those too new or constant are left out."""

    train: Floats
    test: Floats
    transforms: tuple[Transform, ...]


Family = Sequence[Prepared]


class Pipeline:
    """Walks forward over the folds that hold the decisions in `rows`.

    Folds are counted from the first row of `daily`, so no forecast depends on `rows`.
    """

    def __init__(self, daily: pl.DataFrame, rows: range, learner: Learner = TunedBoosting) -> None:
        self.rows, self.learner = rows, learner
        self.outcomes = daily["log_return"].shift(-1).to_numpy()
        made = np.arange(daily.height)
        settled = np.where(np.isnan(self.outcomes), np.nan, made + 1)
        folds = walk_forward(
            made, settled, first_test=HISTORY_DAYS - 1, step=REFIT_DAYS, window=WINDOW_DAYS
        )
        wanted = (Fold(fold.train, np.intersect1d(fold.test, rows)) for fold in folds)
        self.folds = [fold for fold in wanted if len(fold.test)]

    def prepare(self, features: pl.DataFrame) -> Family:
        """Test and transform `features` afresh for each fold."""
        return list(spread(partial(_prepare, features), self.folds))

    def forecast(self, *families: Family, seeds: int) -> Floats:
        """Log returns forecast in `rows`, a row for each seed; NaN where a family is silent."""
        folds = zip(self.folds, *families, strict=True)
        parts = spread(
            lambda fold: self._forecast(seeds, *fold), folds, threads=pl.thread_pool_size()
        )
        return np.hstack(list(parts))

    def _forecast(self, seeds: int, fold: Fold, *families: Prepared) -> Floats:
        forecasts = np.full((seeds, len(fold.test)), np.nan)
        learnable = _present(families[0].train)
        heard = np.flatnonzero(np.all([_present(family.test) for family in families], axis=0))
        if len(heard):
            train = np.hstack([family.train for family in families])[learnable]
            test = np.hstack([family.test for family in families])[heard]
            model = self.learner(seeds).fit(train, _clip(self.outcomes[fold.train[learnable]]))
            forecasts[:, heard] = model.predict(test)
        return forecasts


def _prepare(features: pl.DataFrame, fold: Fold) -> Prepared:
    transforms = tuple(
        choose_transform(column)
        for column in features.select(pl.all().gather(fold.train))
        if column.count() >= LEAST_VALUES and column.min() != column.max()
    )
    days = int(fold.test[-1]) + 1
    values = features.head(days).select(transform.values for transform in transforms).to_numpy()
    values = values.reshape(days, len(transforms))  # With no columns, Polars has no rows.
    return Prepared(values[fold.train], values[fold.test], transforms)


def _present(features: Floats) -> np.ndarray:
    return np.asarray(np.isfinite(features).any(axis=1))


def _clip(returns: Floats) -> Floats:
    low, high = np.quantile(returns, [CLIPPED_SHARE, 1 - CLIPPED_SHARE])
    return returns.clip(low, high)
