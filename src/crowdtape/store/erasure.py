"""Erasing posts and accounts from every table, and barring their return.

A deletion is first only noted, which hides it from readers. `erase` then rewrites the files that
hold it. The note goes last, so an erasure that was cut short is finished by the next.
"""

import json
from collections.abc import Callable, Collection

import polars as pl

from crowdtape.records import (
    DELETIONS,
    POSTS,
    REJECTS,
    TABLES,
    TIME,
    TOMBSTONES,
    Table,
    fingerprint,
)
from crowdtape.store.store import Store

HOLDERS = (*(table for table in TABLES if table.personal), DELETIONS)
SHORTEST_TRACE = 3


def note_deleted(
    store: Store, *, posts: Collection[str] = (), accounts: Collection[str] = ()
) -> None:
    """Hide these posts, by `id`, and all posts of these accounts, by `author`, until `erase`."""
    notes = [*((post, False) for post in posts), *((account, True) for account in accounts)]
    store.append(DELETIONS, pl.DataFrame(notes, dict(DELETIONS.columns), orient="row"))


def without_deleted(store: Store, table: Table, rows: pl.LazyFrame) -> pl.LazyFrame:
    """`rows` of `table` without those that wait to be erased, whenever that was asked."""
    if not table.personal or not store.extent(DELETIONS).rows:
        return rows
    return rows.remove(_naming(table, store.until(None).scan(DELETIONS).collect()))


def erase(store: Store, *, at_once: bool = True, first: Callable[[], None] = lambda: None) -> int:
    """Erase all that was noted as deleted, and count the posts.

    Replaced files leave the disk `at_once`, or else by a later call once readers have had time.
    `first` is called before any post goes, and not if none does.
    """
    if not store.exists:
        return 0
    with store.writing():
        notes, erased = store.scan(DELETIONS).collect(), 0
        if notes.height:
            posts = _doomed(store, notes)
            if posts.height:
                first()
            erased = _remove(store, notes, posts)
            store.delete(DELETIONS, pl.col("value").is_not_null())
        for table in HOLDERS:
            (store.purge if at_once else store.tidy)(table)
    return erased


def _naming(table: Table, notes: pl.DataFrame) -> pl.Expr:
    """Whether a row of `table` is of a post or an account in `notes`."""
    posts, accounts = notes.remove("account")["value"], notes.filter("account")["value"]
    return pl.any_horizontal(
        _among(name, accounts if name == "author" else posts) for name in table.personal
    )


def _among(column: str, values: pl.Series) -> pl.Expr:
    return pl.col(column).is_in(values.implode()).fill_null(False)


def _doomed(store: Store, notes: pl.DataFrame) -> pl.DataFrame:
    """The posts that the notes name, and their reposts, which may hold a copy of their text."""
    rows = store.scan(POSTS).select("id", "author", "text", "repost_of", POSTS.time)
    named = rows.filter(_naming(POSTS, notes)).collect(engine="streaming")
    if named.is_empty():
        return named
    reposts = rows.filter(_among("repost_of", named["id"])).collect(engine="streaming")
    return pl.concat([named, reposts])


def _remove(store: Store, notes: pl.DataFrame, posts: pl.DataFrame) -> int:
    """Posts go last, since they say what to look for in the other tables."""
    gone = pl.concat([notes.select("value", "account"), posts.select(value="id", account=False)])
    rejected = _traces(gone, posts) if store.extent(REJECTS).rows else pl.lit(False)
    rejects = store.scan(REJECTS).filter(rejected).collect()["row"]
    accounts = notes.filter("account", _among("value", posts["author"]))["value"]
    bury(store, posts=pl.concat([posts["id"], rejects]).to_list(), accounts=accounts.to_list())
    store.delete(REJECTS, rejected)
    for table in HOLDERS:
        if table not in (POSTS, REJECTS, DELETIONS):
            store.delete(table, _naming(table, gone))
    if posts.is_empty():
        return 0
    times = posts[POSTS.time]  # They spare a second search of every id.
    then = pl.col(POSTS.time).is_between(pl.lit(times.min()), pl.lit(times.max()))
    return store.delete(POSTS, then & _among("id", posts["id"]))


def bury(store: Store, *, posts: Collection[str] = (), accounts: Collection[str] = ()) -> None:
    """Bar these posts for good, and whatever these accounts had posted by now."""
    stones = [*((post, None) for post in posts), *((name, store.clock()) for name in accounts)]
    rows = pl.DataFrame(stones, {"value": pl.String, "until": TIME}, orient="row")
    store.append(TOMBSTONES, rows.with_columns(mark=fingerprint(pl.col("value"))))


def _traces(gone: pl.DataFrame, posts: pl.DataFrame) -> pl.Expr:
    """Whether a rejected row holds one of these ids, names or texts, as is or as JSON or CSV."""
    bare = gone["value"].str.replace(r"^[a-z]+:", "")
    texts = posts["text"].drop_nulls().to_list()
    escaped = [
        json.dumps(text, ensure_ascii=only)[1:-1] for text in texts for only in (False, True)
    ]
    traces = [*bare, *texts, *escaped, *(text.replace('"', '""') for text in texts)]
    return pl.col("row").str.contains_any([each for each in traces if len(each) >= SHORTEST_TRACE])
