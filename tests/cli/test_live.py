"""The commands of the live service as a user runs them, against stand-ins on loopback."""

import json
import os
import re
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path

import httpx
import pytest

from crowdtape.cli import main
from crowdtape.records import LEDGER, POSTS
from crowdtape.store.reopening import reopening
from crowdtape.store.store import Store
from tests.standins.bluesky import Bluesky
from tests.store.disk import files_holding

HEAVY = ("numba", "sklearn", "xgboost", "scipy", "pandas", "pyarrow", "plotly", "fastapi", "torch")


@pytest.fixture
def crowdtape(monkeypatch, capsys):
    def call(*arguments):
        monkeypatch.setattr(sys, "argv", ["crowdtape", *map(str, arguments)])
        with pytest.raises(SystemExit) as stopped:
            main()
        out, err = capsys.readouterr()
        return stopped.value.code, out, err

    return call


@pytest.fixture
def store():
    return Store(os.environ["CROWDTAPE_STORE"])


@pytest.fixture
def bluesky():
    with Bluesky() as standin:
        standin.options = ["--only", "bluesky", "--source-url", f"bluesky={standin.url}"]
        yield standin


@contextmanager
def running(bluesky):
    command = [sys.executable, "-m", "crowdtape", "run", "--port", "0", *bluesky.options]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as service:
        try:
            said = service.stderr.readline() + service.stderr.readline()
            service.url = re.search(r"http://\S+", said)[0]
            yield service
        finally:
            service.kill()


def wait_for(condition):
    for _ in range(1000):
        if reopening(condition):
            return
        time.sleep(0.25)
    pytest.fail("it never happened")


def test_run_collects_forecasts_serves_and_survives_a_kill(crowdtape, store, bluesky, monkeypatch):
    def say(number, **how):
        link = f"https://news.example/story{number % 2}"
        return bluesky.post(f"bitcoin post {number}.", did=f"did:plc:u{number}", link=link, **how)

    def texts():
        return sorted(store.scan(POSTS).collect()["text"])

    monkeypatch.setenv("CROWDTAPE_SERVICE__COMMIT_SECONDS", "0.1")
    say(0, at=datetime.now(UTC) - timedelta(minutes=30))
    with running(bluesky):
        wait_for(lambda: bluesky.requests)
        regretted = say(1)
        bluesky.post("something else")
        wait_for(lambda: len(texts()) == 2)  # The first came by the first run's backfill.
    say(2)
    bluesky.delete(regretted)
    with running(bluesky) as service:
        wait_for(lambda: len(texts()) == 3 and store.extent(LEDGER).rows)
        assert httpx.get(service.url, trust_env=False, timeout=60).status_code == 200
        assert crowdtape("status", "--check")[0] == 0
        code, _, err = crowdtape("run", "--port", "0", *bluesky.options)
        assert (code, "Another `crowdtape run`" in err) == (2, True)
        service.send_signal(signal.SIGTERM)
        assert (service.wait(60), "Traceback" in service.stderr.read()) == (0, False)
    assert texts() == ["bitcoin post 0.", "bitcoin post 2."]
    assert not files_holding(store.root, "post 1.") + files_holding(store.root, "did:plc:u1")
    code, out, _ = crowdtape("status", "--check", "--json")
    assert (code, json.loads(out)["sources"][0]["state"]) == (1, "stopped")
    assert "popularity: loss is" in crowdtape("ledger")[1]
    assert "forecasts came out the same" in crowdtape("ledger", "--replay")[1]


def test_backfill_says_what_it_could_not_cover(crowdtape, store, bluesky):
    now = datetime.now(UTC)
    for hours in (60, 30, 3):
        bluesky.post(f"bitcoin {hours} hours ago", at=now - timedelta(hours=hours))
    bluesky.post("the stream goes on", at=now + timedelta(minutes=10))
    code, out, err = crowdtape("backfill", *bluesky.options, "--json")
    (result,) = json.loads(out)
    assert (code, result["state"], result["rows"]) == (0, "done", 2)
    assert 0.1 < result["share"] < 36 / 168
    assert "not covered" in err
    assert "Erased 2 posts" in crowdtape("erase", "--author", "did:plc:ann")[1]
    assert "0 new rows" in crowdtape("backfill", *bluesky.options)[1]


@pytest.mark.parametrize(
    ("more", "message"),
    [
        (["--only", "blusky"], "no source named 'blusky'"),
        (["--source-url", "ws://127.0.0.1:1"], "names no source"),
        (["--start", "2026-02-02", "--end", "2026-02-01"], "is after the end"),
    ],
)
def test_bad_options_are_refused_before_any_contact(crowdtape, store, bluesky, more, message):
    code, _, err = crowdtape("backfill", *bluesky.options, *more)
    assert (code, message in err, bluesky.requests, store.exists) == (2, True, [], False)


def test_init_writes_a_private_file_once(crowdtape, tmp_path):
    path = tmp_path / "new" / "settings.toml"
    assert crowdtape("init", "--settings", path)[0] == 0
    assert path.stat().st_mode & 0o077 == 0
    assert path.read_text() == crowdtape("init", "--print")[1]
    assert crowdtape("init", "--settings", path)[0] == 2


def test_status_loads_no_heavy_library_and_creates_nothing(store):
    command = [sys.executable, "-X", "importtime", "-m", "crowdtape", "status"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    loaded = set(re.findall(r"\| +(\w+)$", done.stderr, re.MULTILINE))
    assert "polars" in loaded
    assert loaded.isdisjoint(HEAVY)
    assert "It is empty" in done.stdout
    assert not Path(store.root).exists()
