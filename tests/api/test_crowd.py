import gc
import inspect
import subprocess
import sys
from datetime import UTC, date, datetime
from pathlib import Path

import pandas as pd
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from typer.testing import CliRunner

import crowdtape
from crowdtape.cli import build_app
from crowdtape.service.simulation import simulate
from crowdtape.studies.status import scorers

END = datetime(2024, 3, 5, tzinfo=UTC)


@pytest.fixture(scope="module")
def market():
    return simulate(END, days=200)


@pytest.fixture(scope="module")
def crowd(market):
    return crowdtape.load(**vars(market), model="vader")


def command(crowd, words, out):
    arguments = [*words.split(), "--store", str(crowd.tape.store.root), "--out", str(out)]
    result = CliRunner().invoke(build_app(), arguments, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result


def test_importing_the_package_loads_nothing_heavy():
    code = "import sys, crowdtape; print('polars' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"


def test_pandas_and_polars_give_the_same_tables(market, crowd):
    candles = market.candles.to_pandas().set_index("published_at").rename_axis(None)
    other = crowdtape.load(candles=candles, posts=market.posts.to_pandas(), model="vader")
    assert_frame_equal(other.candles("ETH"), crowd.candles("ETH"))
    assert_frame_equal(other.posts(start="2024-03-01"), crowd.posts(start=date(2024, 3, 1)))


def test_rescoring_changes_the_scorer_of_one_kind():
    crowd = crowdtape.load(posts=pl.DataFrame({"time": [END], "text": ["bullish"]}), model="vader")
    assert crowd.posts()["sentiment"].item() == crowd.rescore("crypto", kind="articles") == 0
    assert crowd.rescore("crypto") == 1
    assert crowd.posts()["sentiment"].item() > 0
    assert scorers(crowd.tape)["posts"].startswith("crypto@")


def test_a_pandas_series_and_two_rows_of_headings_are_read():
    days = pd.date_range("2024-01-01", periods=3)
    prices = {(name, "BTC-USD"): [1.0, 2, 3] for name in ("Open", "High", "Low", "Close")}
    crowd = crowdtape.load(candles=pd.DataFrame(prices, days.rename("Date")), coin="BTC")
    crowd.add(pd.Series([7, 8, 9], days), kind="series", name="mood")
    assert crowd.signals()["close", "series_mood"].rows() == [(1, 7), (2, 8), (3, 9)]


@pytest.mark.parametrize(
    ("words", "ask"),
    [
        ("export posts --coin ETH", lambda crowd: crowd.posts("ETH")),
        ("export articles --as-of 2024-03-01", lambda crowd: crowd.at("2024-03-01").articles()),
        ("export candles --coin BTC", lambda crowd: crowd.candles()),
        ("export signals --coin BTC --every 1h", lambda crowd: crowd.signals(every="1h")),
        ("top --by authors", lambda crowd: crowd.top(by="authors").table),
        ("frames fit", lambda crowd: crowd.frames_fit().table),
        (
            "frames fit --coin ETH --start 2024-03-01",
            lambda crowd: crowd.frames_fit(coin="ETH", start="2024-03-01").table,
        ),
        ("frames compare --coin ETH", lambda crowd: crowd.frames_compare(coin="ETH").table),
        (
            "volatility backtest --start 2024-02-01 --model log-har --text none",
            lambda crowd: (
                crowd.volatility_backtest(start="2024-02-01", model="log-har", text="none").table
            ),
        ),
    ],
)
def test_python_gives_what_the_command_gives(crowd, tmp_path, words, ask):
    command(crowd, words, out := tmp_path / "out.parquet")
    table = ask(crowd)
    assert table.height
    assert_frame_equal(table, pl.read_parquet(out))


def test_a_result_shows_and_plots_itself(crowd):
    result = crowd.volatility_backtest(start="2024-02-01", model="log-har", text="none")
    assert result.verdict.outcome == "no text"
    assert all(result.verdict.sentence in text for text in (repr(result), result._repr_html_()))
    assert "Forecast (log-har)" in [trace.name for trace in result.plot().data]


def test_titles_stay_text_in_a_notebook():
    page = {
        "published_at": ["2024-01-01T10:00"],
        "title": ["<b>x</b>"],
        "url": ["https://a.example/b"],
    }
    post = {"published_at": ["2024-01-01T11:00"], "text": ["https://a.example/b"]}
    crowd = crowdtape.load(articles=pl.DataFrame(page), posts=pl.DataFrame(post), model="vader")
    assert "&lt;b&gt;x" in crowd.top()._repr_html_()


def test_rows_set_aside_are_announced():
    posts = pd.DataFrame({"time": ["2024-01-01T10:00"] * 9 + ["soon"], "text": list("abcdefghij")})
    with pytest.warns(UserWarning, match="1 rows set aside"):
        crowd = crowdtape.load(posts=posts, model="vader")
    assert (crowd.posts().height, crowd.rejects().height) == (9, 1)


def test_loaded_data_leaves_nothing_behind(market):
    crowd = crowdtape.load(candles=market.candles.head(48)).at("2024-01-01")
    folder = Path(crowd.tape.store.root)
    gc.collect()
    assert crowd.candles().height == 48
    del crowd
    gc.collect()
    assert not folder.exists()


def test_what_is_no_table_is_refused():
    with pytest.raises(crowdtape.InputError, match="not a dict"):
        crowdtape.load(posts={"text": ["hi"]})


def test_a_refused_frame_is_not_named_as_a_file(market):
    with pytest.raises(crowdtape.InputError, match=r"^The frame: it does not say which coin"):
        crowdtape.load(candles=market.candles.drop("coin").head(48))


def test_frames_refuse_half_a_question(crowd):
    with pytest.raises(crowdtape.InputError, match="One period is missing"):
        crowd.frames_compare(before=("2024-02-01", "2024-02-10"))
    with pytest.raises(crowdtape.InputError, match="Cannot find 0 frames"):
        crowd.frames_fit(clusters=0)


def test_texts_are_scored_and_tagged():
    assert crowdtape.score(["great", None], model="vader") == [0.6249, None]
    assert crowdtape.tag_coins(["$ETH beats Bitcoin", "a link"]).to_list() == [["BTC", "ETH"], []]
    assert crowdtape.tag_coins("$ETH beats Bitcoin") == ["BTC", "ETH"]


def test_the_report_runs_what_it_can_and_loads_nothing(crowd, tmp_path):
    result = command(crowd, "report --coin DOGE", out := tmp_path / "report.html")
    page = out.read_text(encoding="utf-8").split("<script>")[0]
    assert crowd.top().table["headline"][0] in page
    assert "There are no candles for DOGE" in page
    assert "Left out volatility" in result.stderr
    assert f"polars {pl.__version__}" in page
    assert "src=" not in page


WITH_KEYWORDS = [
    name
    for name, method in inspect.getmembers(crowdtape.Crowd, inspect.isfunction)
    if inspect.getfullargspec(method).varkw and not name.startswith("_")
]


@pytest.mark.parametrize("name", WITH_KEYWORDS)
def test_an_unknown_keyword_is_refused_with_the_known_ones(crowd, name):
    given = [pl.DataFrame({"a": [1]})] if name in ("add", "audit") else []
    with pytest.raises(crowdtape.InputError, match=r"no keyword 'zzz' here. Choose from: \w+, "):
        getattr(crowd, name)(*given, zzz=1)


@pytest.mark.parametrize(("wrong", "right"), [("fee", "fee_bps"), ("seed", "seeds")])
def test_a_misspelt_keyword_gets_a_suggestion(crowd, wrong, right):
    with pytest.raises(TypeError, match=f"Did you mean {right}"):
        crowd.strategy_backtest(**{wrong: 1})


def test_a_mistyped_store_is_named_and_add_starts_one(market, tmp_path):
    crowd = crowdtape.open(tmp_path / "typo")
    assert "no store yet" in repr(crowd)
    for read in (crowd.posts, crowd.top, crowd.volatility, crowd.popularity_backtest, crowd.frames):
        with pytest.raises(crowdtape.NotEnoughDataError, match=r"no store at .*typo.*`add`"):
            read()
    assert not (tmp_path / "typo").exists()
    crowd.add(market.candles, kind="candles")
    assert crowd.candles("ETH").height
    assert crowdtape.load().posts().is_empty()
