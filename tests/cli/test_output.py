import csv
import io
import subprocess
import sys

import polars as pl
import pytest
from rich.console import Console

from crowdtape.cli.layout import Column, fitted
from crowdtape.cli.output import print_table, write_table
from crowdtape.cli.progress import progress_bar
from crowdtape.errors import InputError
from crowdtape.progress import tracked

HEAVY = {"numba", "pandas", "plotly", "scipy", "sklearn", "statsmodels", "torch", "xgboost"}


def test_a_spreadsheet_runs_no_text_as_a_formula(tmp_path):
    texts = ["=1+1", " @x", "-2+3", "-2", "a=b"]
    write_table(pl.DataFrame({"text": texts, "number": -1}), out := tmp_path / "out.csv")
    rows = list(csv.DictReader(out.read_text().splitlines()))
    assert [row["text"] for row in rows] == ["'=1+1", "' @x", "'-2+3", "-2", "a=b"]
    assert {row["number"] for row in rows} == {"-1"}


def test_a_terminal_obeys_no_text(capsys):
    print_table(pl.DataFrame({"text": ["\x1b[2J[bold]hi\u202e"]}))
    shown = capsys.readouterr().out
    assert "[2J[bold]hi" in shown
    assert not {"\x1b", "\u202e"} & set(shown)


@pytest.mark.parametrize("width", [50, 80, 110, 300])
def test_a_narrow_terminal_splits_no_figure_and_loses_none(width):
    figures = {f"share_of_kind_{n}": [f"{n}3.3%", f"-{n},234,567"] for n in range(1, 13)}
    stories = ["A long headline that goes on for a good while, and then some more", "Short"]
    cells = {"model": ["first", "second"], "story": stories} | figures
    console = Console(width=width, file=io.StringIO())
    for table in fitted([Column(*column) for column in cells.items()], width):
        console.print(table)
    shown = console.file.getvalue()
    assert {cell for column in figures.values() for cell in column} <= set(shown.split())
    assert "A long headline that goes" in shown
    assert shown.count("second") == shown.count("model") == {50: 5, 80: 3, 110: 2, 300: 1}[width]


def test_a_long_loop_gets_a_bar_only_while_one_is_shown(capsys, monkeypatch):
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    monkeypatch.setenv("TERM", "xterm")
    with progress_bar("Outer"):
        assert list(tracked("ab", "Inner")) == ["a", "b"]
    assert list(tracked("ab", "Unwatched")) == ["a", "b"]
    shown = capsys.readouterr().err
    assert "Inner" in shown
    assert "Unwatched" not in shown


def test_a_place_that_cannot_be_written_is_named(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="another --out"):
        write_table(pl.DataFrame({"a": [1]}), tmp_path / "file" / "out.csv")


@pytest.mark.parametrize(("word", "also"), [("--help", {"polars", "numpy"}), ("status", set())])
def test_quick_commands_import_nothing_heavy(store, add_rows, word, also):
    add_rows(store, [{"time": "2024-01-01T10:00", "text": "hi"}], kind="posts")
    command = [sys.executable, "-X", "importtime", "-m", "crowdtape", word]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stderr.splitlines()
    imported = {line.rsplit("|", 1)[-1].strip() for line in lines}
    assert "typer" in imported
    assert not imported & (HEAVY | also)
