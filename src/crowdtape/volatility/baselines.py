"""The usual forecasts from prices alone."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from crowdtape.evaluation.significance import Floats
from crowdtape.volatility.history import LEAST_VARIANCE, History
from crowdtape.volatility.protocol import Model, Prediction, Sample

VARIANCE = pl.col("realized_variance")
RISKMETRICS_DECAY = 0.94
GARCH_LAGS = 365


class Mean(Model):
    """The mean variance and absolute return of the last 30 days."""

    name = "mean"
    least_days = 1

    def features(self, history: History) -> pl.DataFrame:
        return history.daily.select(_mean(VARIANCE, 30), _mean(pl.col("log_return").abs(), 30))

    def fit(self, sample: Sample, *, seed: int) -> "Unchanged":
        return Unchanged(sample.horizon)


@dataclass(frozen=True)
class Unchanged:
    horizon: int

    def predict(self, features: Floats) -> Prediction:
        return features[:, 0] * self.horizon, features[:, 1] * np.sqrt(self.horizon)


class Ewma(Model):
    """RiskMetrics' exponentially weighted mean, of realized variance."""

    name = "ewma"
    least_days = 1

    def features(self, history: History) -> pl.DataFrame:
        return history.daily.select(VARIANCE.ewm_mean(alpha=1 - RISKMETRICS_DECAY).forward_fill())

    def fit(self, sample: Sample, *, seed: int) -> "Linear":
        return Linear(0, np.array([sample.horizon]))


class Har(Model):
    """Variance regressed on its means over 1, 7 and 30 days (Corsi 2009)."""

    name = "har"

    def features(self, history: History) -> pl.DataFrame:
        return history.daily.select(_mean(VARIANCE, days).alias(str(days)) for days in (1, 7, 30))

    def fit(self, sample: Sample, *, seed: int) -> "Linear":
        intercept, slopes = _least_squares(sample.features, sample.variance)
        return Linear(intercept, slopes, floor=np.quantile(sample.variance, 0.05))


class LogHar(Model):
    """HAR in logarithms, with half the residual variance added before exponentiating."""

    name = "log-har"

    def features(self, history: History) -> pl.DataFrame:
        floor = (pl.col("30") / 1000).clip(LEAST_VARIANCE)  # A flat day has no logarithm.
        return Har().features(history).select(pl.all().clip(floor).log())

    def fit(self, sample: Sample, *, seed: int) -> "LogLinear":
        logs = np.log(sample.variance.clip(np.exp(sample.features[:, -1]) / 1000))
        intercept, slopes = _least_squares(sample.features, logs)
        return LogLinear(intercept + np.var(logs - sample.features @ slopes) / 2, slopes)


class Garch(Model):
    """GARCH(1,1) on daily returns, with Student's t errors and a mean of zero."""

    name = "garch"
    least_days = 100
    refit_days = 28

    def features(self, history: History) -> pl.DataFrame:
        """The recursion unrolled: squared returns, latest first. The usual one fills a gap."""
        square = pl.col("log_return") ** 2
        usual = _mean(square, GARCH_LAGS)
        filled = history.daily.select(square=square.fill_null(usual), usual=usual)
        lags = (pl.col("square").shift(lag).alias(str(lag)) for lag in range(GARCH_LAGS))
        return filled.select(lag.fill_null(pl.col("usual")) for lag in lags)

    def fit(self, sample: Sample, *, seed: int) -> "Linear":
        from arch import arch_model

        squares = sample.features[:, 0].clip(LEAST_VARIANCE)
        unit = squares.mean()  # The optimiser wants numbers near one, and needs no signs.
        garch = arch_model(np.sqrt(squares / unit), mean="zero", dist="t", rescale=False)
        omega, alpha, beta, _ = garch.fit(disp="off", show_warning=False).params
        decay = beta ** np.arange(GARCH_LAGS)
        tomorrow = unit * (omega * decay.sum() + beta**GARCH_LAGS)
        carried = np.cumsum((alpha + beta) ** np.arange(sample.horizon))
        intercept = carried[-1] * tomorrow + unit * omega * carried[:-1].sum()
        return Linear(intercept, carried[-1] * alpha * decay)


@dataclass(frozen=True)
class Linear:
    intercept: float
    slopes: Floats
    floor: float = 0

    def predict(self, features: Floats) -> Prediction:
        variance = self.intercept + (features * self.slopes).sum(axis=1)
        return _as_if_normal(variance.clip(self.floor))


@dataclass(frozen=True)
class LogLinear:
    intercept: float
    slopes: Floats

    def predict(self, features: Floats) -> Prediction:
        return _as_if_normal(np.exp(self.intercept + (features * self.slopes).sum(axis=1)))


def _mean(values: pl.Expr, days: int) -> pl.Expr:
    return values.rolling_mean(days, min_samples=1).forward_fill()


def _least_squares(features: Floats, target: Floats) -> tuple[float, Floats]:
    means = features.mean(axis=0)
    slopes = np.linalg.lstsq(features - means, target - target.mean())[0].astype(np.float64)
    return float(target.mean() - means @ slopes), slopes


def _as_if_normal(variance: Floats) -> Prediction:
    return variance, np.sqrt(2 / np.pi * variance)
