"""`strategy` and `audit`, from files to output."""

import json
from datetime import timedelta

import polars as pl
import pytest

from benchmarks.strategy_simulation import simulated_market
from crowdtape.importers.importing import import_file
from crowdtape.importers.request import ImportOptions
from crowdtape.store.store import Store

DAILY = simulated_market(360, effect=0.6).with_columns(date=pl.col("period_start").dt.date())
MOOD = DAILY.select("date", mood="series_mood")
QUICK = ("--seeds", 1, "--placebos", 0)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("market")
    DAILY.select("date", "open", "high", "low", "close", "volume").write_csv(folder / "btc.csv")
    MOOD.write_csv(folder / "mood.csv")
    import_file(Store(folder / "store"), folder / "btc.csv", ImportOptions(coin="BTC"))
    import_file(Store(folder / "store"), folder / "mood.csv", ImportOptions(name="mood"))
    return folder


@pytest.fixture
def run(folder, run, monkeypatch):
    def answer(*words, status=0):
        monkeypatch.setenv("CROWDTAPE_STORE", str(folder / "store"))
        printed = run(*words, status=status)
        return printed.err if status == 2 else printed.out

    return answer


def test_backtest_writes_its_days_and_ends_in_the_verdict(run, tmp_path):
    out, chart = tmp_path / "days.csv", tmp_path / "chart.html"
    days = ("--start", "2020-07-01", "--end", "2020-12-20")
    more = ("--seeds", 2, "--placebos", 2, "--details", "--chart", chart)
    printed = run("strategy", "backtest", *days, "--fee-bps", 0, "--short", "--out", out, *more)
    rows = pl.read_csv(out)
    returns = (DAILY["close"] / DAILY["close"].shift() - 1)[182:355]
    assert (rows["day"][0], rows["day"][-1]) == ("2020-07-01", "2020-12-20")
    assert set(rows["position"]) == {-1, 1}
    assert (rows["net_return"] == rows["position"] * returns).all()
    assert printed.splitlines()[-1].startswith("Text helped")
    assert "unit_root_p" in printed
    assert "range of 2 placebos" in chart.read_text()


def test_an_audit_gives_what_importing_the_signal_would(run, folder):
    stored = json.loads(run("strategy", "backtest", *QUICK, "--json"))
    audited = json.loads(run("audit", "signal", folder / "mood.csv", *QUICK, "--json"))
    assert audited["summary"] == stored["summary"]
    assert audited["verdict"]["evidence"] == stored["verdict"]["evidence"]
    assert stored["costs"] == {"fee_bps": 10, "slippage_bps": 5}


def test_an_export_audited_as_positions_is_the_backtest(run, tmp_path):
    backtest, export, audit = (tmp_path / f"{name}.csv" for name in "abc")
    run("strategy", "backtest", *QUICK, "--out", backtest)
    run("strategy", "export", "--seeds", 1, "--timeframe", "4h", "--out", export)
    run("audit", "signal", export, "--positions", "--out", audit)
    assert audit.read_text() == backtest.read_text()


def test_as_of_gives_the_position_that_was_later_held(run):
    later = json.loads(run("strategy", "export", "--seeds", 1, "--json"))["table"]
    then = run("strategy", "export", "--seeds", 1, "--json", "--as-of", "2020-10-01T06:00")
    then = json.loads(then)["table"]
    assert then[-1]["date"] == "2020-10-01T00:00:00Z"
    assert then == later[: len(then)]


def test_a_signal_stamped_a_day_early_is_doubted(run, tmp_path):
    early = DAILY.select(date=pl.col("date") - timedelta(1), side=pl.col("log_return").sign())
    early.write_csv(tmp_path / "early.csv")
    assert "stamped too early" in run("audit", "signal", tmp_path / "early.csv", "--positions")


def test_audit_features_fails_only_a_leak(run, tmp_path):
    file = tmp_path / "mine.py"
    file.write_text(
        "print('loading')\n"
        "def features(days): return days.series_mood.diff()\n"
        "def peek(days): return {'next': days.close.shift(-1)}\n"
    )
    assert run("audit", "features", file, "--cuts", 2).startswith("No look-ahead was found")
    found = run("audit", "features", f"{file}:peek", "--candles", "--cuts", 2, "--json", status=1)
    assert [leak["feature"] for leak in json.loads(found)["leaks"]] == ["next"]
    assert "Choose from: features, peek" in run("audit", "features", f"{file}:other", status=2)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("strategy backtest --start 2020-02-01", "needs 180 days"),
        ("strategy backtest --text news", "Choose from: mood"),
        ("strategy backtest --model magic", "Choose from: both"),
        ("strategy backtest --fee-bps -1", "fee_bps is -1"),
        ("strategy export --model buy-and-hold", "has no signal"),
        ("audit features nowhere.py", "no file nowhere.py"),
    ],
)
def test_bad_input_is_one_message(run, words, message):
    assert message in run(*words.split(), status=2)
