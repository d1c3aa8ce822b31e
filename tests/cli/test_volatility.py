"""`volatility`, from files to output."""

import json
from datetime import date

import numpy as np
import polars as pl
import pytest

from crowdtape.studies.tape import SIMULATED

DAYS = pl.date_range(date(2020, 1, 1), date(2020, 7, 18), eager=True)


@pytest.fixture
def run(store, add_rows, run):
    rng = np.random.default_rng(0)
    closes = 100 * np.exp(rng.normal(0, 0.03, len(DAYS)).cumsum())
    add_rows(store, {"date": DAYS, "close": closes}, coin="ETH")
    add_rows(store, {"date": DAYS, "value": rng.normal(0, 1, len(DAYS))}, name="<b>mood")
    store.set(SIMULATED, "yes")

    def answer(*words, status=0):
        printed = run("volatility", *words, "--coin", "eth", status=status)
        return printed.err if status == 2 else printed.out

    return answer


def test_a_backtest_writes_its_days_and_ends_in_the_verdict(run, tmp_path):
    out, chart = tmp_path / "days.csv", tmp_path / "chart.html"
    days = ("--start", "2020-04-01", "--end", "2020-07-01")
    printed = run("backtest", *days, "--out", out, "--chart", chart)
    rows = pl.read_csv(out)
    assert rows.columns[:3] == ["day", "variance", "abs_return"]
    assert (rows["day"][0], rows["day"][-1]) == ("2020-04-01", "2020-07-01")
    assert printed.startswith("SIMULATED")
    assert printed.splitlines()[-1].startswith("Text added nothing")
    assert "(simulated data)" in chart.read_text()
    made = json.loads(run("forecast", "--as-of", "2020-07-01", "--json"))
    assert made["table"][0]["variance"] == rows["variance"][-1]


def test_a_forecast_names_its_day_and_its_drivers(run):
    printed = run("forecast")
    assert "made at the start of 2020-07-19 UTC" in printed
    assert "It is a Sunday" in printed


def test_compare_without_text(run):
    printed = run("compare", "--model", "ewma", "--model", "ols", "--text", "none")
    assert [line.split()[0] for line in printed.splitlines()[-4:-2]] == ["ewma", "ols"]
    assert printed.splitlines()[-1].startswith("There was no text")


def test_explain_keeps_a_series_name_as_text(run, tmp_path):
    chart = tmp_path / "shap.html"
    printed = run("explain", "--model", "xgboost-static", "--chart", chart)
    assert "negative_sentiment" in printed
    assert "volatility_lag7" in printed
    assert "&lt;b&gt;mood_lag1" in chart.read_text()


@pytest.mark.parametrize(
    ("words", "remedy"),
    [
        (("backtest", "--model", "arima"), "log-har"),
        (("backtest", "--horizon", "0"), "1 to 365"),
        (("backtest", "--variants", "0"), "1 or more"),
        (("forecast", "--as-of", "2020-01-20"), "needs 38 days"),
    ],
)
def test_bad_input_exits_2_with_a_remedy(run, words, remedy):
    assert remedy in run(*words, status=2)
