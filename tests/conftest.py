import json
import os
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest
from hypothesis import settings

from crowdtape.cli import main
from crowdtape.importers.importing import import_file
from crowdtape.importers.request import ImportOptions
from crowdtape.store.store import Store

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

DATA = Path(os.environ.get("CROWDTAPE_DATA", Path(__file__).parents[2] / "shared" / "data"))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """With CROWDTAPE_NO_SKIPS set, a test that lacks its data or library fails."""
    report = yield
    if report.skipped and os.environ.get("CROWDTAPE_NO_SKIPS"):
        report.outcome = "failed"
    return report


@pytest.fixture(scope="session")
def data():
    """The folder of real posts, news and prices."""
    if not DATA.is_dir():
        pytest.skip("set CROWDTAPE_DATA to the folder of real data")
    return DATA


@pytest.fixture(autouse=True)
def _never_the_users_store(tmp_path, monkeypatch):
    monkeypatch.setenv("CROWDTAPE_STORE", str(tmp_path / "store"))
    monkeypatch.setenv("CROWDTAPE_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("CROWDTAPE_SETTINGS", os.devnull)


@pytest.fixture
def store(tmp_path):
    """An empty store, which is also the one that commands use."""
    return Store(tmp_path / "store")


@pytest.fixture
def run(monkeypatch, capsys):
    """Run a command, check its status, and give what it printed."""

    def run(*words, status=0):
        monkeypatch.setattr(sys, "argv", ["crowdtape", *map(str, words)])
        with pytest.raises(SystemExit) as stop:
            main()
        printed = capsys.readouterr()
        assert stop.value.code == status, printed.err
        return printed

    return run


@pytest.fixture(scope="session")
def add_rows(tmp_path_factory):
    """Import a list of dicts, or a DataFrame, as a user would import a file."""

    def add(store, rows, *, model="vader", **options):
        path = tmp_path_factory.mktemp("rows") / "rows.parquet"
        pl.DataFrame(rows).write_parquet(path)
        return import_file(store, path, ImportOptions(model=model, **options))

    return add


@pytest.fixture(scope="session")
def fork():
    """Run jobs of `tests.store.workers` in real processes, which start warm."""
    command = [sys.executable, "-m", "tests.store.workers"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    env = os.environ | {"CROWDTAPE_SETTINGS": os.devnull}
    with subprocess.Popen(command, cwd=Path(__file__).parents[1], env=env, **pipes) as forker:

        def fork(jobs, root, seconds=None, *how):
            request = json.dumps([jobs, root, seconds, *how], default=str)
            print(request, file=forker.stdin, flush=True)
            return json.loads(forker.stdout.readline())

        yield fork
