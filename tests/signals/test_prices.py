from datetime import UTC, datetime, timedelta
from math import log

import numpy as np
import pandas as pd
import polars as pl
import pytest

from crowdtape.errors import InputError
from crowdtape.signals.prices import interval_name, length, price_signals, repair

START = datetime(2022, 1, 1, tzinfo=UTC)


def candles(closes, *, hours=12, **columns):
    """Flat candles, of which those with no close are missing."""
    span = timedelta(hours=hours)
    rows = pl.DataFrame({"close": closes}, {"close": pl.Float64}).with_columns(
        opened_at=pl.Series([START + span * n for n in range(len(closes))]),
        **dict.fromkeys(("open", "high", "low"), pl.col("close")),
        volume=2.0,
    )
    rows = rows.with_columns(pl.Series(name, v, pl.Float64) for name, v in columns.items())
    return rows.with_columns(known_at=pl.col("opened_at") + span).drop_nulls("close")


def test_a_day_by_hand():
    first, second = price_signals(candles([100, 100, 110, 99])).to_dicts()
    assert first["log_return"] is None
    assert first["realized_variance"] is None
    assert second == {
        "period_start": START + timedelta(1),
        "known_at": START + timedelta(2),
        **{"open": 110, "high": 110, "low": 99, "close": 99, "volume": 4},
        "log_return": pytest.approx(log(0.99)),
        "realized_variance": pytest.approx(log(1.1) ** 2 + log(0.9) ** 2),
        "bad_print": False,
    }


def test_a_missing_day_never_becomes_a_one_day_return():
    days = price_signals(candles([100, 101, None, 150, 151], hours=24))
    assert days["close"].to_list() == [100, 101, None, 150, 151]
    for name in ("log_return", "realized_variance"):
        assert days[name].is_null().to_list() == [True, False, True, True, False]


def test_a_day_with_a_gap_keeps_its_return_but_has_no_variance():
    day = price_signals(candles([100, 100, None, 120])).row(1, named=True)
    assert day["log_return"] == pytest.approx(log(1.2))
    assert (day["realized_variance"], day["volume"], day["high"]) == (None, None, None)


def test_an_unfinished_day_has_no_close():
    assert price_signals(candles([100, 100, 105]))["close"].to_list() == [100, None]


def test_daily_candles_say_nothing_of_hours():
    assert price_signals(candles([100, 110], hours=24), "1h")["close"].count() == 0


def test_bad_prints_are_flagged_and_pulled_in():
    fixed = repair(candles([1000] * 4, low=[990, 0.06, 1001, 500], high=[1010] * 4))
    assert fixed["bad_print"].to_list() == [False, True, True, False]
    assert fixed["low"].to_list() == [990, 1000, 1000, 500]


def test_closes_alone_open_at_the_last_close():
    fixed = repair(candles([100, 90], open=[None] * 2, high=[None] * 2, low=[None] * 2))
    assert fixed.select("open", "high", "low", "bad_print").row(1) == (100, 100, 90, False)


def test_real_hours_agree_with_pandas(data):
    raw = pd.read_csv(data / "prices/btc-usd-1h-2019-2023.csv.gz")
    close = raw.set_index(pd.to_datetime(raw["time"], unit="s"))["close"]
    expected = (np.log(close).diff() ** 2).resample("1D").sum()
    opened = pl.from_epoch("time").dt.replace_time_zone("UTC")
    rows = pl.from_pandas(raw).with_columns(
        opened_at=opened, known_at=opened + timedelta(hours=1), volume="volumefrom"
    )
    ours = price_signals(rows)["realized_variance"]
    np.testing.assert_allclose(ours[1:], expected.iloc[1:], rtol=1e-9)


@pytest.mark.parametrize("name", ["1m", "90m", "2h", "1d", "7d"])
def test_interval_names_go_both_ways(name):
    assert interval_name(length(name)) == name


def test_a_bad_interval_is_named():
    with pytest.raises(InputError, match="'hourly' is not an interval"):
        length("hourly")
