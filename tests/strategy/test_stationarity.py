import numpy as np
import polars as pl
import pytest
from arch.unitroot import ADF
from hypothesis import given
from hypothesis import strategies as st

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
    after = transform.apply(pl.Series(values)).to_numpy()
    assert after[300:400].std() / after[500:600].std() == pytest.approx(1, abs=0.3)


@given(st.lists(st.integers(0, 79), min_size=1, max_size=3), st.sampled_from([1e-9, 1, 1e12]))
def test_nearly_constant_features_stay_finite(rows, size):
    values = pl.Series(np.zeros(80)).scatter(rows, size)
    assert choose_transform(values).apply(values).drop_nulls().cast(pl.Float32).is_finite().all()
