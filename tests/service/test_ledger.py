"""A made-up market, fed step by step. It tests the bookkeeping, and says nothing of accuracy."""

import json
import math
from datetime import timedelta

import numpy as np
import polars as pl
import pytest

from crowdtape.errors import InputError
from crowdtape.popularity.models import new_model
from crowdtape.records import LEDGER, OUTCOMES
from crowdtape.service import ledger, retraining
from crowdtape.service.recorder import Recorder
from crowdtape.sources.source import Delivery, Span
from crowdtape.store.erasure import erase, note_deleted
from crowdtape.store.store import Store
from crowdtape.studies.ledger import entries, last_retraining, recorded, track_record
from crowdtape.studies.popularity import train
from crowdtape.studies.recent import recent
from crowdtape.studies.signals import daily_signals
from crowdtape.studies.tape import Tape
from tests.service.fakes import DAY, HOUR, MINUTE, START, Clock, candles, post, posts, quick
from tests.store.disk import files_holding

PRICES = candles(START - 120 * DAY, START + 10 * DAY)
ROUNDS = [START + hours * HOUR + MINUTE for hours in (0, 2, 6, 24, 31)]


def crowd(start, end, *, every=HOUR, name="story", first=0):
    """Posts that link to a new article `every` so often, each for some hours."""
    rng, rows = np.random.default_rng(first), []
    for article in range((end - start) // every):
        for hours in [0, *rng.exponential(4, rng.geometric(0.15))]:
            at = start + article * every + timedelta(seconds=int(hours * 3600))
            rows.append(post(first + len(rows), at, links=f"https://news.example/{name}{article}"))
    return posts(*rows)


POSTS = crowd(START - 3 * HOUR, START + 6 * HOUR)


class Feed:
    """Gives a store all that has happened since it last did."""

    def __init__(self, root, rows=POSTS, since=START - 3 * HOUR):
        self.store, self.rows, self.since = Store(root, clock=Clock(since)), rows, since
        self.candles_since = START - 200 * DAY
        self.recorder = Recorder(self.store, quick(), "fake", "posts")

    def until(self, now, *, listening=True, late=timedelta(0)):
        known, self.store.clock.now = pl.col("known_at"), now
        prices = PRICES.filter(known.is_between(self.candles_since, now - late))
        rows = self.rows.filter(known.is_between(self.since, now))
        heard = {"posts": rows, "span": Span(self.since, now)} if listening else {}
        self.recorder.commit([Delivery(candles=prices, **heard)], last=True)
        self.since, self.candles_since = now, now - late
        return self.store

    def round(self, now, **how):
        return ledger.keep_ledger(self.until(now, **how), ["BTC", "ETH"])


@pytest.fixture(scope="module")
def live(tmp_path_factory):
    feed = Feed(tmp_path_factory.mktemp("live"))
    for now in ROUNDS:
        feed.round(now)
    return Tape(feed.store)


def test_each_forecast_is_recorded_once_before_its_outcome(live):
    rows = entries(live)
    assert (rows["made_at"] < rows["due_at"]).all()
    assert (rows["due_at"] <= rows["scored_at"]).all()
    assert rows["version"].str.starts_with("crowdtape ").all()
    assert rows.filter(family="volatility")["label"].to_list() == [
        "BTC on 2026-03-30",
        "BTC on 2026-03-31",
    ]
    first = rows.filter(family="popularity", due_at=START + 24 * HOUR)
    assert first["step"].to_list() == [0, 1, 5]
    assert not files_holding(live.store.root / "ledger", "author")
    assert not files_holding(live.store.root / "ledger", "Bitcoin words")


def test_popularity_is_scored_as_by_hand(live):
    row = entries(live).filter(family="popularity", due_at=START + 24 * HOUR).row(1, named=True)
    its = POSTS.filter(links="https://news.example/story3")["published_at"]
    actual = (its <= START + DAY).sum()
    assert json.loads(row["details"])["mentions"] == (its <= ROUNDS[1]).sum() < actual
    assert row["actual"] == actual
    assert row["loss"] == pytest.approx(abs(math.log((row["forecast"] + 1) / (actual + 1))))
    assert row["baseline_loss"] == pytest.approx(
        abs(math.log((row["baseline_forecast"] + 1) / (actual + 1)))
    )
    assert (row["status"] == "hit") == (row["lo80"] <= actual <= row["hi80"])


def test_volatility_is_scored_as_by_hand(live):
    scored, waiting = entries(live, family="volatility").to_dicts()
    closes = PRICES.filter(pl.col("known_at").is_between(START, START + DAY))["close"].to_numpy()
    variance = (np.diff(np.log(closes)) ** 2).sum()
    assert scored["actual"] == pytest.approx(variance)
    for loss, forecast in (("loss", "forecast"), ("baseline_loss", "baseline_forecast")):
        ratio = variance / scored[forecast]
        assert scored[loss] == pytest.approx(ratio - math.log(ratio) - 1)
    assert scored["in80"] == (abs(math.log(closes[-1] / closes[0])) <= scored["hi80"])
    assert (scored["baseline"], waiting["status"]) == ("log-har", "waiting")


def test_a_call_is_scored_as_by_hand(live):
    scored, waiting = entries(live, family="calls").to_dicts()
    closes = PRICES.filter(pl.col("known_at").is_between(START, START + DAY))["close"]
    change, made = closes[-1] / closes[0] - 1, json.loads(scored["details"])
    move = "buy" if change >= 0.05 else "sell" if change <= -0.05 else "hold"
    assert scored["forecast"] == pytest.approx(made["chances"]["buy"] + made["chances"]["sell"])
    assert scored["loss"] == pytest.approx(-math.log(made["chances"][move]))
    assert scored["baseline_loss"] == pytest.approx(-math.log(made["usual"][move]))
    assert (scored["actual"], scored["status"] == "hit") == (move != "hold", move == made["call"])
    assert (scored["baseline"], waiting["status"]) == ("frequencies", "waiting")


def test_the_past_shows_the_forecasts_of_then_and_no_outcome(live):
    then = live.at(ROUNDS[1] + MINUTE)
    assert set(entries(then)["status"]) == {"waiting"}
    assert entries(then)["made_at"].max() < ROUNDS[2]
    assert recorded(then, "volatility", subject="BTC")["due_at"].to_list() == [START + DAY]
    assert recorded(live.at(START), "volatility").is_empty()
    assert track_record(then).latest_day.is_empty()


def test_replay_equals_live_even_after_a_backfill(live):
    before = live.scan(LEDGER).collect()
    missed = crowd(START - 3 * HOUR, START + 2 * HOUR, first=10_000)
    older = candles(START - 300 * DAY, START - 120 * DAY, seed=1)
    backfill = Recorder(live.store, quick(), "other", "posts", "test")
    backfill.commit([Delivery(posts=missed, candles=older, span=Span(START - DAY, START + DAY))])

    replayed = ledger.replay(live)

    assert replayed.height == before.height > 20
    assert replayed["same"].all()
    assert replayed["replayed"].to_list() == pytest.approx(replayed["forecast"].to_list(), rel=1e-9)
    for family in ledger.FORECASTERS:  # The backfill does change a view that takes it in.
        hindsight = ledger.FORECASTERS[family].forecast(live.at(ROUNDS[0]), ["BTC"])
        made = replayed.filter(pl.col("known_at") < ROUNDS[1], family=family)
        assert sorted(hindsight["forecast"]) != sorted(made["forecast"])


def test_no_model_is_dated_back_to_before_a_recorded_forecast(live):
    with pytest.raises(InputError, match="--save"):
        train(live.at(ROUNDS[1]))


def test_a_backfill_does_not_make_a_day_that_was_heard_late_look_quiet(store):
    rows = posts(post(1, START - DAY + HOUR), post(2, START + HOUR)).with_columns(coins=["BTC"])
    store.clock = Clock(START + DAY + HOUR)
    late = rows.tail(1).with_columns(known_at=store.clock())
    caught_up = Delivery(posts=late, candles=PRICES.head(125 * 24), span=Span(START, START + DAY))
    Recorder(store, quick(), "fake", "posts").commit([caught_up], last=True)
    both_days = Delivery(posts=rows, span=Span(START - DAY, START + DAY))
    Recorder(store, quick(), "fake", "posts", "all").commit([both_days], last=True)
    assert daily_signals(Tape(store), "BTC").table["social_volume"].tail(2).to_list() == [1, None]


def test_a_store_filled_at_once_gives_what_feeding_it_step_by_step_gave(live, tmp_path):
    store = Store(tmp_path, clock=Clock(START + 20 * DAY))
    everything = Delivery(posts=POSTS, candles=PRICES, span=Span(START - 3 * HOUR, START + 9 * DAY))
    Recorder(store, quick(), "fake", "posts", "all").commit([everything])
    made = entries(live).filter(pl.col("made_at").is_between(ROUNDS[3], ROUNDS[4]))
    for family, forecaster in ledger.FORECASTERS.items():
        again = forecaster.forecast(Tape(store, as_of=made["made_at"][0]), ["BTC"])
        both = made.filter(family=family).join(again, on=["subject", "step"])
        assert both.height == made.filter(family=family).height > 0
        assert both["forecast"].to_list() == pytest.approx(both["forecast_right"].to_list())


def test_replay_tells_when_an_erasure_changed_the_past(tmp_path):
    feed = Feed(tmp_path)
    ledger.keep_ledger(feed.until(ROUNDS[0]), [])
    note_deleted(feed.store, posts=POSTS.filter(links="https://news.example/story0")["id"])
    erase(feed.store)
    assert ledger.replay(Tape(feed.store))["same"].to_list().count(False) == 1


def test_the_daily_forecast_waits_for_the_last_candle_and_reads_nothing_later(live, tmp_path):
    feed = Feed(tmp_path)
    feed.round(START + MINUTE, late=HOUR, listening=False)
    assert feed.store.extent(LEDGER).rows == 0
    feed.round(START + 9 * HOUR, listening=False)
    for family in ("volatility", "calls"):
        (late,) = entries(Tape(feed.store), family=family)["forecast"]
        assert late == pytest.approx(entries(live, family=family)["forecast"][0])


def test_an_outcome_in_a_gap_waits_and_is_then_left_unscored(tmp_path):
    feed = Feed(tmp_path)
    other = Recorder(feed.store, quick(), "other", "posts")

    def statuses(now, **how):
        other.commit([Delivery(span=Span(START - HOUR, now))], last=True)
        ledger.keep_ledger(feed.until(now, **how), [])
        return set(entries(Tape(feed.store)).filter(pl.col("made_at") < ROUNDS[1])["status"])

    statuses(ROUNDS[0])
    feed.until(START + 2 * HOUR, listening=False)
    assert statuses(START + 25 * HOUR) == {"waiting"}
    assert statuses(START + 4 * DAY) == {"unscored"}
    scored = entries(Tape(feed.store)).drop_nulls("loss")
    assert scored["due_at"].min() == START + 26 * HOUR  # Published as the gap ended.


def test_one_failing_forecaster_stops_no_other(tmp_path, monkeypatch):
    monkeypatch.setattr(ledger.FORECASTERS["popularity"], "forecast", lambda *_: 1 / 0)
    feed = Feed(tmp_path)
    with pytest.raises(ZeroDivisionError):
        feed.round(ROUNDS[0])
    assert "volatility" in entries(Tape(feed.store))["family"]


def test_the_track_record_adds_up(tmp_path):
    store = Store(tmp_path, clock=Clock(START + 5 * DAY))
    keys = pl.DataFrame({"subject": list("abcde"), "due_at": [START + DAY, *[START + 3 * DAY] * 4]})
    keys = keys.with_columns(family=pl.lit("popularity"), step=1)
    store.append(LEDGER, keys.with_columns(known_at=START, model=pl.lit("m"), baseline=pl.lit("b")))
    inside = [True, False, True, None]
    scores = {
        "loss": [1.0, 3, 2, None],
        "baseline_loss": [2.0, 2, 4, None],
        "actual": [1, 2, 3, None],
    }
    scores |= {"in80": inside, "hit": inside, "in95": [True, True, True, None]}
    store.append(OUTCOMES, keys[:4].hstack(pl.DataFrame(scores)).with_columns(known_at="due_at"))
    record = track_record(Tape(store))
    assert record.models.drop("family", "step", "model", "baseline").row(0) == pytest.approx(
        (5, 3, 1, 1, 2, 8 / 3, 0.25, 2 / 3, 2 / 3, 1)
    )
    assert record.latest_day.select("subject", "status").rows() == [("c", "hit"), ("b", "miss")]
    assert track_record(Tape(store), days=1).entries.is_empty()


class TestRetraining:
    @pytest.fixture
    def feed(self, tmp_path):
        rows = crowd(START, START + 5 * DAY, every=20 * MINUTE)
        return Feed(tmp_path, rows, since=START)

    def about(self, store):
        store.clock.now += MINUTE
        return recent(Tape(store)).about_model

    def test_a_better_model_takes_over_from_then_on(self, feed):
        store = feed.until(START + DAY + HOUR)
        assert retraining.retrain_if_due(store, DAY) is None
        feed.until(START + 5 * DAY)
        before = store.settled()
        result = retraining.retrain_if_due(store, DAY)
        assert result.replaced
        assert result.loss < result.old_loss
        assert "trained on what was known by 2026-04-04" in self.about(store)
        assert "prior alone" in recent(Tape(store, as_of=before)).about_model
        assert last_retraining(Tape(store))["validated_on"] == result.validated_on >= 39
        assert retraining.retrain_if_due(store, DAY) is None

    def test_a_worse_model_is_not_kept(self, feed, monkeypatch):
        def spoilt_by_training():
            model = new_model()

            def fit(curves):
                model.margins += 3 * bool(curves.height)
                return model

            model.fit = fit
            return model

        monkeypatch.setattr(retraining, "new_model", spoilt_by_training)
        store = feed.until(START + 5 * DAY)
        assert not retraining.retrain_if_due(store, DAY).replaced
        assert "prior alone" in self.about(store)
