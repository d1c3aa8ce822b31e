import json

import numpy as np
import polars as pl
import pytest
from typer.testing import CliRunner

from crowdtape.cli import build_app
from crowdtape.errors import CrowdtapeError
from crowdtape.news.curves import HOUR_COLUMNS


def run(command):
    return CliRunner().invoke(build_app(), command.split(), catch_exceptions=False).stdout


@pytest.fixture(autouse=True)
def _files(tmp_path, monkeypatch):
    """Simulated curves: 100 finished ones, and two that are still running."""
    monkeypatch.chdir(tmp_path)
    counts = np.random.default_rng(0).poisson(2, (100, 24)).cumsum(axis=1)
    curves = pl.DataFrame(counts, HOUR_COLUMNS).with_row_index("id")
    curves.write_csv("done.csv")
    pl.concat([curves.clear(), curves.head(2)[:, :4]], how="diagonal").write_csv("live.csv")


def test_backtest_writes_the_promised_columns():
    run("popularity backtest --curves done.csv --model szabo-huberman --hours 1,5 --out f.csv")
    rows = pl.read_csv("f.csv")
    assert rows.columns[:7] == ["id", "hour", "predicted", "lo80", "hi80", "lo95", "hi95"]
    assert rows.select("hour", "id").rows() == [(h, n) for h in (1, 5) for n in range(70, 100)]


def test_train_then_predict():
    run("popularity train --curves done.csv --save m.json")
    rows = json.loads(run("popularity predict --curves live.csv --model m.json --json"))
    assert [row["hour"] for row in rows] == [3, 3]
    assert [row["predicted"] - row["count"] for row in rows] == pytest.approx([42, 42], abs=8)


def test_compare_prints_and_draws(tmp_path):
    rows = json.loads(run("popularity compare --curves done.csv --models count,linear-1 --json"))
    assert [row["hour"] for row in rows] == [5, 10, 15, 20] * 2
    assert rows[4]["mape"] < rows[0]["mape"]
    assert "NDCG of the top 100" in (tmp_path / "popularity.html").read_text()


def test_explore_says_how_long_attention_lasts(tmp_path):
    assert "90% by hour 22" in run("popularity explore --curves done.csv --chart e.html")
    assert (tmp_path / "e.html").exists()


def test_top_prints_the_ranking(store, add_rows):
    post = {"id": "1", "text": "[red]News https://n.example/a", "published_at": "2022-05-01 10:00"}
    add_rows(store, [post | {"author": "a"}])
    assert "[red]News" in run("top --out top.csv")
    assert pl.read_csv("top.csv")["url"].to_list() == ["https://n.example/a"]
    assert "https://n.example/a" in run("popularity predict")
    assert json.loads(run("top --json"))["as_of"] == "2022-05-02T00:00:00Z"


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("backtest --curves done.csv --hours 24", "no start hour"),
        ("backtest --curves done.csv --hours soon", "not a list of hours"),
        ("backtest --curves done.csv --hours 0.5 --model count", "whole hours"),
        ("backtest --curves done.csv --model oracle", "Choose from"),
        ("backtest --curves done.csv --as-of 2022-01-01", "applies to a store"),
        ("backtest --curves live.csv", "nothing to test"),
        ("backtest --curves absent.csv", "absent.csv"),
        ("backtest", "no store"),
        ("train --curves done.csv", "--save"),
        ("train --curves done.csv --save model.json --model forest", "cannot be saved"),
        ("predict --curves done.csv", "Leave the hours"),
    ],
)
def test_bad_input_is_explained(command, message):
    with pytest.raises(CrowdtapeError, match=message):
        run(f"popularity {command}")
