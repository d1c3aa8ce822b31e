from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from crowdtape.errors import NotEnoughDataError
from crowdtape.volatility.baselines import Linear
from crowdtape.volatility.forecasts import OUTCOMES, issue
from crowdtape.volatility.history import History
from crowdtape.volatility.models import MODELS
from crowdtape.volatility.protocol import Model
from crowdtape.volatility.trees import Forest
from crowdtape.volatility.walk import walk

QUICK = MODELS | {"forest": Forest(candidates=1, folds=2)}
DEFAULT = MODELS["default"]


def day(number):
    return date(2020, 1, 1) + timedelta(number)


def same(left, right):
    assert left.height
    assert_frame_equal(left.drop(OUTCOMES), right.drop(OUTCOMES), rel_tol=1e-9, abs_tol=0)


@pytest.mark.parametrize("name", QUICK)
@settings(max_examples=3)
@given(cut=st.integers(150, 170), horizon=st.sampled_from([1, 7]), per_day=st.sampled_from([1, 6]))
def test_later_data_and_the_start_change_no_row(
    name, cut, horizon, per_day, candles, history, news
):
    late_series = np.where(np.arange(cut + 3) < cut, np.nan, 1.0)
    prices = candles(cut + 3, per_day=per_day, seed=cut)
    whole = history(prices, **news(cut + 3), series_late=late_series)
    early = {column: values[:cut] for column, values in news(cut + 3).items()}
    then = history(prices.head(cut * per_day), **early)
    later = issue(QUICK[name], whole, horizon=horizon, start=day(cut - 2))
    same(issue(QUICK[name], then, horizon=horizon, start=day(cut)), later.filter(day=day(cut)))


def test_the_defaults_record_reaches_back_far_enough(candles, history):
    shocks = np.random.default_rng(1).normal(0, 0.25, 1401)
    long = history(candles(1400, per_day=4, shocks=shocks[:-1]), series_hint=shocks[1:])
    whole = issue(DEFAULT, long)
    assert whole["text_used"].any()
    same(issue(DEFAULT, long, start=day(1390)), whole.tail(11))


class Spy(Model):
    """Forecasts the number of the last row that it learned from."""

    name, least_days, refit_days = "spy", 5, 10

    def features(self, history):
        return history.daily.select(pl.int_range(pl.len()))

    def fit(self, sample, *, seed):
        return Linear(sample.features[-1, 0], np.zeros(1))


@pytest.mark.parametrize(("horizon", "first"), [(1, 13), (7, 19)])
def test_a_users_model_learns_only_from_settled_outcomes(horizon, first, candles, history):
    made = walk(Spy(), history(candles(40)), horizon=horizon)
    assert made["day"][0] == day(first)
    assert made["variance"].head(12).to_list() == [11] * 10 + [21] * 2


def test_outcomes_sum_the_days_from_the_day_forecast(candles, history):
    past = history(candles(40, per_day=4))
    row = past.outcomes(7).filter(day=day(20)).row(0, named=True)
    closes = past.candles["close"].log().to_numpy()[79:108]
    assert row["log_return"] == pytest.approx(closes[-1] - closes[0])
    assert row["realized_variance"] == pytest.approx((np.diff(closes) ** 2).sum())


@pytest.mark.parametrize("name", QUICK)
def test_a_missing_day_is_no_return_and_stops_no_model(name, candles, history):
    prices = candles(156).filter(pl.col("opened_at").dt.date() != day(152))
    made = issue(QUICK[name], history(prices), start=day(151))
    assert made["day"].to_list() == [day(n) for n in (151, 152, 154, 155, 156)]
    assert made["log_return"].is_null().to_list() == [False, True, False, False, True]
    assert made["variance"].is_between(1e-6, 0.1).all()


@pytest.mark.parametrize("name", QUICK)
def test_a_flat_price_gives_finite_forecasts(name, candles, history):
    prices = candles(130).with_columns(open=1.0, high=1.0, low=1.0, close=1.0, volume=0.0)
    made = issue(QUICK[name], history(prices), start=day(129))
    assert made["variance"].is_between(0, 1e-6).all()
    assert made["abs_return"].is_between(0, 1e-3).all()


@pytest.mark.parametrize(("column", "factor"), [("low", 1e-4), ("low", 0.4), ("close", 1e-4)])
def test_a_bad_print_does_not_blow_up_the_default(column, factor, candles, history):
    prices = candles(400, per_day=24)
    hit = pl.when(pl.int_range(pl.len()) == 300 * 24 + 5).then(factor).otherwise(1)
    clean, spoiled = (
        issue(DEFAULT, history(rows), start=day(301))["volatility"]
        for rows in (prices, prices.with_columns(pl.col(column) * hit))
    )
    assert (spoiled / clean).max() < 2
    assert (spoiled / clean).tail(70).max() < 1.15


@pytest.mark.parametrize(("name", "horizon", "needed"), [("default", 30, 67), ("garch", 1, 108)])
def test_too_little_history_says_how_much_is_needed(name, horizon, needed, candles, history):
    with pytest.raises(NotEnoughDataError, match=f"needs {needed} days .* 1 or more"):
        issue(MODELS[name], history(candles(needed - 1)), horizon=horizon)
    assert issue(MODELS[name], history(candles(needed)), horizon=horizon).height == 1


def test_closes_alone_are_enough(candles, history):
    blank = dict.fromkeys(("open", "high", "low", "volume"), pl.lit(None, pl.Float64))
    made = issue(DEFAULT, history(candles(400).with_columns(**blank)))
    assert 0.7 < (made["realized_variance"] / made["variance"]).mean() < 1.4


def test_text_is_used_only_while_it_helps(candles, history):
    shocks = np.random.default_rng(2).normal(0, 0.4, 1101)
    hint = np.r_[shocks[1:401], np.random.default_rng(3).normal(0, 0.4, 700)]
    past = history(candles(1100, per_day=12, shocks=shocks[:-1]), series_hint=hint)
    made, plain = issue(DEFAULT, past), issue(DEFAULT, past.reading([]))
    assert made.filter(pl.col("day").is_between(day(250), day(400)))["text_used"].all()
    assert not made["text_used"].head(60).any()
    assert not made["text_used"].tail(250).any()
    assert (made["variance"] != plain["variance"]).equals(made["text_used"])


def test_text_is_not_used_on_a_day_without_any(candles, history):
    shocks = np.random.default_rng(2).normal(0, 0.4, 401)
    past = history(candles(400, per_day=12, shocks=shocks[:-1]), series_hint=shocks[1:])
    silent = pl.when(pl.int_range(pl.len()) < 399).then("series_hint")
    made = issue(DEFAULT, History(past.daily.with_columns(silent), past.candles))
    assert made["text_used"].tail(2).to_list() == [True, False]
