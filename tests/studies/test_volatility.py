"""The volatility studies on real prices and headlines, with floors under their accuracy."""

from datetime import date

import polars as pl
import pytest

from crowdtape.errors import InputError, NotEnoughDataError
from crowdtape.importers.importing import import_file
from crowdtape.importers.request import ImportOptions
from crowdtape.studies import volatility_inputs
from crowdtape.studies.tape import Tape
from crowdtape.studies.volatility import Inputs, backtest, compare, explain, forecast

YEARS = {"start": date(2022, 1, 1), "end": date(2023, 12, 31)}
PRICES = Inputs(text=())


@pytest.fixture(scope="module")
def tape(data, tmp_path_factory):
    tape = Tape.open(tmp_path_factory.mktemp("real"))
    for name in ("btc-usd-1h-2019-2023", "btc-usd-1d-2011-2023"):
        import_file(tape.store, data / "prices" / f"{name}.csv.gz", ImportOptions(coin="BTC"))
    import_file(tape.store, data / "prices/coinmarketcap-2017-2021/xrp.csv", ImportOptions())
    import_file(tape.store, data / "news/headlines-2021-2023.csv.gz", ImportOptions(model="vader"))
    return tape


@pytest.fixture(scope="module")
def result(tape):
    return backtest(tape, "btc")


def test_the_default_keeps_its_lead_and_its_coverage(result):
    ours, log_har = result.scores.to_dicts()
    assert (result.table["day"][0], result.table["day"][-1]) == tuple(YEARS.values())
    assert log_har["qlike"] == pytest.approx(0.503, rel=0.03)
    assert ours["qlike"] < 0.81 * log_har["qlike"]
    assert ours["rmse"] < 0.0206
    returns = result.coverage.head(4)
    assert returns["held"].to_list() == pytest.approx(returns["stated"].to_list(), abs=0.02)
    assert result.coverage["held"][-1] == pytest.approx(0.8, abs=0.04)
    assert result.verdict.outcome == "no edge"
    assert result.basis.scorers == {"news": "vader"}


def test_the_baselines_land_where_the_usual_libraries_do(tape):
    known = {"har": 0.567, "ewma": 0.561, "garch": 0.619}
    table = compare(tape, models=list(known), inputs=PRICES, **YEARS).table
    assert dict(table.select("model", "qlike").rows()) == pytest.approx(known, rel=0.03)


def test_daily_candles_of_another_coin_are_enough(tape):
    scores = backtest(tape, "XRP", inputs=PRICES).scores
    assert scores["qlike"][0] < scores["qlike"][1]
    assert scores["r2"][0] > 0.05


@pytest.mark.parametrize("as_of", ["2022-11-09", "2023-03-12T17:30"])
def test_a_forecast_as_of_a_day_is_the_backtests_row(as_of, tape, result):
    made = forecast(tape.at(as_of), "BTC")
    assert made.day == date.fromisoformat(as_of[:10])
    assert made.table["horizon"].to_list() == [1, 7, 30]
    row = made.table.drop("horizon").row(0, named=True)
    assert row.items() <= result.table.filter(day=made.day).row(0, named=True).items()
    weekly = backtest(tape, start=made.day, end=made.day, horizon=7).table
    assert weekly["hi95"].item() == made.table["hi95"][1]
    assert weekly["realized_variance"].item() > 0


def test_an_archive_is_forecast_for_the_day_after_its_last(tape):
    assert forecast(tape, "XRP", horizons=[1]).day == date(2021, 2, 28)
    late = forecast(tape.at("2025-01-01"), "XRP", horizons=[1])
    assert "this forecast is for 2021-02-28, not 2025-01-01" in late.basis.notes[0]


def test_the_low_of_six_cents_is_flagged_and_harmless(tape):
    made = forecast(tape.at("2017-04-16"), horizons=[1])
    assert made.basis.notes == ("Bad prints were repaired on 2017-04-15.",)
    assert 0.2 < made.table["volatility"].item() < 0.8


def test_short_history_gives_the_horizons_that_it_can(tape):
    made = forecast(tape.at("2017-11-20"), "XRP")
    assert made.table["horizon"].to_list() == [1, 7]
    assert "needs 67 days" in made.basis.notes[0]
    with pytest.raises(NotEnoughDataError, match="needs 38 days"):
        forecast(tape.at("2017-10-20"), "XRP")
    assert "forest" not in compare(tape.at("2017-11-20"), "XRP").table["model"]


@pytest.mark.parametrize(("installed", "scorer"), [("crypto", "crypto"), (None, "vader")])
def test_the_trees_scorer_is_used_where_installed_and_named(installed, scorer, tape, monkeypatch):
    """The crypto scorer stands in for FinBERT, which would need a download."""
    from crowdtape.volatility.trees import Boosted

    monkeypatch.setattr(Boosted, "scorers", {"news": "crypto"})
    load = volatility_inputs.load_scorer
    monkeypatch.setattr(volatility_inputs, "load_scorer", lambda _: load(installed or "absent"))
    found = explain(tape, start=date(2021, 3, 1), end=date(2021, 4, 30), model="xgboost-static")
    assert found.basis.scorers == {"news": scorer}
    assert any("crypto is not available" in note for note in found.basis.notes) == (not installed)
    assert found.regression_basis.scorers == {"news": "vader"}
    assert found.coefficients.filter(pl.col("source") == "news")["days"][0] <= 61


def test_text_is_scored_again_only_for_a_model_that_wants_another_scorer(tape, monkeypatch):
    from crowdtape.studies.volatility_days import Stretch
    from crowdtape.volatility.models import MODELS

    monkeypatch.setattr(MODELS["forest"], "scorers", {"news": "crypto"})
    stretch = Stretch.open(tape, "BTC", MODELS["forest"], Inputs(), None, date(2021, 3, 1), 1)
    assert stretch.scored_for(MODELS["forest"]) is stretch
    ols = stretch.scored_for(MODELS["ols"])
    assert (stretch.basis.scorers, ols.basis.scorers) == ({"news": "crypto"}, {"news": "vader"})
    assert ols.scored_for(MODELS["ols"]) is ols
    assert ols.scored_for(MODELS["forest"]).history.daily.equals(stretch.history.daily)


def test_wrong_choices_are_named(tape):
    with pytest.raises(InputError, match="Choose from: news, none"):
        forecast(tape, inputs=Inputs(text=["social"]))
    with pytest.raises(NotEnoughDataError, match="from 2017-11-09 to 2021-02-28"):
        backtest(tape, "XRP", start=date(2022, 1, 1))


def test_a_forecast_from_old_prices_says_so(tape):
    notes = forecast(tape, "XRP", horizons=[1]).basis.notes
    assert any(f"not {tape.now.date()}" in note for note in notes)
