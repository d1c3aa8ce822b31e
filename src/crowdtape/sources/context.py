"""What every source is made from."""

import asyncio
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any, TypeVar

import httpx
import polars as pl
from pydantic import SecretStr

from crowdtape.formats.rows import ARTICLE, Article, Post, as_frame
from crowdtape.news.links import address, article_id
from crowdtape.records import DAY, TIME
from crowdtape.sources.fetch import Fetcher
from crowdtape.sources.guard import Guard
from crowdtape.sources.keeper import Keeper
from crowdtape.sources.options import Account, Section, SourceOptions
from crowdtape.sources.source import Memory, RefusedError, Span

S = TypeVar("S", bound=Section)


@dataclass(frozen=True)
class Board:
    """What the sources of candles tell each other."""

    lacking: set[str] = field(default_factory=set)
    """Coins whose candles Coinbase is failing to give."""
    closes: dict[tuple[str, datetime], tuple[str, float]] = field(default_factory=dict)
    """For a coin and a recent midnight, a venue and its price then."""


@dataclass(frozen=True)
class Context:
    name: str
    options: SourceOptions
    memory: Memory
    clock: Callable[[], datetime]
    keeper: Keeper
    board: Board
    guard: Guard
    instead: httpx.URL | None
    running: Collection[str]
    """The names of all the sources that are made with this one."""

    def section(self, kind: type[S]) -> S:
        """What the user has set in the section of that class."""
        return next(value for _, value in self.options if isinstance(value, kind))

    def fetcher(self, **settings: Any) -> Fetcher:
        return Fetcher(self.clock, self.instead, **settings)

    def accounts(self) -> list[Account]:
        """The followed accounts on this source's network."""
        return [account for account in self.options.accounts if account.network == self.name]

    def key(self, secret: SecretStr | None, setting: str) -> str:
        key = secret.get_secret_value().strip() if secret else ""
        if not (key and key.isascii() and key.isprintable()):
            remedy = f"Set `{setting}` in the `{self.name}` section of the settings."
            raise RefusedError(f"The source {self.name} has no usable key.", remedy=remedy)
        return key

    async def note(self, name: str) -> str | None:
        return await asyncio.to_thread(self.memory.note, name)

    async def posts(
        self, posts: Sequence[Post], *, live: bool, everything: bool = False
    ) -> pl.DataFrame:
        """The rows of those posts that are kept."""
        return await asyncio.to_thread(self.keeper.keep, posts, live=live, everything=everything)

    def articles(self, articles: Sequence[Article], *, live: bool) -> pl.DataFrame:
        """The rows of articles, which from now on get the posts that link to them kept."""
        rows, now = as_frame(articles, ARTICLE), pl.lit(self.clock(), TIME)
        at = pl.min_horizontal("published_at", now)
        public = pl.min_horizontal(pl.when("date_only").then(at + DAY).otherwise(at), now)
        rows = rows.with_columns(address(rows["url"])).filter(pl.col("key").is_not_null())
        rows = rows.select(
            "url",
            "title",
            "body",
            id=article_id(pl.col("key")),
            published_at=at,
            known_at=now if live else public,
            publisher=pl.coalesce("publisher", "host"),
        )
        self.keeper.articles.add(rows["id"])
        return rows


def windows(span: Span, step: timedelta) -> Iterator[Span]:
    """`span` in pieces of at most `step`, oldest first."""
    start, end = span
    while start < end:
        yield Span(start, start := min(start + step, end))


def remaining(span: Span, cursor: str | None, now: datetime) -> Span:
    """What a backfill whose cursor is a time has left to do."""
    return Span(datetime.fromisoformat(cursor) if cursor else span.start, min(span.end, now))
