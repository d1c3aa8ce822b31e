"""What is known when."""

from datetime import UTC, date, datetime, timedelta
from functools import partial

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from crowdtape.errors import NotEnoughDataError
from crowdtape.store.store import Store
from crowdtape.studies import exports
from crowdtape.studies.markets import choose_market
from crowdtape.studies.signals import daily_signals, period_signals
from crowdtape.studies.tape import Tape

START = datetime(2022, 1, 29, tzinfo=UTC)
HOUR = timedelta(hours=1)
MINUTES = 5 * 24 * 60


def candles(count, *, step=HOUR, start=START, base=100.0):
    closes = [base + n * 7 % 11 for n in range(count)]
    times = [start + n * step for n in range(count)]
    return pl.DataFrame({"time": times} | dict.fromkeys(("open", "high", "low", "close"), closes))


def answers(tape):
    return [
        exports.posts(tape).collect(),
        exports.articles(tape),
        exports.candles(tape, "BTC")[0],
        daily_signals(tape, "BTC").table,
        period_signals(tape, "BTC").table,
        period_signals(tape, "BTC", every="1h").table,
    ]


texts = st.lists(
    st.tuples(
        st.integers(1, MINUTES),
        st.sampled_from(["Bitcoin is great", "Bitcoin is awful", "Ethereum wins"]),
        st.integers(0, 3),
    ),
    min_size=4,
    max_size=25,
)


@settings(max_examples=8)
@given(posts=texts, pages=texts, cut=st.integers(25 * 60, MINUTES - 120))
def test_later_rows_change_no_earlier_answer(tmp_path_factory, add_rows, posts, pages, cut):
    store, moment = Store(tmp_path_factory.mktemp("store")), START + timedelta(minutes=cut)

    def table(rows):
        rows = [
            (START + timedelta(minutes=m, seconds=1), t, f"http://n.example/{n}")
            for m, t, n in rows
        ]
        return pl.DataFrame(rows, ["time", "text", "url"], orient="row")

    days = [START + timedelta(n) for n in range(5)]
    files = [
        (table(posts), timedelta(0), {}),
        (table(pages).rename({"text": "title"}), timedelta(0), {}),
        (candles(120), HOUR, {"coin": "BTC"}),
        (pl.DataFrame({"time": days, "value": range(5)}), 24 * HOUR, {"name": "own"}),
    ]

    def add(known):
        for rows, lag, options in files:
            rows = rows.filter((pl.col("time") + lag <= moment) == known)
            if rows.height:
                add_rows(store, rows, interval="1h", **options)

    add(known=True)
    before, frozen = answers(Tape(store, moment)), daily_signals(Tape(store), "BTC").table
    add(known=False)
    for earlier, later in zip(before, answers(Tape(store, moment)), strict=True):
        assert_frame_equal(earlier, later)
    over = pl.col("known_at") <= moment
    assert_frame_equal(frozen.filter(over), daily_signals(Tape(store), "BTC").table.filter(over))


def test_a_corrected_candle_is_known_only_from_its_import(store, add_rows):
    add_rows(store, candles(3), coin="BTC")
    add_rows(store, candles(1, base=500.0), coin="BTC", interval="1h")
    tape = Tape(store)
    assert exports.candles(tape, "BTC")[0]["close"][0] == 500
    assert exports.candles(tape.at("2022-02-01"), "BTC")[0]["close"][0] == 100
    assert daily_signals(tape, "BTC").candles["close"][0] == 100


def test_the_finest_candles_that_cover_the_range_are_chosen(store, add_rows):
    add_rows(store, candles(400, step=24 * HOUR), coin="BTC", venue="long")
    add_rows(store, candles(2400, start=START + timedelta(300)), coin="BTC", venue="fine")

    def venue(first, last):
        start, end = START + timedelta(first), START + timedelta(last)
        return choose_market(Tape(store), "btc", start=start, end=end).venue

    assert (venue(100, 390), venue(370, 390)) == ("long", "fine")
    with pytest.raises(
        NotEnoughDataError, match=r"no candles for ETH.*BTC fine 1h from 2022-11-25"
    ):
        choose_market(Tape(store), "ETH")


