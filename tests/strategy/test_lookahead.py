import numpy as np
import pandas as pd
import polars as pl
import pytest
import talib

from benchmarks.strategy_simulation import simulated_market
from crowdtape.errors import InputError, NotEnoughDataError
from crowdtape.strategy.lookahead import check_lookahead

MOOD = pl.when(pl.int_range(pl.len()) != 333).then("series_mood")
TABLE = simulated_market(500).select("close", date="period_start", mood=MOOD)


def needs_history(frame):
    assert len(frame) > 30
    return frame.close.ewm(span=30).mean()


def in_place(frame):
    frame["close"] *= 2
    return frame


HONEST = {
    "rolling": lambda f: f.assign(
        z=(f.close - f.close.rolling(30).mean()) / f.close.rolling(30).std()
    ),
    "expanding": lambda f: f.close.expanding().rank(),
    "dropped rows": lambda f: f.assign(lag=f.close.shift(7)).dropna().reset_index(drop=True),
    "array": lambda f: talib.RSI(f.close.to_numpy()),
    "words": lambda f: {"side": np.where(f.mood > 0, "long", None), "up": f.close.diff() > 0},
    "forward fill": lambda f: f.mood.ffill(),
    "needs history": needs_history,
    "in place": in_place,
}
LEAKY = {
    "tomorrow": lambda f: f.close.shift(-1),
    "tomorrow, dropped": lambda f: f.close.shift(-1).dropna(),
    "centred": lambda f: f.close.rolling(5, center=True, min_periods=1).mean(),
    "whole-sample scale": lambda f: f.close / f.close.std() * 1e-12,
    "whole-sample clip": lambda f: f.close.clip(upper=f.close.quantile(0.99)),
    "one gap filled backward": lambda f: f.mood.bfill(),
    "warm-up filled backward": lambda f: f.close.rolling(4).mean().bfill(),
    "one rare event": lambda f: f.close.shift(-1) == TABLE["close"][207],
    "this month's high": lambda f: f.close.groupby(f.date.dt.strftime("%Y%m")).transform("max"),
}


@pytest.mark.parametrize("function", HONEST.values(), ids=HONEST)
def test_honest_features_pass(function):
    result = check_lookahead(function, TABLE, cuts=5)
    assert result.leaks.is_empty()
    assert result.sentence.startswith("No look-ahead was found")


@pytest.mark.parametrize("function", LEAKY.values(), ids=LEAKY)
def test_leaks_are_caught(function):
    assert check_lookahead(function, TABLE, cuts=5).leaks.height == 1


def test_only_the_leaking_feature_is_named_with_how_far_it_reaches():
    def features(frame):
        return frame.with_columns(past=pl.col("close").shift(3), ahead=pl.col("close").shift(-3))

    result = check_lookahead(features, TABLE, cuts=5, polars=True)
    [leak] = result.leaks.to_dicts()
    assert (leak["feature"], leak["rows"], leak["without"]) == ("ahead", 3, "nan")
    assert (leak["cut_after"] - leak["at"]).days == 2


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda f: np.random.default_rng().random(len(f)), "Seed its randomness"),
        (lambda f: f["nothing"], "KeyError"),
        (lambda f: None, "must return its features"),
        (lambda f: f[["date"]], "must return its features"),
        (lambda f: pd.Series([1, 2]), "2 rows for 500"),
        (lambda f: f.close.iloc[range(500)], "failed on"),
    ],
)
def test_a_function_that_cannot_be_checked_does_not_pass(function, message):
    with pytest.raises(InputError, match=message):
        check_lookahead(function, TABLE)


def test_too_few_rows():
    with pytest.raises(NotEnoughDataError, match="needs 50 rows"):
        check_lookahead(in_place, TABLE.head(10))
