"""Which posts are kept."""

import threading
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime, timedelta

import polars as pl

from crowdtape.formats.rows import POST, Post, as_frame
from crowdtape.news.links import find_links
from crowdtape.records import COUNTS, TIME
from crowdtape.sources.keywords import Keywords
from crowdtape.sources.source import Memory

POSTS_REMEMBERED = timedelta(days=3)
ARTICLES_REMEMBERED = timedelta(days=30)
RELOAD = timedelta(minutes=5)


class Recent:
    """Ids that the store holds, and those just added that it may not hold yet."""

    def __init__(
        self, load: Callable[[datetime], pl.Series], age: timedelta, clock: Callable[[], datetime]
    ) -> None:
        self._load, self._age, self._clock = load, age, clock
        self._held: set[str] = set()
        self._added: set[str] = set()
        self._loaded_at: datetime | None = None
        self._lock = threading.Lock()

    def __contains__(self, id_: object) -> bool:
        return id_ in self._added or id_ in self._held

    def add(self, ids: Iterable[str]) -> None:
        with self._lock:
            self._added.update(ids)

    def refresh(self) -> None:
        """Read the store again if it is time to. This blocks."""
        now = self._clock()
        if self._loaded_at is None or now - self._loaded_at >= RELOAD:
            stored = set(self._load(now - self._age))
            with self._lock:
                self._held = stored | self._added
                self._added, self._loaded_at = set(), now


class Keeper:
    """The one rule, shared by all sources, so that an article in a feed keeps posts elsewhere."""

    def __init__(self, keywords: Keywords, memory: Memory, clock: Callable[[], datetime]) -> None:
        self.keywords, self.clock = keywords, clock
        self.posts = Recent(memory.posts, POSTS_REMEMBERED, clock)
        self.articles = Recent(memory.articles, ARTICLES_REMEMBERED, clock)

    def keep(self, posts: Sequence[Post], *, live: bool, everything: bool = False) -> pl.DataFrame:
        """Rows for a delivery. This blocks.

        A post is kept if it is on topic, links to a known article, reposts or quotes a kept post,
        or has an `account_type`, which sources give to followed accounts.
        """
        if not posts:
            return pl.DataFrame()
        self.posts.refresh()
        self.articles.refresh()
        rows = as_frame(posts, POST).unique("id", keep="first", maintain_order=True)
        rows = self._stamped(rows, live)
        words = rows.select(pl.concat_str("text", "card", separator="\n", ignore_nulls=True))
        rows = rows.with_columns(self.keywords.read(words.to_series()))
        wanted = pl.col("on_topic") | pl.col("account_type").is_not_null() | everything
        linking = self._linking(rows.filter(~wanted))
        kept = self._with_echoes(rows, {*rows.filter(wanted)["id"], *linking})
        self.posts.add(kept)
        return rows.filter(pl.col("id").is_in(kept)).drop(
            "card", "quote_of", "witnessed_at", "on_topic"
        )

    def _stamped(self, rows: pl.DataFrame, live: bool) -> pl.DataFrame:
        now = pl.lit(self.clock(), TIME)
        seen = pl.min_horizontal(now, pl.max_horizontal("published_at", "witnessed_at"))
        return rows.with_columns(
            pl.col("links").replace("", None),
            published_at=pl.min_horizontal("published_at", now),
            known_at=now if live else seen,
            counts_read_at=pl.when(pl.any_horizontal(pl.col(COUNTS).is_not_null())).then(now),
        ).sort(pl.coalesce("witnessed_at", "published_at"), maintain_order=True)

    def _linking(self, rows: pl.DataFrame) -> list[str]:
        links = find_links(rows.with_columns(origin=pl.lit(""))).select("post_id", "article_id")
        return [post for post, article in links.iter_rows() if article in self.articles]

    def _with_echoes(self, rows: pl.DataFrame, wanted: set[str]) -> set[str]:
        """Add the reposts and quotes of what was kept before them."""
        kept = set()
        for id_, original in rows.select("id", pl.coalesce("repost_of", "quote_of")).iter_rows():
            if id_ in wanted or original in kept or original in self.posts:
                kept.add(id_)
        return kept
