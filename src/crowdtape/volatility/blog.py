"""The blog's target, the winsorised absolute log return, and its regression on sentiment."""

import math
from dataclasses import dataclass
from datetime import date
from types import MappingProxyType

import numpy as np
import polars as pl
from numpy.typing import NDArray

from crowdtape.errors import NotEnoughDataError
from crowdtape.evaluation.significance import Floats
from crowdtape.volatility.history import History, is_series, log_count, tone
from crowdtape.volatility.protocol import Model, Prediction, Sample

MOVE = pl.col("log_return").abs()
HAC_LAGS = 5
LEAST_DAYS = 30
PRICES = "prices"


@dataclass(frozen=True)
class Target:
    """What the training days say of absolute returns: where to clip them, and their variance."""

    low: float
    high: float
    quiet: float
    """The lower quartile. A smaller forecast says little of variance, and ruins its QLIKE."""
    horizon: int
    variance_ratio: float

    @classmethod
    def fit(cls, sample: Sample) -> "Target":
        low, high, quiet = np.quantile(sample.abs_return, [0.01, 0.99, 0.25])
        squared_move = sample.abs_return.clip(low, high).mean() ** 2
        variance = sample.variance.clip(max=np.quantile(sample.variance, 0.99)).mean()
        ratio = variance / squared_move if squared_move else 1
        return cls(low, high, quiet, sample.horizon, ratio)

    def winsorise(self, moves: Floats) -> Floats:
        return moves.clip(self.low, self.high)

    def winsorise_daily(self, moves: Floats) -> Floats:
        """For features, which are one day's move whatever the horizon."""
        root = math.sqrt(self.horizon)
        return moves.clip(self.low / root, self.high / root)

    def prediction(self, moves: Floats) -> Prediction:
        """The blog forecasts no variance, so it is scaled from the absolute return."""
        return self.variance_ratio * moves.clip(self.quiet) ** 2, moves


class Ols(Model):
    """For each source, tomorrow's move on its sentiment's two signs, its log count and today's.

    The forecast is the mean of the sources that have text that day, else today's move's alone.
    """

    name = "ols"
    least_days = LEAST_DAYS
    refit_days = 14
    reads_text = True
    aims_at = "abs_return"
    scorers = MappingProxyType({"news": "vader", "social": "vader"})

    def features(self, history: History) -> pl.DataFrame:
        terms = [MOVE.forward_fill().alias("volatility")]
        for source in history.sources:
            terms.append(tone(source).clip(0).alias(f"{source}:positive_sentiment"))
            terms.append((-tone(source)).clip(0).alias(f"{source}:negative_sentiment"))
            if not is_series(source):
                terms.append(log_count(source).alias(f"{source}:log_count"))
        return history.daily.select(terms)

    def fit(self, sample: Sample, *, seed: int) -> "Regressions":
        target = Target.fit(sample)
        designs = _designs(sample, target).items()
        fitted = {
            source: (design.columns, np.linalg.lstsq(design.inputs, design.moves)[0].astype(float))
            for source, design in designs
        }
        return Regressions(target, fitted)


@dataclass(frozen=True)
class Regressions:
    target: Target
    by_source: dict[str, tuple[NDArray[np.intp], Floats]]

    def predict(self, features: Floats) -> Prediction:
        inputs = _inputs(features, self.target)
        plain, *texted = (
            (inputs[:, columns] * slopes).sum(axis=1) for columns, slopes in self.by_source.values()
        )
        mean = np.ma.masked_invalid(np.reshape(texted, (-1, len(plain)))).mean(axis=0)
        return self.target.prediction(np.where(np.ma.getmaskarray(mean), plain, mean))


def coefficients(history: History, *, start: date = date.min) -> pl.DataFrame:
    """Each regression on the days since `start`, with Newey-West errors over five lags."""
    from statsmodels.regression.linear_model import OLS

    features, outcomes = Ols().features(history), history.outcomes(1)
    moves = outcomes["log_return"].abs().to_numpy()
    table = features.to_numpy()
    sample = Sample(features.columns, table, moves**2, moves, 1)
    wanted = history.daily["log_return"].is_not_null() & (history.days >= start)
    sample = sample.take(np.isfinite(moves) & wanted.to_numpy())
    if len(sample.features) < LEAST_DAYS:
        raise NotEnoughDataError(
            f"The regression needs {LEAST_DAYS} days with a return on both that day and the next, "
            f"and there are {len(sample.features)}. Import more candles."
        )
    terms = np.array(["constant", *(name.rpartition(":")[2] for name in features.columns)])
    tables = []
    for source, design in _designs(sample, Target.fit(sample)).items():
        fit = OLS(design.moves, design.inputs).fit(cov_type="HAC", cov_kwds={"maxlags": HAC_LAGS})
        columns = {"coefficient": fit.params, "std_error": fit.bse, "z": fit.tvalues}
        overall = {"p_value": fit.pvalues, "days": int(fit.nobs), "r2": fit.rsquared}
        named = {"source": source, "term": terms[design.columns]}
        tables.append(pl.DataFrame(named | columns | overall))
    return pl.concat(tables)


@dataclass(frozen=True)
class _Design:
    columns: NDArray[np.intp]
    inputs: Floats
    moves: Floats


def _designs(sample: Sample, target: Target) -> dict[str, _Design]:
    """Prices alone, then each source with enough days. A term that never varies is left out."""
    inputs, moves = _inputs(sample.features, target), target.winsorise(sample.abs_return)
    owners = np.array([PRICES, *(name.rpartition(":")[0] or PRICES for name in sample.names)])
    designs = {}
    for source in dict.fromkeys(owners.tolist()):
        columns = np.flatnonzero((owners == PRICES) | (owners == source))
        rows = np.isfinite(inputs[:, columns]).all(axis=1)
        if rows.sum() >= LEAST_DAYS:
            columns = columns[(np.ptp(inputs[rows][:, columns], axis=0) > 0) | (columns == 0)]
            designs[source] = _Design(columns, inputs[rows][:, columns], moves[rows])
    return designs


def _inputs(features: Floats, target: Target) -> Floats:
    today = target.winsorise_daily(features[:, 0])
    return np.column_stack([np.ones(len(features)), today, features[:, 1:]])
