"""The two plain forecasts that any model must beat."""

import numpy as np
import polars as pl

from crowdtape.news.curves import HORIZON
from crowdtape.popularity.conformal import PathModel, at_ages
from crowdtape.popularity.curves import HOURS, Floats, hourly

LEAST_CURVES = 20


class CountSoFar(PathModel):
    """No further mention will come."""

    def learn(self, curves: pl.DataFrame) -> None:
        """There is nothing to learn."""

    def paths(self, known: pl.DataFrame) -> Floats:
        return np.repeat(known["count"].to_numpy()[:, None], HORIZON, axis=1)


class SzaboHuberman(PathModel):
    """The count so far times the usual growth from this age (Szabo and Huberman 2010).

    `log_growth[a - 1, h - 1]` is the mean of log(count at hour h / count at hour a) over curves
    with a count above zero at hour a. Where under 20 curves tell, it stays as it was. An article
    in its first hour is taken to be an hour old.
    """

    def __init__(self, log_growth: Floats, margins: Floats) -> None:
        self.log_growth, self.prior_margins = log_growth, margins

    def learn(self, curves: pl.DataFrame) -> None:
        counts = hourly(curves)
        seen = counts > 0
        logs = np.log(np.where(seen, counts, 1))
        pairs = seen.T.astype(np.float64) @ seen
        total = seen.T @ logs - logs.T @ seen
        learned = np.where(pairs >= LEAST_CURVES, np.triu(total) / pairs.clip(1), self.log_growth)
        self.log_growth = learned

    def paths(self, known: pl.DataFrame) -> Floats:
        growth = at_ages(self.log_growth[:-1], known["age"].to_numpy(), grid=HOURS[:-1])
        return np.asarray(known["count"].to_numpy()[:, None] * np.exp(growth))
