import numpy as np
import polars as pl
import pytest

from crowdtape.volatility.features import price_features
from crowdtape.volatility.models import MODELS


def test_a_quiet_weekday_is_learned_as_a_habit_and_not_taken_for_calm(candles, history):
    saturdays = np.arange(700) % 7 == 3
    past = history(candles(700, per_day=24, shocks=np.log(0.5) * saturdays))
    late = price_features(past).tail(350)
    habit = pl.col("weekday_habit")
    gap = late.select(habit.filter("saturday").mean() - habit.filter("friday").mean()).item()
    assert gap == pytest.approx(0.68 * np.log(0.25), rel=0.15)  # It is trusted by about two thirds.
    latest = pl.col("range_3h")
    dip = late.select(latest.filter("sunday").mean() - latest.filter("friday").mean()).item()
    assert abs(dip) < 0.35 * np.log(4)


def test_edge_is_one_at_a_new_high_and_zero_midway(candles, history):
    prices = candles(3).with_columns(
        open=100.0, low=90.0, high=pl.Series([110.0, 110, 120]), close=pl.Series([100.0, 100, 120])
    )
    assert price_features(history(prices))["edge_10d"].to_list() == [0, 0, 1]


def test_a_model_made_ready_for_some_prices_still_reads_others(candles, history):
    one, other = history(candles(60)), history(candles(60, seed=1))
    ready = MODELS["default"].on(one)
    assert ready.features(other).equals(MODELS["default"].features(other))
    assert not ready.features(other).equals(ready.features(one))
