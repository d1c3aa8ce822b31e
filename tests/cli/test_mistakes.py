import pytest


@pytest.mark.parametrize(
    "words",
    [
        "top",
        "export candles",
        "export signals",
        "popularity backtest",
        "volatility forecast",
        "frames compare",
        "report --out report.html",
        "undo",
    ],
)
def test_a_mistyped_store_is_named(run, tmp_path, monkeypatch, words):
    monkeypatch.chdir(tmp_path)
    (line,) = run(*words.split(), "--store", "typo", status=2).err.splitlines()
    assert line.startswith("Error: There is no store at")
    assert "typo" in line
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("table", ["posts", "articles", "signals"])
def test_an_export_says_when_nothing_names_its_coin(run, store, add_rows, table):
    add_rows(store, [{"time": "2024-01-01T10:00", "text": "Bitcoin is up"}], kind="posts")
    assert "No post or article names BITCOIN" in run("export", table, "--coin", "bitcoin").err
    assert "No post" not in run("export", table, "--coin", "btc").err
