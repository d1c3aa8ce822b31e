"""Intervals that are as wide as past errors say they must be (Romano, Patterson, Candès 2019)."""

from abc import ABC, abstractmethod
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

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


def margins(errors: Floats) -> Floats:
    """How far to move each edge at each hour, so that it is crossed as seldom as it claims.

    `errors` are outcomes less forecasts, by article, level and hour; NaN where not observed.
    Hours with too few of them give NaN.
    """
    beyond = np.sort(errors * SIDES[:, None], axis=0)
    count = np.isfinite(beyond).sum(axis=0)
    if len(errors) < LEAST_ERRORS:
        return np.full(count.shape, np.nan)
    rank = np.ceil((count + 1) * np.maximum(QUANTILES, 1 - QUANTILES)[:, None] - 1e-9)
    index = (np.minimum(rank, count) - 1).astype(np.intp)
    margin = np.take_along_axis(beyond, index[None], axis=0)[0] * SIDES[:, None]
    return np.where(count >= LEAST_ERRORS, margin, np.nan)


def at_ages(table: Floats, ages: Floats, *, grid: ArrayLike = AGES) -> Floats:
    """Interpolate a table with a row for each age in `grid`, down to zero at 24 hours."""
    table = np.concatenate([table, np.zeros_like(table[:1])])
    place = np.interp(ages, np.append(grid, HORIZON), np.arange(len(table)))
    below = np.minimum(place.astype(np.intp), len(table) - 2)
    part = (place - below).reshape(-1, *[1] * (table.ndim - 1))
    return np.asarray(table[below] + np.diff(table, axis=0)[below] * part)


class PathModel(ABC):
    """A model that draws one path. Its intervals come from its errors on the training curves."""

    margins: Floats = np.full(MARGINS_SHAPE, np.nan)

    @abstractmethod
    def learn(self, curves: pl.DataFrame) -> None:
        """Fit the path."""

    @abstractmethod
    def paths(self, known: pl.DataFrame) -> Floats:
        """Cumulative counts by article and hour. Hours already past may hold anything."""

    def fit(self, curves: pl.DataFrame) -> Self:
        self.learn(curves)
        rng = np.random.default_rng(0)
        found = np.array([self._margins(curves.tail(MOST_ERRORS), age, rng) for age in AGES])
        self.margins = np.where(np.isnan(found), self.margins, found)
        return self

    def predict(self, known: pl.DataFrame) -> Forecast:
        moves = at_ages(self.margins, known["age"].to_numpy())
        path = self._above_count(known)
        paths = np.expm1(np.log1p(path)[:, None] + moves).round(6)
        paths[:, MIDDLE] = path
        forecast = Forecast.continuing(known, paths)
        forecast.paths[np.isnan(paths)] = np.nan
        return forecast

    def _above_count(self, known: pl.DataFrame) -> Floats:
        return np.asarray(np.fmax(self.paths(known), known["count"].to_numpy()[:, None]))

    def _margins(self, curves: pl.DataFrame, age: float, rng: np.random.Generator) -> Floats:
        known = snapshot(curves, age, rng=rng)
        seen = known["count"].is_not_null()
        paths = self._above_count(known.filter(seen)) if seen.any() else np.empty((0, HORIZON))
        return margins((np.log1p(hourly(curves.filter(seen))) - np.log1p(paths))[:, None])
