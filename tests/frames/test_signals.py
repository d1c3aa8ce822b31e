from datetime import UTC, date, datetime

import numpy as np
import polars as pl
import pytest

from crowdtape.frames.discovery import Recipe
from crowdtape.records import POSTS
from crowdtape.strategy.comparison import Rules
from crowdtape.studies import frames_fit, strategy, volatility
from crowdtape.studies.signals import daily_signals
from crowdtape.studies.tape import Tape


@pytest.fixture
def tape(store):
    return Tape(store)


def shares(tape):
    return daily_signals(tape, "BTC", frames=True).table.select("^frames_.*$")


def test_a_share_is_of_the_days_posts_and_unknown_on_thin_or_silent_days(
    tape, add_posts, add_prices
):
    add_prices([0] * 4)
    assert shares(tape)["frames_trading"].to_list() == [None] * 4
    posts = add_posts(1)
    add_posts(1, first=2, a_day=9)
    expected = (posts["subject"] == "political").mean()
    assert shares(tape)["frames_political"].to_list() == [expected, None, None, None]
    assert shares(tape).row(0, named=True)["frames_sentiment"] == 0


def test_later_posts_and_fits_change_no_earlier_signal(tape, add_posts, add_prices):
    add_prices([0] * 20)
    add_posts(6)
    frames_fit.fit(tape, Recipe(clusters=3), seeds=1)
    add_posts(6, first=6)
    then = shares(tape)[:12]
    assert then["frames_f1"].is_null().to_list() == [True] * 6 + [False] * 6

    add_posts(4, first=12, mix=lambda day: (0.1, 0.1, 0.8))
    late = {"id": ["late"], "text": ["Bitcoin ban"], "coins": [["BTC"]]}
    times = {"published_at": datetime(2021, 1, 8, tzinfo=UTC)}
    times |= {"known_at": datetime(2021, 1, 15, tzinfo=UTC)}
    tape.store.append(POSTS, pl.DataFrame(late | times))
    frames_fit.fit(tape, Recipe(clusters=5), seeds=1)
    frames_fit.add(tape, "Courts", examples=["a court of chancery", "chancery again"])
    add_posts(4, first=16)

    now = shares(tape)
    assert now[:12].select(then.columns).equals(then)
    assert shares(tape.at("2021-01-13")).select(then.columns).equals(then)
    for name in ("frames_f5", "frames_courts"):
        assert now[name].is_null().to_list() == [True] * 16 + [False] * 4


def test_a_described_frame_takes_nothing_from_the_others(tape, add_posts, add_prices):
    add_prices([0] * 2)
    posts, before = add_posts(2), shares(tape)
    frames_fit.add(tape, "Courts", words=["court"])
    assert shares(tape).drop("frames_courts").equals(before)
    assert shares(tape)["frames_courts"][1] == posts["text"][20:].str.contains("court").mean()


def test_strategy_and_volatility_learn_what_frames_foretell(tape, add_posts, add_prices):
    """The trading frame comes before a large rise, and the political one before a small fall."""
    random = np.random.default_rng(0)
    rises = random.random(421) < 0.3
    add_prices(np.where(rises, 0.04, -0.01) + random.normal(0, 0.002, 421))
    add_posts(420, a_day=10, mix=lambda day: (0.9, 0.1, 0) if rises[day + 1] else (0, 0.1, 0.9))
    days = {"start": date(2022, 1, 1), "end": date(2022, 2, 20)}

    rules = Rules(model="text", seeds=1, placebos=0)
    traded = strategy.backtest(tape, **days, rules=rules, text=["frames"])
    assert all(name.startswith("frames_") for name in traded.text_columns)
    assert (traded.table["position"].to_numpy() == rises[365:416]).mean() > 0.9

    inputs = volatility.Inputs(text=["frames"])
    made = volatility.backtest(tape, **days, model="ols", inputs=inputs)
    assert "frames_trading" in made.basis.text
    assert np.corrcoef(made.table["abs_return"], rises[365:416])[0, 1] > 0.9
