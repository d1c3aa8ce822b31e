import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from benchmarks.strategy_simulation import simulated_market
from crowdtape.strategy.features import correlate, indicator_features, text_features

DAILY = simulated_market(200)
ROW = pl.int_range(pl.len())


def test_indicators_against_pandas():
    close, ours = DAILY["close"].to_pandas(), indicator_features(DAILY)[100:]
    expected = {
        "return_7": close.pct_change(7),
        "above_mean_50": close / close.rolling(50).mean() - 1,
        "bollinger": (close - close.rolling(20).mean()) / close.rolling(20).std(ddof=0),
    }
    for name, values in expected.items():
        assert ours[name].to_numpy() == pytest.approx(values[100:].to_numpy())


@settings(max_examples=20)
@given(cut=st.integers(2, 199))
def test_later_days_change_no_feature(cut):
    for features in (indicator_features, lambda daily: text_features(daily, ["series_mood"])):
        assert features(DAILY.head(cut)).equals(features(DAILY).head(cut))


def test_the_move_across_a_gap_reaches_no_indicator():
    def gapped(jump):
        scale = pl.when(ROW < 100).then(1.0).when(ROW > 100).then(jump)
        daily = DAILY.with_columns(pl.col("high", "low", "close") * scale)
        return indicator_features(daily.with_columns(log_return=pl.col("close").log().diff()))

    assert np.isnan(gapped(1.0)[100:102].to_numpy()).all()
    assert gapped(9.0)[102:].to_numpy() == pytest.approx(gapped(1.0)[102:].to_numpy())


def test_a_day_without_its_range_does_not_blank_the_days_after():
    daily = DAILY.with_columns(pl.when(ROW != 100).then(pl.col("high", "low", "volume")))
    assert np.isfinite(indicator_features(daily)[101:].to_numpy()).all()


def test_uncovered_days_are_not_zero():
    features = text_features(pl.DataFrame({"x": [2, None, 4] + [None] * 7}), ["x"])
    assert features["x"].to_list()[:3] == [2, None, 4]
    assert features["x (week)"].to_list() == [2, 2, 3, 3, 3, 3, 3, 4, 4, None]


def test_correlations_against_scipy():
    daily = DAILY.with_columns(echo=pl.col("log_return") + pl.col("series_mood") / 100, still=1)
    table = correlate(daily, ["echo", "still"], range(100, 200))
    expected = stats.spearmanr(daily["echo"][100:], daily["log_return"][100:]).statistic
    assert table.row(0) == ("return_1", "echo", pytest.approx(expected))
    assert "still" not in table["text"]
