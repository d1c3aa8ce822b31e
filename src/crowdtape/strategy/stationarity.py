"""Tests that decide, from training days alone, how a feature is transformed."""

import sys
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.lib.stride_tricks import sliding_window_view
from scipy.special import chdtrc
from statsmodels.tsa.adfvalues import mackinnonp

from crowdtape.evaluation.significance import Floats

LEVEL = 0.05
LAGS = 7
SCALE_DAYS = 60


@dataclass(frozen=True)
class Transform:
    """What one feature's training values called for."""

    feature: str
    unit_root_p: float
    """Augmented Dickey-Fuller. A high value fails to rule out a unit root."""
    heteroskedasticity_p: float
    """Engle's ARCH test on that regression's residuals. A low value means a changing variance."""
    differenced: bool
    rescaled: bool
    centre: float

    @property
    def values(self) -> pl.Expr:
        """The feature differenced, then divided by its trailing spread, each only if called for."""
        values = pl.col(self.feature).diff() if self.differenced else pl.col(self.feature)
        if not self.rescaled:
            return values
        centred = values - self.centre
        spread = centred.abs().rolling_mean(SCALE_DAYS, min_samples=5)
        return centred / spread.clip(lower_bound=sys.float_info.min)


def choose_transform(training: pl.Series) -> Transform:
    """Test a feature's `training` values, which must not all be the same."""
    values = training.to_numpy()
    values = values[~np.isnan(values)]
    unit_root_p, heteroskedasticity_p = _p_values(values)
    differenced = unit_root_p > LEVEL
    centre = 0.0 if differenced else float(values.mean())
    rescaled = heteroskedasticity_p < LEVEL
    return Transform(
        training.name, unit_root_p, heteroskedasticity_p, differenced, rescaled, centre
    )


def _p_values(values: Floats) -> tuple[float, float]:
    """As statsmodels' `adfuller` and `het_arch`, which are too slow to run thousands of times."""
    levels = (values - values.mean()) / values.std()
    changes = sliding_window_view(np.diff(levels), LAGS + 1)
    with np.errstate(all="ignore"):  # A nearly constant feature fits perfectly.
        misses, t = _regress(changes[:, -1], levels[LAGS:-1], changes[:, :-1])
        squares = sliding_window_view(misses**2, LAGS + 1)
        r2 = 1 - _regress(squares[:, -1], squares[:, :-1])[0].var() / squares[:, -1].var()
    return float(mackinnonp(t)), float(chdtrc(LAGS, len(squares) * r2))


def _regress(target: Floats, *columns: Floats) -> tuple[Floats, float]:
    """Least squares with a constant: the residuals, and the first column's t-statistic."""
    inputs = np.column_stack([*columns, np.ones(len(target))])
    inverse = np.linalg.pinv(inputs.T @ inputs, 1e-13, hermitian=True)
    slopes = inverse @ (target @ inputs)
    misses = target - inputs @ slopes
    variance = misses @ misses / (len(target) - len(slopes))
    return misses, slopes[0] / np.sqrt(variance * inverse[0, 0])
