from datetime import date

import polars as pl
import pytest

from crowdtape.importers.importing import import_file
from crowdtape.importers.request import ImportOptions
from crowdtape.strategy.comparison import Rules
from crowdtape.studies.history import history
from crowdtape.studies.strategy import backtest
from crowdtape.studies.tape import Tape
from crowdtape.text.scorers import load_scorer

QUICK = Rules(seeds=1, placebos=0)


@pytest.fixture(scope="module")
def tape(data, tmp_path_factory):
    """Daily candles, a year and more of hourly ones, and some months of headlines."""
    folder = tmp_path_factory.mktemp("real")
    hourly = pl.read_csv(data / "prices" / "btc-usd-1h-2019-2023.csv.gz")
    hourly.filter(pl.col("date") < "2022").write_csv(folder / "hourly.csv")
    news = pl.read_csv(data / "news" / "headlines-2021-2023.csv.gz")
    news.filter(pl.col("published_at") < "2022").write_csv(folder / "news.csv")
    tape = Tape.open(folder / "store")
    for file in (data / "prices" / "btc-usd-1d-2011-2023.csv.gz", folder / "hourly.csv"):
        import_file(tape.store, file, ImportOptions(coin="BTC"))
    import_file(tape.store, folder / "news.csv", ImportOptions(model="vader"))
    return tape


def test_real_rows_depend_on_neither_the_end_nor_later_data(tape, monkeypatch):
    monkeypatch.setattr(load_scorer("vader"), "trained_until", date(2021, 9, 1))
    start = date(2021, 8, 1)
    whole = backtest(tape, start=start, end=date(2021, 12, 31), rules=QUICK)
    then = backtest(tape.at("2021-09-10T12:00"), start=start, rules=QUICK)
    assert then.table.equals(whole.table[:40])
    assert (whole.model, whole.scorers) == ("both", {"news": "vader"})
    assert whole.verdict.outcome == "no edge"
    assert "the scorer was trained on text up to 2021-09-01" in whole.verdict.sentence


@pytest.mark.parametrize(
    ("start", "end", "interval"),
    [
        (date(2021, 1, 1), date(2021, 12, 31), "1h"),
        (date(2020, 6, 25), date(2020, 7, 1), "1d"),
        (date(2020, 6, 25), date(2021, 12, 31), "1d"),
        (date(2021, 1, 1), date(2022, 6, 30), "1d"),
    ],
)
def test_the_end_changes_the_candles_only_if_they_stop_short(tape, start, end, interval):
    signals = history(tape, "BTC", start=start, end=end, venue=None, interval=None)
    assert signals.source.interval == interval


def test_the_bad_print_of_2017_harms_no_row(tape):
    table = backtest(tape, start=date(2017, 4, 10), end=date(2017, 5, 1), rules=QUICK).table
    assert table["net_return"].abs().max() < 0.1
    assert not table["net_return"].has_nulls()
