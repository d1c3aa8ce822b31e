import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from arch import arch_model

from crowdtape.volatility.models import MODELS
from crowdtape.volatility.walk import walk


@pytest.fixture(scope="module")
def past(candles, history):
    return history(candles(612, per_day=6))  # GARCH is refitted on the last day.


def last(name, past, horizon=1):
    return walk(MODELS[name], past, horizon=horizon, start=past.days[-1]).row(0, named=True)


def test_the_mean_and_ewma_match_pandas(past):
    daily = past.daily.to_pandas()
    variance = daily["realized_variance"]
    assert last("mean", past, 7)["variance"] == pytest.approx(7 * variance.tail(30).mean())
    assert last("mean", past)["abs_return"] == pytest.approx(daily["log_return"].abs()[-30:].mean())
    assert last("ewma", past)["variance"] == pytest.approx(variance.ewm(alpha=0.06).mean().iloc[-1])


@pytest.mark.parametrize("name", ["har", "log-har"])
def test_har_matches_statsmodels(name, past):
    variance = past.daily["realized_variance"].to_pandas()
    means = pd.concat([variance.rolling(days, 1).mean() for days in (1, 7, 30)], axis=1)
    change = np.log if name == "log-har" else np.asarray
    inputs = sm.add_constant(np.asarray(change(means))[7:])
    fit = sm.OLS(np.asarray(change(variance))[8:], inputs[:-1]).fit()
    expected = fit.predict(inputs[-1])[0]
    expected = np.exp(expected + fit.resid.var() / 2) if name == "log-har" else expected
    assert last(name, past)["variance"] == pytest.approx(expected)


@pytest.mark.parametrize("horizon", [1, 29])
def test_garch_matches_archs_own_forecast(horizon, past):
    returns = 100 * past.daily["log_return"].to_numpy()[7:]
    model = arch_model(returns, mean="zero", dist="t")
    fit = model.fit(disp="off", last_obs=len(returns) - horizon)
    expected = fit.forecast(horizon=horizon).variance.iloc[-1].sum() / 100**2
    assert last("garch", past, horizon)["variance"] == pytest.approx(expected, rel=0.01)
