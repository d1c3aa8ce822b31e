"""What sources may read from the store."""

from dataclasses import dataclass
from datetime import datetime
from urllib.parse import quote

import polars as pl

from crowdtape.records import ARTICLES, LINKS, POSTS, RESOLVED
from crowdtape.store.reopening import reopening
from crowdtape.store.store import Store
from crowdtape.studies.tape import Tape


@dataclass(frozen=True)
class StoreMemory:
    """The `Memory` of `sources.source`."""

    store: Store

    def articles(self, since: datetime) -> pl.Series:
        lately = pl.col("stored_at") >= since
        pages = self.store.scan(ARTICLES).filter(lately).select("id")
        links = self.store.scan(RESOLVED).filter(lately).select(id="link_id")
        return pl.concat([pages, links]).collect()["id"]

    def posts(self, since: datetime) -> pl.Series:
        tape = Tape(self.store)
        return reopening(lambda: tape.scan(POSTS, start=since).select("id").collect()["id"])

    def links(self, since: datetime) -> pl.DataFrame:
        tape, columns = Tape(self.store), ("article_id", "url", "author", "known_at")
        return reopening(lambda: tape.scan(LINKS, start=since).select(columns).collect())

    def note(self, name: str) -> str | None:
        saved = self.store.load(_note_file(name))
        return None if saved is None else saved.decode()

    def remember(self, name: str, value: str) -> None:
        self.store.save(_note_file(name), value.encode())


def _note_file(name: str) -> str:
    return f"notes/{quote(name, safe='')}.txt"
