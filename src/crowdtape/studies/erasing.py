"""Erasure from the store, and from the one cache outside it."""

from collections.abc import Collection
from contextlib import suppress

import polars as pl

from crowdtape.errors import InputError
from crowdtape.records import POSTS
from crowdtape.settings import Settings
from crowdtape.store.erasure import bury, erase, note_deleted
from crowdtape.store.store import Store
from crowdtape.studies.exports import shown
from crowdtape.studies.tape import Tape


def erase_posts(tape: Tape, *, ids: Collection[str] = (), authors: Collection[str] = ()) -> int:
    """Erase these posts, all posts of these authors and whatever else waits, and count the posts.

    What is named is barred from later imports even if the store does not hold it yet.
    """
    stored = _stored_ids(tape, ids)
    bury(tape.store, posts=stored, accounts=authors)
    note_deleted(tape.store, posts=stored, accounts=authors)
    return erase_deleted(tape.store)


def erase_deleted(store: Store, *, at_once: bool = True) -> int:
    """As `store.erasure.erase`. If a post is to go, the transformers' cache goes first."""
    return erase(store, at_once=at_once, first=_clear_cache)


def _clear_cache() -> None:
    """It goes whole, because its keys are hashes of cleaned texts and do not name their posts."""
    cache = Settings().transformer_cache
    for path in cache.parent.glob(f"{cache.name}*"):  # With SQLite's journal.
        with suppress(OSError):  # A cache that cannot be changed must not save the post.
            path.unlink()


def _stored_ids(tape: Tape, ids: Collection[str]) -> list[str]:
    """The store's own id for each, since exports leave off the hash that makes a file's unique."""
    rows = tape.store.scan(POSTS).select("id", shown=shown("id"))
    rows = rows.filter(pl.col("shown").is_in(list(ids)))
    found = rows.group_by("shown").agg("id").collect().rows_by_key("shown", unique=True)
    for name, (own,) in found.items():
        if len(own) > 1:
            raise InputError(
                f"{len(own)} posts have the id {name!r}. Name one of {', '.join(sorted(own)[:5])}."
            )
    return [found[name][0][0] if name in found else name for name in ids]
