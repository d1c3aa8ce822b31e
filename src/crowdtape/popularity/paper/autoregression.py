"""Linear extrapolation, and the linear and forest autoregressions (sections 4.2.1 to 4.2.3)."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.lib.stride_tricks import sliding_window_view

from crowdtape.errors import NotEnoughDataError
from crowdtape.news.curves import HORIZON
from crowdtape.popularity.conformal import PathModel
from crowdtape.popularity.curves import HOURS, Floats, from_zero, hourly
from crowdtape.popularity.forecast import MIDDLE, QUANTILES, Forecast
from crowdtape.popularity.paper.inputs import Flags, balanced, series


class Extrapolation(PathModel):
    """A least-squares line through the last `points` hourly counts, publication being a zero."""

    def __init__(self, points: int = 3) -> None:
        self.points = points

    def learn(self, curves: pl.DataFrame) -> None:
        """There is nothing to learn."""

    def paths(self, known: pl.DataFrame) -> Floats:
        counts, hours = from_zero(series(known)), np.arange(HORIZON + 1)
        back = np.floor(known["age"].to_numpy())[:, None] - hours
        used = (back >= 0) & (back < self.points) & np.isfinite(counts)
        x, y = (np.ma.array(np.broadcast_to(v, used.shape), mask=~used) for v in (hours, counts))
        x_mean, y_mean = x.mean(axis=1, keepdims=True), y.mean(axis=1, keepdims=True)
        slope = ((x - x_mean) * (y - y_mean)).sum(axis=1) / ((x - x_mean) ** 2).sum(axis=1)
        return np.asarray((y_mean + slope.filled(0)[:, None] * (HOURS - x_mean)).filled(0))


class Autoregression:
    """Predicts the next hour from the last `order`, the hour and the flags, and repeats."""

    def __init__(self, regressor: Any, order: int, seed: int) -> None:
        self.regressor, self.order, self.seed = regressor, order, seed
        self.flags = Flags()

    def learn(self, curves: pl.DataFrame) -> None:
        self.flags = Flags.of(curves)
        sample = balanced(curves, np.random.default_rng(self.seed))
        windows = sliding_window_view(hourly(sample), self.order + 1, axis=1)
        rows, first = np.nonzero(np.isfinite(windows).all(axis=2))
        if not len(rows):
            raise NotEnoughDataError(
                f"No training curve has {self.order + 1} hours in a row. Use the default model."
            )
        seen, flags = windows[rows, first], self.flags.features(sample)[rows]
        self.regressor.fit(np.column_stack([seen[:, :-1], first + self.order, flags]), seen[:, -1])

    def paths(self, known: pl.DataFrame) -> Floats:
        return self.roll(series(known), self.flags.features(known), self.regressor.predict)

    def roll(self, counts: Floats, flags: Floats, step: Callable[[Any], Floats]) -> Floats:
        """Fill the unknown hours in turn. Hours before publication count as zero."""
        counts = np.pad(counts, ((0, 0), (self.order, 0)))
        for hour in range(HORIZON):
            if len(rows := np.flatnonzero(np.isnan(counts[:, hour + self.order]))):
                lags = counts[rows, hour : hour + self.order]
                inputs = np.column_stack([lags, np.full(len(rows), hour), flags[rows]])
                counts[rows, hour + self.order] = step(inputs)
        return counts[:, self.order :]


class Linear(Autoregression, PathModel):
    """The linear autoregression."""

    def __init__(self, order: int = 3, *, seed: int = 0) -> None:
        from sklearn.linear_model import LinearRegression

        super().__init__(LinearRegression(), order, seed)


class Forest(Autoregression):
    """The forest autoregression. Its intervals are percentiles of the paths of single trees."""

    def __init__(self, trees: int = 500, *, order: int = 3, seed: int = 0) -> None:
        from sklearn.ensemble import RandomForestRegressor

        super().__init__(RandomForestRegressor(trees, random_state=seed), order, seed)

    def fit(self, curves: pl.DataFrame) -> Self:
        self.learn(curves)
        return self

    def predict(self, known: pl.DataFrame) -> Forecast:
        counts, flags = series(known), self.flags.features(known)
        trees = [self.roll(counts, flags, tree.predict) for tree in self.regressor.estimators_]
        paths = np.quantile(trees, QUANTILES, axis=0).swapaxes(0, 1)
        paths[:, MIDDLE] = self.paths(known)
        return Forecast.continuing(known, paths)
