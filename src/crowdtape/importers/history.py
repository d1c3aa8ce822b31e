"""The record of imports, by which each can be told apart and undone."""

import json
import zlib
from dataclasses import asdict, dataclass, replace
from datetime import datetime
from functools import lru_cache
from pathlib import Path

import polars as pl

from crowdtape.importers.layouts import Kind
from crowdtape.importers.request import ImportOptions
from crowdtape.records import IMPORTS, TIME, Table
from crowdtape.store.store import Store

MARK = " #"
"""Parts the file's name from the import's id in an `origin`."""


@dataclass(frozen=True)
class Import:
    """One file, as it was then, read with one set of options."""

    origin: str
    kind: Kind
    path: Path
    options: ImportOptions
    at: datetime
    leans_on: frozenset[str]
    """The origins that had already stored some of its rows, or earlier versions of them."""

    @property
    def id(self) -> str:
        return self.origin.rpartition(MARK)[2]

    @property
    def repeatable(self) -> bool:
        """Whether the file is still there, unchanged."""
        return self.path.is_file() and origin_of(self.path, self.options) == self.origin


def origin_of(path: Path, options: ImportOptions) -> str:
    """The file's name, and an id from its content and `options`. Importing it again keeps both."""
    given = {name: value for name, value in asdict(_kept(options)).items() if value}
    stat = path.stat()
    facts = json.dumps(
        [_digest(path, stat.st_size, stat.st_ctime_ns), path.name, given], sort_keys=True
    )
    name = "/".join(filter(None, (path.name, options.member))).encode(errors="replace").decode()
    return f"{name}{MARK}{zlib.crc32(facts.encode()):08x}"


def record(store: Store, origin: str, kind: Kind, path: Path, options: ImportOptions) -> None:
    """Write an import down. This comes before its first row, so that a part can be undone too."""
    how = json.dumps(
        {"kind": kind, "path": str(path.absolute()), "options": asdict(_kept(options))}
    )
    store.append(IMPORTS, pl.DataFrame({"origin": [origin], "how": [how]}))


def record_overlap(store: Store, origin: str, table: Table, rows: pl.DataFrame) -> None:
    """Write down which other origins hold any of `rows`, or other versions of them."""
    start, end = table.reach(rows)
    others = store.scan(table, start=start, end=end).filter(pl.col("origin") != origin)
    shared = others.join(rows.lazy(), on=table.moment, how="semi", nulls_equal=True)
    holders = shared.select(leans_on=pl.col("origin").unique()).collect(engine="streaming")
    store.append(IMPORTS, holders.with_columns(origin=pl.lit(origin)))


def imports(store: Store) -> list[Import]:
    """Those that have not been undone, oldest first."""
    grouped = store.scan(IMPORTS).sort("stored_at").group_by("origin", maintain_order=True)
    found = grouped.agg(
        pl.col("how").drop_nulls().last(),
        pl.col("stored_at").min(),
        pl.col("leans_on").drop_nulls(),
    )
    return [
        Import(
            origin,
            how["kind"],
            Path(how["path"]),
            ImportOptions(**how["options"]),
            at,
            frozenset(leans),
        )
        for origin, text, at, leans in found.drop_nulls("how").collect().rows()
        for how in [json.loads(text)]
    ]


def import_table(store: Store) -> pl.DataFrame:
    """The imports as people list them, each with the options that were given."""
    schema = dict.fromkeys(("id", "imported_at", "kind", "file", "options"), pl.String)
    rows = (
        (each.id, each.at, each.kind, str(each.path), _in_words(each.options))
        for each in imports(store)
    )
    return pl.DataFrame(list(rows), schema, schema_overrides={"imported_at": TIME}, orient="row")


def _in_words(options: ImportOptions) -> str:
    given = asdict(replace(options, several=False)).items()
    return ", ".join(f"{name} {value}" for name, value in given if value)


def _kept(options: ImportOptions) -> ImportOptions:
    """Without what makes no difference to the rows."""
    several = options.several and bool(options.coin)
    return replace(options, model=None, several=several, columns=dict(options.columns))


@lru_cache(maxsize=8)
def _digest(path: Path, *_version: int) -> int:
    digest = 0
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            digest = zlib.crc32(block, digest)
    return digest
