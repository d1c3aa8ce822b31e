"""Keep a small store of this release, for later ones to open: `python -m tests.store.release`.

Run it once for each release, and never replace the archive of one that is out.
"""

import json
import shutil
import tempfile
from importlib.metadata import version
from pathlib import Path

import polars as pl

from crowdtape.importers.importing import import_file, plan
from crowdtape.importers.request import ImportOptions
from crowdtape.records import TABLES, TIME
from crowdtape.store.store import Store
from crowdtape.studies.erasing import erase_posts
from crowdtape.studies.tape import Tape
from tests.importers.samples import NOON, as_lines, comments

RELEASES = Path(__file__).with_name("releases")
FILES = {
    "reddit.jsonl": as_lines(comments([1, 2, 3])) + "not JSON\n",
    "no-ids.csv": "date,user,text\n2021-03-14 09:00Z,ann,Bitcoin is up\n",
    "news.csv": "date,title,url\n2021-03-14 08:00Z,Bitcoin rises,https://news.example/1\n",
    "btc.csv": "date,open,high,low,close\n2021-03-13,1,3,1,2\n2021-03-14,2,3,1,3\n",
    "mood.csv": "date,mood\n2021-03-13,0.5\n",
}
FILLERS = {pl.String: "x", pl.Int64: 1, pl.Float64: 0.5, pl.Boolean: False, TIME: NOON}


def bring_all(store, folder):
    """Import the files, and count the rows that were new."""
    tables = plan([folder], ImportOptions(model="vader"))
    return sum(import_file(store, *table).added for table in tables)


def contents(store, table):
    return json.loads(store.scan(table).sort(table.key).collect().write_json())


def make(folder):
    """`files`, the `store` that they went into, with a row in every table, and `rows.json`."""
    (folder / "files").mkdir()
    for name, content in FILES.items():
        (folder / "files" / name).write_text(content)
    store = Store(folder / "store")
    bring_all(store, folder / "files")
    erase_posts(Tape(store), ids=["reddit:c3"])
    for table in TABLES:
        if not store.extent(table).rows:
            row = {name: [FILLERS.get(dtype)] for name, dtype in table.columns.items()}
            store.append(table, pl.DataFrame(row))
    rows = {table.name: contents(store, table) for table in TABLES}
    (folder / "rows.json").write_text(json.dumps(rows))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        make(Path(scratch))
        print(shutil.make_archive(str(RELEASES / version("crowdtape")), "zip", scratch))
