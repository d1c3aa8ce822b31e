"""`crowdtape import` and `crowdtape undo`."""

import json
import os
import random
import subprocess
import sys

import polars as pl
import pytest

from crowdtape.importers.ordering import PIECES, in_time_order
from crowdtape.records import ARTICLES, CANDLES, COVERAGE, POSTS, SERIES, TABLES
from crowdtape.store.store import Store
from tests.importers.commands import small_batches
from tests.importers.samples import HOUR, NOON, as_lines, as_workbook, comments

VADER = ("--model", "vader")
PRICES = "date,open,high,low,close\n2021-03-13,1,3,1,2\n2021-03-14,2,3,1,3\n"
FILES = {
    "posts.csv": "date,user,text\n14 Mar 2021 12:30,Zoë,=Bitcoin é 🚀\nsoon,ann,Hello\n",
    "news/deep/news.jsonl": as_lines([{"date": "May 2, 2021", "title": "Up", "url": "a.example"}]),
    "eth-usd.csv": PRICES,
    "mood.csv": "date;mood\n2021-03-13;1.234,5\n",
    ".hidden/copy.csv": "x",
    "notes.md": "x",
}


@pytest.fixture
def folder(write):
    first, *_ = (write(content, name) for name, content in FILES.items())
    return first.parent


def contents(store, *left_out):
    """Every table that has rows, without the times at which they were stored."""
    rows = {table: Store(store.root).scan(table).drop("stored_at", *left_out) for table in TABLES}
    found = {table.name: sorted(map(repr, each.collect().rows())) for table, each in rows.items()}
    return {name: rows for name, rows in found.items() if rows and name != "state"}


def test_a_folder_is_counted_and_importing_it_again_changes_nothing(run, folder, store):
    first = run("import", folder, *VADER)
    assert "posts.csv: posts, 1 added, 0 repeated, 1 rejected\n" in first.out
    assert "  1 rejected: its time cannot be read\n" in first.out
    assert first.out.endswith("In all: 5 added, 0 repeated, 1 rejected\n")
    assert "export rejects" in first.err
    before = contents(store)
    again = json.loads(run("import", folder, "--json").out)
    assert (again["added"], again["repeated"], len(again["files"])) == (0, 5, 4)
    assert contents(store) == before


def test_a_refused_file_is_status_2_and_the_others_go_on(run, write, store):
    printed = run("import", "missing.csv", write(PRICES, "btc.csv"), status=2)
    assert "missing.csv: there is no such file" in printed.err
    assert store.extent(CANDLES).rows == 2


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (("--column", "text"), "Write it like --column text=text"),
        (("--timezone", "Mars"), "'Mars' is not a time zone"),
        (("--encoding", "hex"), "'hex' is not an encoding"),
        (("--model", "best"), "no scorer 'best'"),
        (("--kind", "candles"), "gives close"),
    ],
)
def test_a_bad_option_is_named_and_makes_no_store(options, cause, run, folder, store):
    assert cause in run("import", folder / "posts.csv", *options, status=2).err
    assert not store.exists


def test_a_coin_for_a_folder_yields_to_the_coin_that_a_file_names(run, write, held):
    run("import", write(PRICES, "eth-usd.csv"), write(PRICES, "prices.csv"), "--coin", "BTC")
    assert set(held(CANDLES, "coin")) == {"BTC", "ETH"}


def test_each_sheet_of_a_workbook_is_a_table(run, write, held):
    rows = [["date", "value"], ["2021-03-13", 1]]
    run("import", write(as_workbook(fear=rows, hope=rows), "moods.xlsx"))
    assert held(SERIES, "name") == ["fear", "hope"]


def test_a_dry_run_shows_the_reading_and_stores_nothing(run, folder, store):
    printed = run("import", folder / "posts.csv", "--dry-run").out
    for line in (
        "posts, 1 read, 1 rejected",
        "CSV with commas; layout: ordinary column names",
        "from 2021-03-14 12:30 to 2021-03-14 12:30 UTC",
        "author <- user",
        "=Bitcoin é 🚀",
    ):
        assert line in printed
    assert json.loads(run("import", folder, "--dry-run", "--json").out)["read"] == 5
    assert not store.root.exists()


