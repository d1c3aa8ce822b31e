"""Taking an import back, so that the store is as if it had never been made."""

from dataclasses import dataclass
from pathlib import Path

import polars as pl

from crowdtape.errors import InputError
from crowdtape.importers.history import Import, imports
from crowdtape.importers.importing import import_file
from crowdtape.records import (
    ARTICLES,
    CANDLES,
    COVERAGE,
    IMPORTS,
    LINKS,
    POSTS,
    REJECTS,
    SCORES,
    SERIES,
    TAGS,
    Table,
)
from crowdtape.store.store import Store

MAIN = {"posts": POSTS, "articles": ARTICLES, "candles": CANDLES, "series": SERIES}


@dataclass(frozen=True)
class Undone:
    """What an undo did."""

    origin: str
    removed: int
    """How many posts, articles, candles or values fewer the store holds."""
    reread: list[str]
    """The overlapping imports whose files gave their rows again."""
    missing: list[str]
    """The overlapping imports whose files are gone or changed, so that they lost shared rows."""


def undo_import(store: Store, which: str | Path, *, force: bool = False) -> Undone:
    """Remove what one import stored. `which` is its id, or its file's name or path.

    The store holds each row once, as the first import read it. So the imports that had the same
    rows are read again from their files, and without `force` those must still be there. After a
    fault, undoing again finishes the job.
    """
    target = find_import(store, which)
    with store.writing():
        leaning = _leaning(target, imports(store))
        reread = [each for each in leaning if each.repeatable]
        missing = [each.origin for each in leaning if each not in reread]
        if missing and not force:
            raise InputError(
                f"{', '.join(missing)} shares rows with {target.origin}, and its file is gone or "
                "has changed. Put it back, or remove the shared rows too with --force."
            )
        table, before = MAIN[target.kind], store.extent(MAIN[target.kind]).rows
        _remove(store, table, target.origin)
        if table in (CANDLES, SERIES):  # Their corrections become first versions.
            store.delete(table, pl.col("origin").is_in([each.origin for each in reread]))
        for each in reread:
            import_file(store, each.path, each.options)
        store.delete(
            IMPORTS, pl.any_horizontal(pl.col("origin", "leans_on").eq_missing(target.origin))
        )
        removed = before - store.extent(table).rows
    return Undone(target.origin, removed, [each.origin for each in reread], missing)


def find_import(store: Store, which: str | Path) -> Import:
    """The one import with that id, or of the file with that name or path."""
    name, path = str(which), Path(which).absolute()
    every = imports(store)
    found = [each for each in every if name in (each.id, f"#{each.id}", each.origin)]
    found = found or [each for each in every if each.path.resolve() == path.resolve()]
    found = found or [each for each in every if name in (each.path.name, each.options.member)]
    if len(found) > 1:
        origins = ", ".join(each.origin for each in found)
        raise InputError(f"{name} names several imports ({origins}). Give the id after the #.")
    if not found:
        raise InputError(f"There is no import of {name}. List them with `crowdtape undo`.")
    return found[0]


def _leaning(target: Import, every: list[Import]) -> list[Import]:
    """The imports that lean on `target`; for figures, also on one that does."""
    origins = {target.origin}
    while more := {each.origin for each in every if each.leans_on & origins} - origins:
        origins |= more
        if MAIN[target.kind] in (POSTS, ARTICLES):
            break
    return [each for each in every if each.origin in origins and each != target]


def _remove(store: Store, table: Table, origin: str) -> None:
    """Coverage goes first, so that no day looks quiet meanwhile."""
    its = pl.col("origin") == origin
    store.delete(COVERAGE, its)
    if table in (POSTS, ARTICLES):
        ids = store.scan(table).filter(its).select("id")
        stale = ids.join(store.scan(SCORES), on="id", how="semi").collect(engine="streaming")
        store.delete(SCORES, pl.col("id").is_in(stale["id"].implode()))
    for each in (table, LINKS, TAGS, REJECTS):
        store.delete(each, its)
