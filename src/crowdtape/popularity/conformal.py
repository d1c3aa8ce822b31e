"""Intervals that are as wide as past errors say they must be (Romano, Patterson, Candès 2019)."""

from abc import ABC, abstractmethod
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import ArrayLike, NDArray

from crowdtape.news.curves import HORIZON
from crowdtape.popularity.curves import Floats, hourly, snapshot
from crowdtape.popularity.forecast import MIDDLE, QUANTILES, Forecast

AGES = np.array([0, 0.1, 0.25, 0.5, *range(1, HORIZON)])
"""The ages in hours at which models are trained and calibrated."""
LEAST_ERRORS = 39
"""With fewer, no error is extreme enough to mark the edge of a 95% interval."""
MOST_ERRORS = 2000
MARGINS_SHAPE = (len(AGES), len(QUANTILES), HORIZON)
SIDES = np.sign(QUANTILES - 0.5)


def margins(errors: NDArray[np.floating]) -> Floats:
    """How far to move each edge at each hour, so that it is crossed as seldom as it claims.

    `errors` are outcomes less forecasts, by article, level and hour; NaN where not observed.
    Hours with too few of them give NaN.
    """
    if len(errors) < LEAST_ERRORS:
        return np.full(MARGINS_SHAPE[1:], np.nan)
    ranked = np.sort(errors, axis=0)
    count = np.isfinite(ranked).sum(axis=0, dtype=np.int32)
    rank = np.ceil((count + 1) * np.maximum(QUANTILES, 1 - QUANTILES)[:, None] - 1e-9)
    rank = np.minimum(rank, count).astype(np.intp)
    index = np.where(SIDES[:, None] > 0, rank - 1, count - rank)
    margin = np.take_along_axis(ranked, index[None], axis=0)[0] * np.abs(SIDES)[:, None]
    return np.where(count >= LEAST_ERRORS, margin, np.nan)


def at_ages(table: Floats, ages: Floats, *, grid: ArrayLike = AGES) -> Floats:
    """Interpolate a table with a row for each age in `grid`, down to zero at 24 hours."""
    table = np.concatenate([table, np.zeros_like(table[:1])])
    place = np.interp(ages, np.append(grid, HORIZON), np.arange(len(table)))
    below, above = (table[edge(place).astype(np.intp)] for edge in (np.floor, np.ceil))
    return np.asarray(below + (above - below) * (place % 1).reshape(-1, *[1] * (table.ndim - 1)))


class PathModel(ABC):
    """A model that draws one path. Its intervals come from its errors on the training curves."""

    prior_margins: Floats = np.full(MARGINS_SHAPE, np.nan)
    """For the ages and hours at which the training curves have too few errors."""
    _past: pl.DataFrame | None = None

    @abstractmethod
    def learn(self, curves: pl.DataFrame) -> None:
        """Fit the path."""

    @abstractmethod
    def paths(self, known: pl.DataFrame) -> Floats:
        """Cumulative counts by article and hour. Hours already past may hold anything."""

    def fit(self, curves: pl.DataFrame) -> Self:
        self.learn(curves)
        self._past = curves.tail(MOST_ERRORS)
        return self

    def margins(self, ages: Floats = AGES) -> Floats:
        """A table for `at_ages`. Errors are measured only at the ages that `ages` lie between."""
        table = self.prior_margins.copy()
        if self._past is not None:
            place = np.interp(ages, AGES, np.arange(len(AGES)))
            for row in np.union1d(np.floor(place), np.ceil(place)).astype(np.intp):
                found = margins(self._errors(self._past, AGES[row]))
                table[row] = np.where(np.isnan(found), table[row], found)
        return table

    def predict(self, known: pl.DataFrame) -> Forecast:
        ages = known["age"].to_numpy()
        moves = at_ages(self.margins(ages), ages)
        path = self._above_count(known)
        paths = np.expm1(np.log1p(path)[:, None] + moves).round(6)
        paths[:, MIDDLE] = path
        forecast = Forecast.continuing(known, paths)
        forecast.paths[np.isnan(paths)] = np.nan
        return forecast

    def _above_count(self, known: pl.DataFrame) -> Floats:
        return np.asarray(np.fmax(self.paths(known), known["count"].to_numpy()[:, None]))

    def _errors(self, curves: pl.DataFrame, age: float) -> Floats:
        known = snapshot(curves, age, rng=np.random.default_rng(0))
        seen = known["count"].is_not_null()
        paths = self._above_count(known.filter(seen)) if seen.any() else np.empty((0, HORIZON))
        return np.asarray(np.log1p(hourly(curves.filter(seen))) - np.log1p(paths))[:, None]