def test_the_machines_zone_and_locale_change_nothing(run, folder, store, tmp_path):
    run("import", folder, *VADER)
    other = Store(tmp_path / "other")
    far = {"TZ": "NPT-5:45", "LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    command = [sys.executable, "-m", "crowdtape", "import", folder, *VADER, "--store", other.root]
    subprocess.run(command, env=os.environ | far, check=True)
    assert contents(other) == contents(store)


@pytest.mark.parametrize("suffix", [".csv", ".jsonl", ".parquet"])
def test_an_export_comes_back_as_it_was(suffix, run, folder, write, store, tmp_path):
    run("import", folder, write(as_lines([comments([1])[0] | {"body": "Up"}])), *VADER)
    other = Store(tmp_path / "other")
    for table in (POSTS, ARTICLES, SERIES):
        file = tmp_path / f"{table.name}{suffix}"
        run("export", table.name, "--out", file)
        run("import", file, *VADER, "--store", other.root)
        assert contents(other, "origin")[table.name] == contents(store, "origin")[table.name]


def test_a_shuffled_file_gives_what_a_sorted_one_does(run, write, store, tmp_path, monkeypatch):
    rows, other = comments(range(400)), Store(tmp_path / "other")
    run("import", write(as_lines(rows)), *VADER)
    random.Random(0).shuffle(rows)
    small_batches(monkeypatch.setattr)
    run("import", write(as_lines(rows)), *VADER, "--store", other.root)
    for table in ("posts", "links"):
        assert contents(other, "origin")[table] == contents(store, "origin")[table]
    first_known = pl.col("known_at").min()
    days = (each.scan(COVERAGE).group_by("start").agg(first_known) for each in (store, other))
    assert len({tuple(sorted(each.collect().rows())) for each in days}) == 1


def test_shuffled_batches_reach_the_store_in_short_spans(tmp_path):
    """Or else each would be checked against the whole store, and time would grow as its square."""
    times = pl.Series("published_at", [NOON + number * HOUR for number in range(40 * PIECES * 10)])
    batches = times.shuffle(seed=0).to_frame().iter_slices(PIECES * 10)
    ordered = in_time_order(((rows, pl.DataFrame()) for rows in batches), scratch=tmp_path)
    parts = [rows.to_series() for rows, _ in ordered if rows.height]
    assert pl.concat(parts).sort().equals(times)
    assert sum((part.max() - part.min()) / (times[-1] - times[0]) for part in parts) < 8
    assert not list(tmp_path.iterdir())


def test_undo_lists_imports_and_takes_each_back(run, folder, store):
    run("import", folder, *VADER)
    listed = json.loads(run("undo", "--json").out)
    assert [each["kind"] for each in listed] == ["candles", "series", "articles", "posts"]
    assert "2 rows removed" in run("undo", listed[0]["id"]).out
    for which in ("mood.csv", folder / "news/deep/news.jsonl", "posts.csv"):
        run("undo", which)
    assert contents(store) == {}
    assert "no import of posts.csv" in run("undo", "posts.csv", status=2).err


def test_a_wrong_zone_is_undone_by_id_and_the_right_import_stays(run, folder, held):
    run("import", folder / "posts.csv", *VADER)
    run("import", folder / "posts.csv", "--timezone", "Europe/Berlin")
    assert "names several imports" in run("undo", "posts.csv", status=2).err
    run("undo", json.loads(run("undo", "--json").out)[0]["id"])
    assert [at.hour for at in held(POSTS, "published_at")] == [11]


OVERLAPS = {
    "posts": (as_lines(comments([1, 2])), as_lines(comments([2, 30]))),
    "candles": (PRICES.replace(",3\n", ",2.5\n"), PRICES),
}


@pytest.mark.parametrize("kind", OVERLAPS)
def test_after_undo_the_store_is_as_if_that_import_never_was(kind, run, write, store, tmp_path):
    wrong, right = map(write, OVERLAPS[kind], ("wrong", "right"))
    run("import", wrong, "--coin", "LTC", *VADER)
    for root in (store.root, tmp_path / "other"):
        run("import", right, "--coin", "LTC", *VADER, "--store", root)
    assert "gave them again" in run("undo", wrong).out
    assert contents(store) == contents(Store(tmp_path / "other"))


def test_undo_that_was_cut_short_is_finished_by_the_next(run, write, held, monkeypatch):
    wrong, right = map(write, OVERLAPS["posts"], ("wrong", "right"))
    run("import", wrong, right, *VADER)
    with monkeypatch.context() as patch:
        patch.setattr("crowdtape.importers.undo.import_file", lambda *_: sys.exit(9))
        run("undo", wrong, status=9)
    run("undo", wrong)
    assert held(POSTS, "id") == ["reddit:c2", "reddit:c30"]


def test_undo_asks_before_it_removes_rows_that_no_file_can_give_again(run, write, held):
    wrong, right = map(write, OVERLAPS["posts"], ("wrong", "right"))
    run("import", wrong, right, *VADER)
    right.unlink()
    assert "--force" in run("undo", wrong, status=2).err
    assert len(held(POSTS, "id")) == 3
    assert "lost the rows that it shared" in run("undo", wrong, "--force").out
    assert held(POSTS, "id") == ["reddit:c30"]
