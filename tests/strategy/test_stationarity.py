import numpy as np
import polars as pl
import pytest
from arch.unitroot import ADF
from hypothesis import given
from hypothesis import strategies as st
from statsmodels.stats.diagnostic import het_arch
from statsmodels.tsa.stattools import adfuller

from crowdtape.strategy.stationarity import choose_transform

NOISE = np.random.default_rng(0).normal(size=1000)
STORMS = np.where(np.arange(1000) % 400 < 200, 1, 10)


@pytest.mark.parametrize(
    ("values", "differenced", "rescaled"),
    [
        (NOISE, False, False),
        (NOISE.cumsum(), True, False),
        (NOISE * STORMS, False, True),
        ((NOISE * STORMS).cumsum(), True, True),
    ],
)
def test_each_fault_gets_its_own_remedy(values, differenced, rescaled):
    transform = choose_transform(pl.Series(values))
    assert (transform.differenced, transform.rescaled) == (differenced, rescaled)
    assert transform.unit_root_p == pytest.approx(ADF(values, lags=7).pvalue, abs=0.01)
    after = pl.DataFrame({"": values}).select(transform.values).to_numpy()
    assert after[300:400].std() / after[500:600].std() == pytest.approx(1, abs=0.3)


@given(st.lists(st.integers(0, 79), min_size=1, max_size=3), st.sampled_from([1e-9, 1, 1e12]))
def test_nearly_constant_features_stay_finite(rows, size):
    values = pl.Series(np.zeros(80)).scatter(rows, size)
    after = values.to_frame().select(choose_transform(values).values).to_series()
    assert after.drop_nulls().cast(pl.Float32).is_finite().all()


@pytest.mark.parametrize("days", [60, 1000])
@pytest.mark.parametrize(
    "values", [NOISE, NOISE.cumsum(), NOISE * STORMS + 1e6, 1.0 * (NOISE > 0), np.exp(3 * NOISE)]
)
def test_p_values_are_those_of_statsmodels(values, days):
    unit_root = adfuller(values[:days], 7, autolag=None, store=True, result_object=True)
    arch = het_arch(unit_root.resstore.resols.resid, nlags=7, result_object=True)
    ours = choose_transform(pl.Series(values[:days]))
    assert ours.unit_root_p == pytest.approx(unit_root.pvalue, rel=1e-5, abs=0)
    assert ours.heteroskedasticity_p == pytest.approx(arch.lmpval, rel=1e-5, abs=0)
