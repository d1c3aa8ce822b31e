"""Our default: a ridge regression of log variance, which reads text only while that helps."""

from copy import copy
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from crowdtape.evaluation.significance import Floats
from crowdtape.signals.texts import TEXT_PREFIXES
from crowdtape.volatility.features import price_features, text_features
from crowdtape.volatility.history import History
from crowdtape.volatility.protocol import Model, Prediction, Sample
from crowdtape.volatility.scores import qlike

MEMORY_DAYS = 1800
HALF_LIFE_DAYS = 400
PRICE_PENALTY = 3
SHORT_HISTORY_PENALTY = 3000
"""Divided by the days learned from, and added to the penalty on prices."""
TEXT_PENALTY = 100
LEAST_TEXT_DAYS = 30
SLOW_SHARE = 0.2
"""The absolute return leans this far on the month's level: it follows variance only loosely."""
MOVE_PENALTY = 300
LARGEST_MOVE = 6  # Times the absolute return expected.
PRIOR_OUTCOMES = 30
PRIOR_VARIANCE_SCALE, PRIOR_MOVE_SCALE = 1.6, 0.85
LARGEST_LEAP = 4
"""The most by which a log variance counts as having exceeded its `level`."""
LARGEST_MISS = 15
"""A miss teaches as if it were at most this many times the ninth decile of misses."""

TRIAL_DAYS = 365
LEAST_TRIAL_DAYS = 60
LEAST_T = 2


class Default(Model):
    """Log variance from ranges at several speeds, the weekday, volume and nearness to a breakout.

    Walked by itself it always reads the text that it is given. `while_helping` is the switch.
    """

    name = "default"
    refit_days = 14
    reads_text = True
    _known: tuple[pl.DataFrame, pl.DataFrame] | None = None
    """Some candles, and their features."""

    def on(self, history: History) -> Self:
        ready = copy(self)
        ready._known = history.candles, self._of_prices(history)
        return ready

    def features(self, history: History) -> pl.DataFrame:
        return self._of_prices(history).hstack(history.daily.select(text_features(history)))

    def _of_prices(self, history: History) -> pl.DataFrame:
        if self._known and self._known[0] is history.candles:
            return self._known[1]
        return price_features(history)

    def fit(self, sample: Sample, *, seed: int) -> "Ridge":
        sample, horizon = sample.last(MEMORY_DAYS), sample.horizon
        weights = 0.5 ** (np.arange(len(sample.variance))[::-1] / HALF_LIFE_DAYS)
        is_text = np.array([name.startswith(TEXT_PREFIXES) for name in sample.names[2:]])
        scaler = Scaler.fit(sample.features[:, 2:], is_text)
        inputs = scaler.apply(sample.features[:, 2:])
        centre = weights @ inputs / weights.sum()
        centred = inputs - centre
        weighted = centred.T * weights
        regress = partial(_ridge, weighted, weighted @ centred)
        slopes = regress(*_variance_lesson(sample, is_text))
        level = sample.features[:, 0].mean()
        rough = Ridge(scaler, level, slopes, np.zeros_like(slopes), horizon, horizon**0.5)
        shape, size = rough.from_scaled(sample.features, inputs)
        outcomes = weights / horizon  # Those that overlap say less.
        misses, moves = _tamed(sample.variance / shape), _tamed(sample.abs_return / size)
        variance_scale = _shrunk_mean(misses, outcomes, PRIOR_VARIANCE_SCALE)
        move_scale = _shrunk_mean(moves, outcomes * size / size.mean(), PRIOR_MOVE_SCALE)
        penalty = np.full_like(slopes, MOVE_PENALTY * horizon)
        move_slopes = regress((moves / move_scale).clip(max=LARGEST_MOVE), penalty, 0)
        return replace(
            rough,
            move_slopes=move_slopes,
            variance_scale=horizon * variance_scale,
            move_scale=horizon**0.5 * move_scale * np.exp(-centre @ move_slopes),
        )


def _variance_lesson(sample: Sample, is_text: NDArray[np.bool_]) -> tuple[Floats, Floats, Floats]:
    """How far log variance lands from `level`, and each slope's penalty and expected value."""
    level, month = sample.features[:, 0], sample.features[:, 1]
    floor = np.exp(month) / 10  # Else the flattest days would rule the fit.
    target = (np.log(sample.variance / sample.horizon + floor) - level).clip(max=LARGEST_LEAP)
    price_penalty = PRICE_PENALTY + SHORT_HISTORY_PENALTY / len(target)
    penalty = np.where(is_text, TEXT_PENALTY, price_penalty) * sample.horizon
    prior = np.eye(len(is_text))[0] / sample.horizon  # The weekday's habit is expected to hold.
    return target, penalty, prior


