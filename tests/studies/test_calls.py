from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crowdtape.importers.importing import import_file
from crowdtape.importers.request import ImportOptions
from crowdtape.records import DAY
from crowdtape.store.store import Store
from crowdtape.strategy.accounting import Costs
from crowdtape.studies import calls
from crowdtape.studies.tape import Tape
from tests.calls.markets import FIRST, chatter, closes

PRICES = closes(260)
POSTS = chatter(PRICES, foresight=0.8)
MADE = ["p_buy", "p_hold", "p_sell"]


@pytest.fixture(scope="module")
def filled(tmp_path_factory, add_rows):
    def fill(prices, posts):
        store = Store(tmp_path_factory.mktemp("store"))
        add_rows(store, prices, coin="BTC")
        add_rows(store, posts, kind="posts")
        return Tape(store)

    return fill


@pytest.fixture(scope="module")
def tape(filled):
    return filled(PRICES, POSTS)


@pytest.fixture(scope="module")
def whole(tape):
    return calls.backtest(tape, costs=Costs(20, 0))


@settings(max_examples=5)
@given(cut=st.integers(110, 250), seed=st.integers(1, 99))
def test_later_rows_change_no_earlier_call(filled, whole, cut, seed):
    moment, other = FIRST + cut * DAY, closes(260, seed)
    later = chatter(other, foresight=0.5, a_day=9, seed=seed).filter(
        pl.col("published_at") >= moment
    )
    posts = [
        POSTS.filter(pl.col("published_at") < moment),
        later.with_columns(id="x" + pl.col("id")),
    ]
    changed = calls.backtest(filled(pl.concat([PRICES[:cut], other[cut:]]), pl.concat(posts))).table
    early = (whole.table["day"] <= moment.date()).to_numpy()
    ours, theirs = whole.table[MADE].to_numpy(), changed[MADE].to_numpy()
    assert theirs[early] == pytest.approx(ours[early], rel=1e-9)
    assert not np.allclose(theirs[~early], ours[~early])


def test_the_days_asked_for_change_no_call_and_today_is_the_backtests(tape, whole):
    first, last = date(2020, 7, 3), date(2020, 8, 9)
    part = calls.backtest(tape, start=first, end=last).table
    expected = whole.table.filter(pl.col("day").is_between(first, last))
    assert part[MADE].to_numpy() == pytest.approx(expected[MADE].to_numpy(), rel=1e-9)
    made = calls.today(tape.at(f"{last} 15:00"))
    assert (made.day, made.call, made.posts_read) == (last, part["call"][-1], 6)
    assert list(made.chances.values()) == pytest.approx(part[MADE].row(-1), rel=1e-9)
    assert made.without_posts == pytest.approx(calls.today(tape.at(last), model="prices").chances)
    assert made.record.table["day"][-1] == last - timedelta(1)


def test_returns_and_baselines_by_hand(whole):
    table, scores = whole.table, {row["model"]: row for row in whole.scores.to_dicts()}
    changes = PRICES["close"].pct_change().tail(table.height)
    assert table["change"].to_list() == pytest.approx(changes.to_list())
    entries = table.filter(pl.col("call") != "hold", pl.col("call").shift() == "hold")
    sides = entries["call"].replace_strict({"buy": 1, "sell": -1})
    assert set(sides) == {1, -1}
    assert entries["net_return"].to_numpy() == pytest.approx(sides * entries["change"] - 0.002)
    assert scores["default"]["return"] == pytest.approx((1 + table["net_return"]).product() - 1)
    assert scores["always hold"]["accuracy"] == pytest.approx((changes.abs() < 0.05).mean())
    assert (scores["always hold"]["return"], scores["frequencies"]["skill"]) == (0, 0)
    assert whole.verdict.outcome == "helped"


def test_a_gap_in_the_prices_is_never_a_hold(filled):
    result = calls.backtest(filled(pl.concat([PRICES[:150], PRICES[153:]]), POSTS))
    near = result.table.filter(pl.col("day").is_between(date(2020, 5, 29), date(2020, 6, 4)))
    assert near.select(pl.col("day").dt.day(), pl.col("move").is_null()).rows() == [
        (29, False),
        (30, True),
        (4, False),
    ]
    assert result.notes[0].startswith("4 of the days")


def test_accuracy_on_bitcoin(store, data):
    prices = data / "prices" / "coinmarketcap-2017-2021" / "btc.csv"
    import_file(store, prices, ImportOptions(coin="BTC"))
    tweets = data / "posts" / "tweets-btc-2017-2021.jsonl.zst"
    import_file(store, tweets, ImportOptions(coin="BTC", model="vader"))
    result = calls.backtest(Tape(store), start=date(2018, 10, 1), end=date(2021, 2, 27))
    assert result.table.height == 881
    assert result.table["posts"].median() > 100
    for model in result.scores[:2].to_dicts():  # The default, and prices alone.
        assert model["move_auc"] > 0.72
        assert model["skill"] > 0.10
    said, came = result.reliability.filter(pl.col("days") >= 50).select("said", "came")
    assert came.to_numpy() == pytest.approx(said.to_numpy(), abs=0.05)
    assert result.verdict.outcome != "helped"
