"""The examples, and the manual's `python` and `console` blocks, run as they are written."""

import re
import runpy
import shlex
import sys
from datetime import UTC, datetime
from pathlib import Path

import pytest
from typer.testing import CliRunner

from crowdtape.cli import build_app
from crowdtape.service.simulation import simulate

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / f"docs/{name}.md" for name in ("python", "coins", "scorers", "sentiment")]
"""Those whose Python needs nothing but files. Others name a bucket, or go into a trading bot."""


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"))


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    """A working folder with a simulated user's files."""
    market = simulate(datetime(2024, 1, 1, tzinfo=UTC), days=250)
    market.candles.filter(coin="BTC").drop("coin").write_csv(tmp_path / "btc.csv")
    market.articles.write_csv(tmp_path / "headlines.csv")
    market.posts.write_csv(tmp_path / "posts.csv")
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("words", "said", "chart"),
    [
        ("news_paper.py posts.csv", "szabo-huberman", "popularity.html"),
        ("blog.py btc.csv headlines.csv posts.csv", "buy-and-hold", "equity.html"),
        ("thesis.py btc.csv posts.csv", "store of value", "frames.html"),
    ],
)
def test_an_example_runs(words, said, chart, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", words.split())
    runpy.run_path(str(ROOT / "examples" / sys.argv[0]))
    assert said in capsys.readouterr().out
    assert Path(chart).stat().st_size


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_python_runs(page):
    names = {}
    for block in blocks(page, "python"):
        exec(compile(block, str(page), "exec"), names)
    assert names.keys() > {"__builtins__"}


def test_getting_started_runs():
    lines = "".join(blocks(ROOT / "docs/start.md", "console")).splitlines()
    assert lines
    for line in lines:
        result = CliRunner().invoke(build_app(), shlex.split(line)[1:], catch_exceptions=False)
        assert result.exit_code == 0, (line, result.output)
