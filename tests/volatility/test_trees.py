import numpy as np
import polars as pl
import pytest
from sklearn.ensemble import RandomForestRegressor
from xgboost import XGBRegressor

from benchmarks.bench_volatility import plain_loop
from crowdtape.errors import InputError
from crowdtape.volatility.models import MODELS
from crowdtape.volatility.protocol import Sample
from crowdtape.volatility.shap import importance, shap_values
from crowdtape.volatility.trees import FOREST_SPACE, Forest
from crowdtape.volatility.walk import walk


@pytest.fixture(scope="module")
def past(candles, history, news):
    return history(candles(120), **news(120))


@pytest.fixture(scope="module")
def step():
    """A sample in which the move doubles when the second lag is high."""
    rng = np.random.default_rng(0)
    features = rng.normal(0, 1, (300, 3))
    moves = 0.02 * (1 + (features[:, 1] > 0)) + rng.normal(0, 0.002, 300)
    return Sample([f"news_{lag}" for lag in (1, 3, 7)], features, moves**2, moves, 1)


@pytest.mark.parametrize("name", ["xgboost", "xgboost-log"])
def test_rolling_xgboost_gives_the_plain_loops_predictions(name, past):
    ours = walk(MODELS[name], past, start=past.days[-4])["abs_return"].to_list()
    plain = plain_loop(past, days=4, log_target=name.endswith("log"), n_jobs=1)
    assert ours == pytest.approx(plain, rel=1e-6)


def test_the_static_twin_is_one_fit_on_all_the_days(step):
    settings = {"max_depth": 3, "learning_rate": 0.05, "subsample": 0.8, "colsample_bytree": 0.8}
    moves = step.abs_return.clip(*np.quantile(step.abs_return, [0.01, 0.99]))
    blog = XGBRegressor(n_estimators=800, random_state=42, n_jobs=1, **settings)
    ours = MODELS["xgboost-static"].fit(step, seed=0).predict(step.features)[1]
    assert ours == pytest.approx(blog.fit(step.features, moves).predict(step.features))


def test_the_forest_agrees_with_scikit_learns(step):
    forest = Forest(candidates=3, folds=2)
    choice = forest.search(step.features, step.abs_return, horizon=1, seed=0)
    assert all(choice[name] in values for name, values in FOREST_SPACE.items())
    theirs = RandomForestRegressor(**choice, random_state=0).fit(step.features, step.abs_return)
    ours = forest.fit(step, seed=0).predict(step.features)[1]
    assert np.corrcoef(ours, theirs.predict(step.features))[0, 1] > 0.98
    assert np.sqrt(np.mean((ours - step.abs_return) ** 2)) < 0.6 * step.abs_return.std()


def test_the_search_prefers_the_candidate_that_can_learn(step, monkeypatch):
    space = {name: values[-1:] for name, values in FOREST_SPACE.items()}
    space |= {"n_estimators": [20], "min_samples_leaf": [200, 5, 150]}
    monkeypatch.setattr("crowdtape.volatility.trees.FOREST_SPACE", space)
    choice = Forest(candidates=3).search(step.features, step.abs_return, horizon=1, seed=0)
    assert choice["min_samples_leaf"] == 5


def test_lags_count_back_from_the_day_forecast(past):
    row = MODELS["forest"].features(past).row(-1, named=True)
    lags = [row[f"news_sentiment_lag{lag}"] for lag in (1, 3, 7)]
    assert lags == past.daily["news_sentiment"].gather([-1, -3, -7]).to_list()


@pytest.mark.parametrize(
    ("name", "forecast"),
    [("xgboost-static", pl.col("abs_return")), ("default", pl.col("variance").log())],
)
def test_shap_values_add_up_to_the_forecast(name, forecast, past):
    start = past.days[-10]  # These days share one fit, and so one base value.
    values = shap_values(MODELS[name], past, start=start)
    sums = values.group_by("day").agg(pl.col("shap").sum()).sort("day")["shap"]
    bases = walk(MODELS[name], past, start=start).select(forecast).to_series() - sums
    assert bases.std() < 1e-4 * sums.std()


def test_shap_finds_the_feature_that_matters(candles, history):
    shocks = np.random.default_rng(0).normal(0, 0.8, 153)
    past = history(candles(150, shocks=shocks[:150]), series_hint=shocks[3:])
    ranked = importance(shap_values(MODELS["xgboost-static"], past))
    assert ranked["feature"][0] == "series_hint_lag3"


def test_a_baseline_has_no_shap_values(past):
    with pytest.raises(InputError, match="har model has no SHAP"):
        shap_values(MODELS["har"], past)
