import json

import polars as pl
import pytest
from typer.testing import CliRunner

from crowdtape.cli import build_app
from crowdtape.errors import InputError


def run(*arguments):
    return CliRunner().invoke(build_app(), list(map(str, arguments)), catch_exceptions=False).stdout


def test_fit_names_each_exported_posts_frame(add_posts, tmp_path):
    posts, out = add_posts(10), tmp_path / "out.csv"
    run("export", "posts", "--out", out)
    ids = pl.read_csv(out)["id"]
    assert "Largest frame" in run("frames", "fit", "--out", out)
    assert pl.read_csv(out)["id", "frame"].rows() == list(zip(ids, posts["subject"], strict=True))

    said = json.loads(run("frames", "fit", "--clusters", 3, "--seed", 4, "--json"))
    assert (said["posts"], said["stability"]) == (200, 1)
    run("frames", "rename", "f2", "Mine")
    run("frames", "assign", "--out", out)
    assert pl.read_csv(out).filter(frame="Mine").height == said["frames"][1]["size"]


@pytest.mark.parametrize(
    ("command", "said", "column"),
    [
        ("show --every 1w", "Typical of <b>Law</b>", "share"),
        ("compare", "These differ between the periods: trading", "p_value"),
        ("momentum", "No frame is shown to differ", "buy"),
        ("inspect", "p < 0.001", "x"),
    ],
)
def test_each_question_prints_writes_and_draws(
    add_posts, add_prices, tmp_path, command, said, column
):
    add_prices([0.06, 0, -0.06] * 8)
    add_posts(20, mix=lambda day: (0.7, 0.2, 0.1) if day < 10 else (0.1, 0.2, 0.7))
    assert "court, senate" in run("frames", "add", "<b>Law</b>", "--words", "court, senate")
    out, chart = tmp_path / "out.parquet", tmp_path / "chart.html"
    assert said in run("frames", *command.split(), "--out", out, "--chart", chart)
    assert pl.read_parquet(out)[column].count()
    assert "&lt;b&gt;Law" in chart.read_text(encoding="utf-8").replace("\\u0026", "&")
    assert json.loads(run("frames", *command.split(), "--json"))["kind"] == "guided"


def test_shares_are_exported_on_request(add_posts):
    posts = add_posts(1)
    (row,) = json.loads(run("export", "signals", "--frames", "--json"))
    assert row["frames_trading"] == (posts["subject"] == "trading").mean()
    assert "frames_" not in run("export", "signals", "--json")


@pytest.mark.parametrize(
    ("command", "remedy"),
    [
        ("fit --method dec", "--clusters"),
        ("fit --clusters 0", "2 to 100"),
        ("compare --before 2021-01-01..2021-01-02", "--after"),
        ("compare --before 2021-01-02..2021-01-01 --after 2021-01-03..2021-01-04", "Swap"),
        ("show --every 2d", "1d, 1w, 1mo"),
    ],
)
def test_bad_options_name_the_remedy(add_posts, command, remedy):
    add_posts(4)
    with pytest.raises(InputError, match=remedy):
        run("frames", *command.split())
