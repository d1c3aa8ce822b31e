"""`calls`, from files to output."""

import json

import polars as pl
import pytest

from crowdtape.store.store import Store
from crowdtape.studies.tape import SIMULATED
from tests.calls.markets import chatter, closes

PRICES = closes(200)


@pytest.fixture(scope="module")
def folder(tmp_path_factory, add_rows):
    store = Store(folder := tmp_path_factory.mktemp("store"))
    for coin in ("BTC", "ETH"):
        add_rows(store, PRICES, coin=coin)
    posts = chatter(PRICES, foresight=0.8).with_columns(text="[red]\x1b[2J " + pl.col("text"))
    add_rows(store, posts.with_columns(followers=50_000, replies=2), kind="posts")
    store.set(SIMULATED, "yes")
    return folder


@pytest.fixture
def run(folder, run):
    def answer(*words, status=0):
        printed = run("calls", *words, "--store", folder, status=status)
        return printed.err if status == 2 else printed.out

    return answer


def test_a_backtest_writes_its_days_and_ends_in_the_verdict(run, tmp_path):
    out, chart = tmp_path / "days.csv", tmp_path / "chart.html"
    days = ("--start", "2020-04-20", "--end", "2020-07-15")
    printed = run("backtest", *days, "--model", "crf", "--out", out, "--chart", chart)
    rows = pl.read_csv(out)
    assert rows.columns[:5] == ["day", "p_buy", "p_hold", "p_sell", "call"]
    assert (rows["day"][0], rows["day"][-1]) == ("2020-04-20", "2020-07-15")
    assert rows[:, 1:4].sum_horizontal().to_numpy() == pytest.approx(1)
    assert printed.startswith("SIMULATED")
    assert "prices + crf" in printed
    assert printed.splitlines()[-1].startswith("Text, read beside prices,")
    assert "(simulated data)" in chart.read_text()


def test_today_shows_posts_as_text(run):
    printed = run("today", "--top", "2")
    assert "BTC on 2020-07-19 UTC" in printed
    assert printed.count("[red]") == 2
    assert "\x1b" not in printed


def test_a_coin_without_posts_is_called_from_prices_at_any_threshold(run):
    usual, strict = (
        json.loads(run("today", "--coin", "eth", "--threshold", size, "--json"))
        for size in (0.05, 0.1)
    )
    assert (usual["posts"], usual["record"]["verdict"]["outcome"]) == ([], "no text")
    assert strict["chances"]["hold"] > usual["chances"]["hold"] + 0.1


def test_explain_leaves_out_hindsight(run, tmp_path):
    found = json.loads(run("explain", "--json", "--chart", tmp_path / "chart.html"))
    assert [row["feature"] for row in found["relevance"]] == ["words", "topics"]
    assert len(found["topics"]) == 9
    assert "Before a sell" in (tmp_path / "chart.html").read_text()


def test_reproduce_sets_the_thesis_beside_its_controls(run, tmp_path):
    choice = ("--model", "naive-bayes", "--feature", "words", "--min-followers", 10_000)
    printed = run("reproduce", "--sample", 150, *choice, "--out", tmp_path / "table.csv")
    (row,) = pl.read_csv(tmp_path / "table.csv").to_dicts()
    assert min(row["its_protocol"], row["walk_forward"]) > row["labels_shuffled"] + 0.2
    assert "49.7%" in printed
    assert "Folds of whole days" in printed


@pytest.mark.parametrize(
    ("words", "remedy"),
    [
        (("backtest", "--model", "oracle"), "naive-bayes"),
        (("backtest", "--feature", "likes"), "topics"),
        (("backtest", "--feature", "replies"), "hindsight"),
        (("backtest", "--min-followers", "10"), "read before"),
        (("backtest", "--threshold", "5"), "0.05 means 5%"),
        (("backtest", "--variants", "0"), "1 or more"),
        (("backtest", "--posts-a-day", "0"), "1 or more"),
        (("backtest", "--start", "2021-01-01"), "Choose days between"),
        (("backtest", "--start", "2020-07-19"), "earlier --start"),
        (("backtest", "--coin", "eth", "--model", "forest"), "default model"),
        (("today", "--as-of", "2020-01-20"), "38 days"),
        (("explain", "--coin", "eth"), "Import some"),
        (("reproduce", "--model", "prices"), "forest"),
        (("reproduce", "--sample", "5", "--model", "forest"), "90 or more"),
    ],
)
def test_bad_input_exits_2_with_a_remedy(run, words, remedy):
    assert remedy in run(*words, status=2)