def test_a_later_end_keeps_the_candles_unless_they_stop_short(store, add_rows):
    add_rows(store, candles(1500, step=24 * HOUR), coin="BTC", venue="long")
    fine = candles(2 * 1300, step=12 * HOUR, start=START + timedelta(100))
    add_rows(store, fine, coin="BTC", venue="fine")

    def venues(first, *lasts):
        start, ends = START + timedelta(first), [START + timedelta(last, 0, -1) for last in lasts]
        choose = partial(choose_market, Tape(store), "BTC", start=start, warm_up=timedelta(60))
        return [choose(end=end).venue for end in ends]

    assert venues(140, 150, 1390) == ["long", "long"]
    assert venues(200, 210, 1390, 1405) == ["fine", "fine", "long"]
    assert venues(1399, 1400) + venues(1400, 1401) == ["fine", "long"]


def test_a_week_that_sticks_out_of_the_range_counts_only_within_it(store, add_rows):
    add_rows(store, candles(60, step=24 * HOUR), coin="BTC")
    add_rows(store, candles(8, step=7 * 24 * HOUR), coin="BTC")
    for start in (None, date.min, date(2022, 2, 12)):
        found = daily_signals(Tape(store), "BTC", start=start, end=date(2022, 2, 20))
        assert found.source.interval == "1d"


def test_candles_after_the_end_and_corrections_choose_nothing(store, add_rows):
    days, span = candles(300, step=24 * HOUR), {"start": START + timedelta(100)}
    span["end"] = START + timedelta(250)
    add_rows(store, days, coin="BTC", venue="a")
    add_rows(store, days, coin="BTC", venue="b")
    add_rows(store, candles(400, step=12 * HOUR), coin="BTC", venue="fine")
    assert choose_market(Tape(store), "BTC", **span).venue == "a"
    add_rows(store, candles(2, step=24 * HOUR, base=90.0), coin="BTC", venue="b")
    later = candles(9, step=12 * HOUR, start=START + timedelta(290))
    add_rows(store, later, coin="BTC", venue="fine")
    assert choose_market(Tape(store), "BTC", **span).venue == "a"


def test_one_coins_archive_does_not_say_that_another_was_quiet(store, add_rows):
    def volume(coin):
        return period_signals(Tape(store), coin).table["social_volume"].to_list()

    post = [{"id": "1", "text": "so good", "published_at": START + HOUR}]
    add_rows(store, candles(24), coin="BTC")
    add_rows(store, post, coin="DOGE")
    assert (volume("DOGE"), volume("BTC")) == ([1], [None])
    add_rows(store, post)
    assert volume("BTC") == [0]


def test_a_coin_given_on_a_second_import_is_added(store, add_rows):
    rows = [{"time": "2022-02-01 10:30", "text": "Ethereum is up"}]
    add_rows(store, rows)
    assert add_rows(store, rows, coin="btc").repeated == 1
    assert Tape(store).posts(coin="BTC").collect()["coins"].to_list() == [["BTC", "ETH"]]


def test_news_and_posts_are_kept_apart(store, add_rows):
    add_rows(store, [{"time": "2022-02-01 10:30", "text": "Bitcoin is great"}])
    add_rows(store, [{"time": "2022-02-03 10:30", "title": "Bitcoin is awful"}])
    table = period_signals(Tape(store), "BTC", start=date(2022, 1, 1)).table
    assert table.select("social_volume", "news_volume").rows() == [
        (1, None),
        (None, None),
        (None, 1),
    ]
    assert (table["social_sentiment"][0], table["news_sentiment"][2]) == (0.6249, -0.4588)
