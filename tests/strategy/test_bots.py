from datetime import date

import pandas as pd
import pytest

from benchmarks.strategy_simulation import simulated_market
from crowdtape.cli.output import write_table
from crowdtape.errors import InputError
from crowdtape.strategy.bots import decide, for_candles
from crowdtape.strategy.comparison import Rules, compare

DAILY, MOOD = simulated_market(280, effect=0.5), ["series_mood"]
RULES = Rules(seeds=2, placebos=0, short=True)
TIMEFRAMES = {"5m": "5min", "1h": "1h", "4h": "4h", "1d": "24h"}


@pytest.fixture(scope="module")
def decisions():
    return decide(DAILY, MOOD, rules=RULES)


@pytest.fixture(scope="module")
def held():
    table = compare(DAILY, MOOD, rules=RULES).table
    return dict(table.select("day", "position").rows())


def read_back(rows, folder):
    write_table(rows, folder / "signals.csv")
    return pd.read_csv(folder / "signals.csv", parse_dates=["date", "known_at"])


def candles(span):
    return pd.DataFrame({"date": pd.date_range("2020-07-01", "2020-10-01", freq=span, tz="UTC")})


def test_decisions_are_the_backtests_and_one_more_for_tomorrow(decisions, held):
    assert decisions["position"].to_list()[:-1] == list(held.values())
    assert decisions["known_at"].dt.date().to_list() == [*held, date(2020, 10, 7)]
    assert decisions["series_mood"].equals(DAILY["series_mood"][179:])


def test_what_was_exported_live_is_what_the_backtest_later_holds(decisions):
    assert decide(DAILY[:270], MOOD, rules=RULES).equals(decisions[:91])
    assert decide(DAILY, MOOD, end=date(2020, 7, 8), rules=RULES).equals(decisions[:10])


@pytest.mark.parametrize(("timeframe", "span"), TIMEFRAMES.items())
def test_freqtrades_join_holds_the_backtests_positions(decisions, held, timeframe, span, tmp_path):
    signals = read_back(for_candles(decisions, timeframe), tmp_path)
    joined = candles(span).merge(signals, on="date", how="left", validate="1:1")
    acted_at = joined["date"] + pd.Timedelta(span)
    assert (joined["known_at"] <= acted_at).all()
    assert joined["position"].tolist() == [held[day] for day in acted_at.dt.date]


@pytest.mark.parametrize("span", TIMEFRAMES.values())
def test_without_a_timeframe_no_join_reads_early(decisions, span, tmp_path):
    signals = read_back(for_candles(decisions), tmp_path)
    filled = candles(span).merge(signals, on="date", how="left").ffill()
    for joined in (filled, pd.merge_asof(candles(span), signals, on="date")):
        assert (joined["known_at"] == joined["date"].dt.floor("D")).all()


@pytest.mark.parametrize("timeframe", ["7h", "2d", "1s", "soon"])
def test_timeframes_that_do_not_divide_a_day(decisions, timeframe):
    with pytest.raises(InputError, match=timeframe):
        for_candles(decisions, timeframe)
