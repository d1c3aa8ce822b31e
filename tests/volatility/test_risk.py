from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
from scipy import stats

from crowdtape.volatility.risk import coverage, with_risk
from crowdtape.volatility.scores import league, score


def forecasts(returns, variance=0.0004):
    days = [date(2020, 1, 1) + timedelta(number) for number in range(len(returns))]
    return pl.DataFrame({"day": days, "log_return": returns}).with_columns(
        variance=variance, abs_return=0.01, realized_variance=pl.col("log_return") ** 2
    )


def test_without_a_record_the_tails_are_students():
    row = with_risk(forecasts([0.5]), horizon=1, calibrate=True).row(0, named=True)
    law = stats.t(4, scale=0.02 / np.sqrt(2))
    assert row["volatility"] == pytest.approx(0.02 * np.sqrt(365))
    assert (row["lo95"], row["hi95"]) == pytest.approx(law.interval(0.95))
    assert row["value_at_risk99"] == pytest.approx(1 - np.exp(law.ppf(0.01)))
    assert row["volatility_lo80"] is None


def test_the_record_mends_a_variance_that_is_too_small():
    table = forecasts(np.random.default_rng(0).normal(0, 0.04, 4000))
    mended, raw = (
        coverage(with_risk(table, horizon=1, calibrate=calibrate).tail(3000), horizon=1)
        for calibrate in (True, False)
    )
    assert mended["held"].to_list() == pytest.approx(mended["stated"].to_list(), abs=0.025)
    assert (raw["p_value"] < 1e-6).all()


def test_a_weeks_outcome_moves_no_bound_until_it_is_known():
    calm = [0.01] * 100
    spoiled = [*calm[:80], *[9.0] * 20]
    left, right = (with_risk(forecasts(x), horizon=7, calibrate=True) for x in (calm, spoiled))
    assert left["value_at_risk99"][:87].equals(right["value_at_risk99"][:87])
    assert left["value_at_risk99"][88] < right["value_at_risk99"][88]


def test_scores_by_hand():
    days, qlike, rmse, r2 = score(forecasts([0.02, -0.04, None])).row(0)
    assert (days, qlike) == (2, pytest.approx((4 - np.log(4) - 1) / 2))
    assert rmse == pytest.approx(np.sqrt((0.01**2 + 0.03**2) / 2))
    assert r2 == pytest.approx(1 - 0.0005 / 0.0001)


def test_models_are_compared_on_the_days_they_share():
    returns = np.random.default_rng(0).normal(0, 0.02, 300)
    table = league({"right": forecasts(returns), "wrong": forecasts(returns, 0.004).tail(200)})
    assert table["days"].to_list() == [200, 200]
    assert table["qlike_p"].to_list() == [None, pytest.approx(0, abs=1e-4)]


@pytest.mark.parametrize("outside", [0, 3, 15, 16, 40, 300])
def test_coverage_has_scipys_binomial_test(outside):
    table = with_risk(
        forecasts([1.0] * outside + [0.0] * (300 - outside)), horizon=1, calibrate=False
    )
    found = coverage(table, horizon=1).filter(bound="95% interval of the return")
    theirs = stats.binomtest(300 - outside, 300, 0.95).pvalue
    assert found["p_value"].item() == pytest.approx(theirs, abs=1e-12)
