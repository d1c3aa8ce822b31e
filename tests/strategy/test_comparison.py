from dataclasses import replace
from datetime import date, timedelta
from unittest.mock import Mock

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.dummy import DummyRegressor

from benchmarks.bench_strategy import GridSearched
from benchmarks.strategy_simulation import simulated_market
from crowdtape.errors import InputError, NotEnoughDataError
from crowdtape.evaluation.verdict import NO_TEXT
from crowdtape.strategy import boosting
from crowdtape.strategy.accounting import Costs
from crowdtape.strategy.boosting import TunedBoosting
from crowdtape.strategy.comparison import Rules, compare

MOOD = ["series_mood"]
QUICK = Rules(seeds=1, placebos=0)
DAILY = simulated_market(400, effect=0.5)
ROW = pl.int_range(pl.len())


def day(row):
    return date(2020, 1, 1) + timedelta(row)


def mood_only(where):
    return DAILY.with_columns(pl.when(where).then(pl.col(MOOD)))


@pytest.fixture(scope="module")
def whole():
    return compare(DAILY, MOOD, rules=QUICK)


def test_a_planted_effect_is_found_but_not_once_it_is_old_news():
    daily, rules = simulated_market(540, effect=0.5), Rules(seeds=2, placebos=3)
    planted = compare(daily, MOOD, rules=rules)
    assert planted.verdict.outcome == "helped"
    assert planted.verdict.evidence.variants == 2
    assert len(planted.placebos) == 3
    assert planted.summary["strategy"].to_list() == ["indicators", "text", "both", "buy-and-hold"]
    stale = compare(daily.with_columns(pl.col(MOOD).shift(14)), MOOD, rules=rules)
    assert (stale.verdict.outcome, stale.verdict.caveats) == ("no edge", ())
    assert "may be stamped too early" in planted.verdict.sentence


def test_a_days_own_return_cannot_be_traded_but_tomorrows_could():
    def hits(shift):
        daily = DAILY.with_columns(series_mood=pl.col("log_return").shift(shift))
        table = compare(daily, MOOD, rules=replace(QUICK, short=True)).table
        return (table["position"] == table["market_return"].sign()).mean()

    assert hits(0) < 0.62
    assert hits(-1) > 0.85


@settings(max_examples=5)
@given(cut=st.integers(181, 398))
def test_no_position_depends_on_its_own_day_or_a_later_one(whole, cut):
    other = simulated_market(400, seed=1)
    rewritten = compare(pl.concat([DAILY[:cut], other[cut:]]), MOOD, rules=QUICK)
    for name, ledger in rewritten.ledgers.items():
        assert (ledger.position == whole.ledgers[name].position)[: cut - 179].all()
    assert compare(DAILY, MOOD, end=day(cut), rules=QUICK).table.equals(whole.table[: cut - 179])


def test_positions_depend_on_neither_the_start_nor_the_costs(whole):
    table = compare(DAILY, MOOD, start=day(300), rules=replace(QUICK, costs=Costs(0, 0))).table
    assert table["day"][0] == day(300)
    assert table["position"].equals(whole.table["position"][120:])
    returns = (DAILY["close"] / DAILY["close"].shift() - 1)[300:]
    assert (table["net_return"] == table["position"] * returns).all()


def test_where_there_is_no_text_the_default_trades_on_indicators():
    plain = compare(DAILY, rules=QUICK)
    assert (plain.model, plain.verdict) == ("indicators", NO_TEXT)
    late = compare(mood_only(ROW.is_between(200, 320)), MOOD, rules=QUICK)
    differs = late.table["day"].filter(late.table["position"] != plain.table["position"])
    assert day(270) <= differs.min() <= differs.max() <= day(327)
    assert "covers 52 test days, and 60 are needed" in late.verdict.sentence


def test_text_too_new_to_learn_from_is_not_judged():
    daily = mood_only(ROW > 340)
    assert compare(daily, MOOD, rules=QUICK).verdict.outcome == "too few days"
    with pytest.raises(NotEnoughDataError, match="60 days"):
        compare(daily, MOOD, rules=replace(QUICK, model="text"))


def test_a_missing_day_has_no_return_and_gives_no_signal():
    daily = DAILY.with_columns(pl.when(ROW != 300).then(pl.col("high", "low", "close")))
    result = compare(daily.with_columns(log_return=pl.col("close").log().diff()), rules=QUICK)
    assert result.table.filter(pl.col("net_return").is_null())["day"].to_list() == [
        day(300),
        day(301),
    ]
    assert result.table["position"][121:123].to_list() == [0, 0]
    assert result.unscored_days == 2


def test_folds_compound_to_the_total(whole):
    assert whole.folds["start"].to_list() == [day(180), day(270), day(360)]
    for name, total in whole.summary.select("strategy", "total_return").rows():
        assert (whole.folds[name] + 1).product() - 1 == pytest.approx(total)


def test_tuning_matches_scikit_learns_grid_search():
    features = np.random.default_rng(0).normal(size=(303, 4))
    returns = features[:, 0] * features[:, 1] / 50 + features[:, 2] / 50
    ours, theirs = (model(2).fit(features, returns) for model in (TunedBoosting, GridSearched))
    assert (ours.predict(features) == theirs.predict(features)).all()
    assert (ours.predict(features)[0] != ours.predict(features)[1]).any()


def test_tuning_stops_early_on_noise_alone(monkeypatch):
    def most_rounds(returns):
        grow = Mock(wraps=boosting.grow)
        with monkeypatch.context() as patch:
            patch.setattr(boosting, "grow", grow)
            TunedBoosting().fit(features, returns / 50)
        return max(call.kwargs["rounds"] for call in grow.call_args_list)

    noise, *columns = np.random.default_rng(0).normal(size=(5, 300))
    features = np.column_stack(columns)
    assert (most_rounds(noise), most_rounds(noise + 2 * columns[0])) == (30, 80)


def test_a_users_own_model():
    gloomy = Rules(short=True, learner=lambda _: DummyRegressor(strategy="constant", constant=-1))
    assert (compare(DAILY, rules=gloomy).table["position"] == -1).all()


@pytest.mark.parametrize(
    ("rows", "days", "message"),
    [
        (0, {}, "needs 180 days .* there are 0"),
        (100, {}, "needs 180 days .* there are 100"),
        (400, {"start": day(179)}, "Start on 2020-06-29 or later"),
        (400, {"start": day(400)}, "last close is on 2021-02-03"),
    ],
)
def test_too_little_history_says_how_much_is_needed(rows, days, message):
    with pytest.raises(NotEnoughDataError, match=message):
        compare(DAILY.head(rows), **days)


@pytest.mark.parametrize("rules", [{"model": "magic"}, {"seeds": 0}, {"variants": 0}])
def test_bad_rules(rules):
    with pytest.raises(InputError):
        Rules(**rules)
