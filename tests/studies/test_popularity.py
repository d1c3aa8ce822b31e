from datetime import UTC, date, datetime, timedelta

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from crowdtape.errors import NotEnoughDataError
from crowdtape.news.curves import HOUR_COLUMNS
from crowdtape.popularity.baselines import CountSoFar
from crowdtape.store.store import Store
from crowdtape.studies import popularity
from crowdtape.studies.report import gather
from crowdtape.studies.stories import top_stories
from crowdtape.studies.tape import Tape

START = datetime(2022, 5, 1, tzinfo=UTC)
SETS = ("uci-facebook", "reddit-crypto", "coaid")


def day(number, hours=0):
    return START + timedelta(days=number, hours=hours)


def links(days):
    """A new link every half hour, mentioned again after 0.5 and 7 hours if that day is covered."""
    rows = [
        {
            "id": f"{n}-{after}",
            "network": "test",
            "author": f"u{after}",
            "text": f"https://n.example/{n}",
            "published_at": day(0, n / 2 + after + 0.1),
        }
        for n in range(48 * 7)
        for after in (0, 0.5, 7)
    ]
    return [row for row in rows if (row["published_at"] - START).days in days]


@pytest.fixture(scope="module")
def tape(tmp_path_factory, add_rows):
    """Simulated links over seven days, of which the fifth was not collected."""
    store = Store(tmp_path_factory.mktemp("links"))
    add_rows(store, links({0, 1, 2, 3, 5, 6}))
    return Tape(store)


def test_history_leaves_out_unfinished_curves_and_those_across_an_outage(tape):
    days = popularity.history(tape)["published_at"].dt.day().unique()
    assert days.to_list() == [1, 2, 3, 6]
    early = popularity.history(tape.at(day(1, 2)))
    assert early.select("h1", "h6", "h7", "h24").rows() == [(2, 2, 3, 3)] * 4


def test_one_source_does_not_hide_the_outage_of_another(store, add_rows):
    add_rows(store, links({0, 1, 2, 3, 5, 6}))
    other = [{"text": "gm", "network": "reddit", "published_at": day(n, 1)} for n in range(7)]
    add_rows(store, other)
    days = popularity.history(Tape(store))["published_at"].dt.day().unique()
    assert days.to_list() == [1, 2, 3, 6]


def test_a_backtest_learns_only_from_what_had_finished(tape):
    seen = []

    class Spy(CountSoFar):
        def learn(self, curves):
            seen.append(curves["published_at"].max())

    result = popularity.backtest(tape, model=Spy, hours=[0.25, 1], start=date(2022, 5, 3))
    assert seen == [day(1, 0.1)]
    assert result.forecasts.filter(hour=0.25)["predicted"].unique().to_list() == [1]


def test_an_article_whose_page_came_late_is_tested_as_it_looked(store, add_rows):
    add_rows(store, links({0, 1, 2, 3}))
    page = {"url": "https://n.example/100", "title": "Late", "published_at": day(0, 49.6)}
    add_rows(store, [page | {"known_at": day(0, 53)}], kind="articles")
    seen = []

    class Spy(CountSoFar):
        def predict(self, known):
            seen.extend(known.filter(pl.col("age") != known["age"].max()).to_dicts())
            seen.extend(known.filter(title="Late").to_dicts())
            return super().predict(known)

    result = popularity.backtest(Tape(store), model=Spy, hours=[0.75, 5], start=date(2022, 5, 3))
    assert result.summary["items"].to_list() == [48, 48]
    early, late = ((row["title"], row["published_at"], row["age"], row["count"]) for row in seen)
    assert early == (None, day(0, 50.1), 0.25, 1)
    assert late == ("Late", day(0, 49.6), 5, 2)


def test_the_report_compares_no_models_where_nothing_grew(store, add_rows):
    add_rows(store, [row for row in links({0, 1, 2, 3}) if row["author"] == "u0"])
    assert "nothing to forecast" in gather(Tape(store)).parts["popularity"].lack


def test_later_days_change_no_earlier_backtest(tape, store, add_rows):
    add_rows(store, links({0, 1, 2, 3}))
    early, late = (
        popularity.backtest(source, hours=[0.25], start=date(2022, 5, 3)).forecasts
        for source in (Tape(store), tape)
    )
    assert early["predicted"].unique().to_list() == [3]
    assert_frame_equal(early, late.head(early.height))


def test_a_saved_model_serves_only_moments_after_it(store, add_rows):
    add_rows(store, links({0, 1, 2}))
    tape = Tape(store)
    assert popularity.train(tape.at(day(2, 12))).curves == 72
    assert "prior alone" in top_stories(tape.at(day(1))).model
    assert "reconstructed from 70" in top_stories(tape.at(day(2, 11))).model
    assert "known by 2022-05-03 12:00" in top_stories(tape).model
    assert popularity.predict(tape)["predicted"].to_list() == [3] * 48


def test_under_a_day_of_posts_cannot_train_or_test(tape):
    for study in (popularity.train, popularity.backtest, popularity.explore):
        with pytest.raises(NotEnoughDataError):
            study(tape.at(day(0, 20)))


def test_a_files_test_outcomes_change_no_forecast(data):
    curves = pl.read_csv(data / "curves" / "coaid.csv").tail(600)
    tested = pl.int_range(pl.len()) >= 420
    altered = curves.with_columns(pl.col(HOUR_COLUMNS[5:]) + 1000 * tested)
    true, false = (popularity.backtest(table).forecasts for table in (curves, altered))
    assert true["id"].to_list() == curves["id"][420:].to_list() * 2
    assert_frame_equal(true.drop("actual"), false.drop("actual"))


def summaries(data, model):
    files = (data / "curves" / f"{name}.csv" for name in SETS)
    return pl.concat(popularity.backtest(file, model=model).summary for file in files)


def test_szabo_huberman_gives_the_known_errors(data):
    errors = summaries(data, "szabo-huberman")["log_error"].to_list()
    assert errors == pytest.approx([0.77, 0.50, 0.42, 0.19, 0.66, 0.38], rel=0.03)


def test_the_default_keeps_its_accuracy_on_real_curves(data):
    summary = summaries(data, "default")
    log_error, top_mape = np.exp(np.log(summary["log_error", "top_mape"].to_numpy()).mean(axis=0))
    assert log_error < 0.386
    assert top_mape < 0.45
    assert summary["covered80"].min() >= 0.77
    assert summary["covered95"].min() >= 0.93
