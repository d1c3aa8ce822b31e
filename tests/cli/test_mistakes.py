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


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("volatility backtest --start 2024-13-01", "'--start': '2024-13-01' is not a day"),
        ("sentiment train labels.csv --until then", "'then' is not a day"),
        ("serve --port 70000", "--port"),
        ("top --limit many", "--limit"),
        ("top --limt 3", "--limit"),
        ("import a.csv --kind poems", "candles"),
        ("import", "paths"),
        ("volatility forcast", "forecast"),
    ],
)
def test_a_wrong_command_line_is_one_plain_line(run, words, cause):
    printed = run(*words.split(), status=2)
    (line,) = printed.err.splitlines()
    assert line.startswith("Error: ")
    assert cause in line
    assert f"See `crowdtape {words.split()[0]}" in line
    assert not printed.out


@pytest.mark.parametrize("words", ["", "frames"])
def test_a_bare_group_shows_its_help(run, words):
    printed = run(*words.split(), status=2)
    assert "Usage" in printed.out
    assert not printed.err


@pytest.mark.parametrize("words", ["top", "popularity explore", "undo", "export rejects"])
def test_a_command_that_opens_a_store_finds_it_in_the_settings(run, tmp_path, monkeypatch, words):
    monkeypatch.delenv("CROWDTAPE_STORE")
    (settings := tmp_path / "mine.toml").write_text('store = "elsewhere"')
    assert "elsewhere" in run(*words.split(), "--settings", settings, status=2).err
