"""Every release opens the stores of those before it, and leaves those of later ones alone."""

import json
import shutil
from importlib.metadata import version

import polars as pl
import pytest
from typer.testing import CliRunner

from crowdtape.cli import build_app
from crowdtape.errors import StoreError
from crowdtape.importers.undo import undo_import
from crowdtape.records import ARTICLES, POSTS, TABLES
from crowdtape.store.store import FORMAT, Store
from crowdtape.studies import exports
from crowdtape.studies.tape import Tape
from tests.service.fakes import posts
from tests.store.release import RELEASES, bring_all, contents


@pytest.fixture(params=sorted(RELEASES.iterdir()), ids=lambda archive: archive.name)
def old(request, tmp_path):
    shutil.unpack_archive(request.param, tmp_path)
    return Store(tmp_path / "store")


def test_this_release_has_kept_a_store():
    assert list(RELEASES.glob(f"{version('crowdtape')}.*")), "Run `python -m tests.store.release`."


def test_every_row_reads_as_it_was_written(old, tmp_path):
    tables = {table.name: table for table in TABLES}
    for name, rows in json.loads((tmp_path / "rows.json").read_text()).items():
        found = contents(old, tables[name])
        assert [{column: row[column] for column in rows[0]} for row in found] == rows
    articles = exports.articles(Tape(old)).filter(pl.col("title").is_not_null())
    assert articles.select("title", "mentions").rows() == [("Bitcoin rises", 1)]


def test_its_ids_tombstones_and_imports_still_hold(old, tmp_path):
    assert undo_import(old, "news.csv").removed == 1
    assert bring_all(old, tmp_path / "files") == old.extent(ARTICLES).rows == 1
    old.append(POSTS, posts(1))
    assert old.extent(POSTS).rows == 4


@pytest.mark.parametrize(
    "words", ["import files", "undo btc.csv", "erase reddit:c1", "export posts", "status"]
)
def test_a_store_of_a_later_release_is_refused_untouched(words, old, tmp_path, monkeypatch):
    def state():
        return {path: path.stat().st_mtime_ns for path in (tmp_path / "store").rglob("*")}

    old.save("crowdtape.json", json.dumps({"format": FORMAT + 1}).encode())
    before = state()
    monkeypatch.chdir(tmp_path)
    with pytest.raises(StoreError, match="Upgrade crowdtape"):
        CliRunner().invoke(build_app(), words.split(), catch_exceptions=False)
    assert state() == before