def _ridge(
    weighted: Floats, products: Floats, target: Floats, penalty: Floats, prior: Floats | float
) -> Floats:
    slopes = np.linalg.solve(products + np.diag(penalty), weighted @ target + penalty * prior)
    return slopes.astype(np.float64)


def _tamed(misses: Floats) -> Floats:
    ninth_decile = np.interp(0.9 * (len(misses) - 1), np.arange(len(misses)), np.sort(misses))
    return misses.clip(max=LARGEST_MISS * ninth_decile)  # np.quantile is five times as slow.


def _shrunk_mean(values: Floats, weights: Floats, prior: float) -> float:
    return float((values @ weights + prior * PRIOR_OUTCOMES) / (weights.sum() + PRIOR_OUTCOMES))


@dataclass(frozen=True)
class Scaler:
    """Centres inputs, and puts text on one scale. A missing input then moves nothing."""

    means: Floats
    factors: Floats

    @classmethod
    def fit(cls, inputs: Floats, is_text: NDArray[np.bool_]) -> "Scaler":
        seen = np.isfinite(inputs)
        counts = seen.sum(axis=0).clip(1)
        means = np.where(seen, inputs, 0).sum(axis=0) / counts
        departures = np.where(seen[:, is_text], inputs[:, is_text] - means[is_text], 0)
        spreads = np.sqrt((departures**2).sum(axis=0) / counts[is_text])
        usable = (counts[is_text] >= LEAST_TEXT_DAYS) & (spreads > 1e-9 * abs(means[is_text]))
        factors = np.ones_like(means)
        factors[is_text] = np.divide(1, spreads, out=np.zeros_like(spreads), where=usable)
        return cls(means, factors)

    def apply(self, inputs: Floats) -> Floats:
        scaled = (inputs - self.means) * self.factors
        scaled[~np.isfinite(scaled)] = 0
        return scaled.clip(-4, 4, out=scaled)


@dataclass(frozen=True)
class Ridge:
    """The scales turn a forecast of the logarithm into one of the mean (Duan 1983)."""

    scaler: Scaler
    usual_level: float
    slopes: Floats
    move_slopes: Floats
    """What the inputs say of the absolute return beyond its variance."""
    variance_scale: float
    move_scale: float

    def predict(self, features: Floats) -> Prediction:
        return self.from_scaled(features, self.scaler.apply(features[:, 2:]))

    def from_scaled(self, features: Floats, inputs: Floats) -> Prediction:
        """Sums go row by row: a matrix product's last bits depend on how many rows it has."""
        logs = features[:, 0] + np.einsum("ij,j->i", inputs, self.slopes)
        month_on_that_weekday = features[:, 1] + inputs[:, 0] * self.slopes[0]
        slower = logs + SLOW_SHARE * (month_on_that_weekday - logs)
        beyond = np.einsum("ij,j->i", inputs, self.move_slopes)
        return self.variance_scale * np.exp(logs), self.move_scale * np.exp(slower / 2 + beyond)

    def shap(self, features: Floats) -> Floats:
        """Each feature's part in how far the log variance is from its usual one."""
        parts = self.scaler.apply(features[:, 2:]) * self.slopes
        return np.column_stack([features[:, 0] - self.usual_level, np.zeros(len(parts)), parts])


def while_helping(
    plain: pl.DataFrame, texted: pl.DataFrame, *, text_days: pl.Series, horizon: int
) -> pl.DataFrame:
    """Of two walks, take `texted` on the days when it had been beating `plain`: `text_used`.

    That takes text on the eve, as `text_days` have, and a t-statistic of 2 for the gain in QLIKE
    over those of the last year's such days whose outcomes were known.
    """
    changed = (texted["variance"] / plain["variance"] - 1).abs() > 1e-9
    tried = changed & plain["day"].is_in(text_days.implode())
    gains = plain.select(qlike()).to_series() - texted.select(qlike()).to_series()
    gain = pl.when(tried).then(gains).shift(horizon)
    count = gain.is_not_null().cast(pl.Int32).rolling_sum(TRIAL_DAYS, min_samples=1)
    mean = gain.rolling_mean(TRIAL_DAYS, min_samples=1)
    error = gain.rolling_std(TRIAL_DAYS, min_samples=2) * (horizon / count).sqrt()
    helping = (count >= max(LEAST_TRIAL_DAYS, 6 * horizon)) & (mean > LEAST_T * error)
    used = tried & pl.select(helping.fill_null(False)).to_series()
    chosen = (texted[name].zip_with(used, plain[name]) for name in ("variance", "abs_return"))
    return plain.with_columns(*chosen, text_used=used)
