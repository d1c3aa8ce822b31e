"""The examples in docs/store.md, run as they stand."""

import re
from pathlib import Path

import polars as pl
import pytest

from crowdtape.records import POSTS, TABLES
from crowdtape.store.store import FORMAT
from tests.service.fakes import DAY, START, post, posts

PAGE = (Path(__file__).parents[2] / "docs" / "store.md").read_text(encoding="utf-8")
EXAMPLES = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)


@pytest.mark.parametrize("engine", ["polars", "duckdb", "QueryBuilder"])
def test_other_engines_read_the_tables_as_they_are(store, monkeypatch, engine):
    store.append(POSTS, posts(post(1, sentiment=0.5), post(2, sentiment=-1.0)))
    store.append(POSTS, posts(post(3, sentiment=0.25), post(4, START + 5 * DAY, sentiment=1.0)))
    store.delete(POSTS, pl.col("id") == "bluesky:post2")  # Its old file is still in the folder.
    store.tidy(POSTS)
    monkeypatch.chdir(store.root.parent)
    (example,) = (each for each in EXAMPLES if engine in each.partition("\n")[0])
    exec(example, names := {})
    assert pl.DataFrame(names["by_month"]).rows() == [(202603, 2, 0.375), (202604, 1, 1.0)]


def test_the_page_names_every_table_and_the_format():
    assert [table.name for table in TABLES if f"`{table.name}`" not in PAGE] == []
    assert f'{{"format": {FORMAT}}}' in PAGE
