"""Tests that decide, from training days alone, how a feature is transformed."""

import sys
import warnings
from dataclasses import dataclass

import polars as pl
from statsmodels.stats.diagnostic import het_arch
from statsmodels.tsa.stattools import adfuller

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

    def apply(self, values: pl.Series) -> pl.Series:
        """Difference, then divide by the trailing spread, each only where called for."""
        values = values.diff() if self.differenced else values
        if not self.rescaled:
            return values
        centred = values - self.centre
        spread = centred.abs().rolling_mean(SCALE_DAYS, min_samples=5)
        return centred / spread.clip(lower_bound=sys.float_info.min)


def choose_transform(training: pl.Series) -> Transform:
    """Test a feature's `training` values, which must not all be the same."""
    values = training.drop_nulls().to_numpy()
    unit_root_p, heteroskedasticity_p = _p_values(values)
    differenced = unit_root_p > LEVEL
    centre = 0.0 if differenced else float(values.mean())
    rescaled = heteroskedasticity_p < LEVEL
    return Transform(
        training.name, unit_root_p, heteroskedasticity_p, differenced, rescaled, centre
    )


def _p_values(values: Floats) -> tuple[float, float]:
    standard = (values - values.mean()) / values.std()
    with warnings.catch_warnings(action="ignore"):  # A nearly constant feature fits perfectly.
        unit_root = adfuller(standard, LAGS, autolag=None, store=True, result_object=True)
        arch = het_arch(unit_root.resstore.resols.resid, nlags=LAGS, result_object=True)
    return float(unit_root.pvalue), float(arch.lmpval)
