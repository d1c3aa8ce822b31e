"""The shape of a volatility model. Subclass `Model` to backtest one of your own."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from types import MappingProxyType
from typing import Literal, Protocol

import numpy as np
import polars as pl
from numpy.typing import NDArray

from crowdtape.evaluation.significance import Floats
from crowdtape.volatility.history import History

Prediction = tuple[Floats, Floats]
"""The variance and the expected absolute value of the log return over the horizon."""


@dataclass(frozen=True)
class Sample:
    """Days to learn from, oldest first: features, NaN where missing, and what then happened."""

    names: Sequence[str]
    features: Floats
    variance: Floats
    abs_return: Floats
    horizon: int

    def last(self, days: int) -> "Sample":
        return self.take(slice(-days, None))

    def take(self, rows: slice | NDArray[np.bool_] | NDArray[np.intp]) -> "Sample":
        outcomes = self.variance[rows], self.abs_return[rows]
        return Sample(self.names, self.features[rows], *outcomes, self.horizon)


class Fitted(Protocol):
    def predict(self, features: Floats) -> Prediction:
        """Forecast each row of `features` from that row alone."""


class Model(Protocol):
    name: str
    least_days: int = 30
    """The fewest days that it can learn from."""
    refit_days: int = 1
    reads_text: bool = False
    scorers: Mapping[str, str] = MappingProxyType({})
    """The scorer that it wants for `news` or `social`, if not the store's."""
    aims_at: Literal["variance", "abs_return"] = "variance"
    """The forecast by whose errors the worth of text is judged."""
    has_trees: bool = False
    """Such a model depends on its seed, and is slow enough to be fitted on every core."""

    def on(self, history: History) -> "Model":
        """The same model, ready to be walked many times over these prices with any text."""
        return self

    def features(self, history: History) -> pl.DataFrame:
        """A row for each of `history.daily`, holding only what was known by that day's end."""

    def fit(self, sample: Sample, *, seed: int) -> Fitted: ...
