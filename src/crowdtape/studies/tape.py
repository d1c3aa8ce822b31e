"""The store as it was known at one moment. Every study reads through this."""

from dataclasses import dataclass, replace
from datetime import date, datetime
from pathlib import Path

import polars as pl

from crowdtape.errors import NotEnoughDataError
from crowdtape.importers.values import moment
from crowdtape.records import (
    ARTICLES,
    CANDLES,
    COVERAGE,
    POSTS,
    PRICES,
    SERIES,
    TAGS,
    Table,
    coverage_kind,
)
from crowdtape.settings import Settings
from crowdtape.signals.scoring import Scoring, scored
from crowdtape.store.erasure import without_deleted
from crowdtape.store.store import Store

SIMULATED = "simulated"


@dataclass(frozen=True)
class Market:
    """One run of candles."""

    coin: str
    venue: str
    interval: str

    def __str__(self) -> str:
        return f"{self.coin} {self.interval} candles, venue {self.venue}"


@dataclass(frozen=True)
class Tape:
    """Rows with `known_at` up to `as_of`; all rows if that is None.

    Everywhere, `start` and `end` bound the rows' own time, and both are included.
    """

    store: Store
    as_of: datetime | None = None
    stored_by: datetime | None = None
    """Also leave out what entered the store later, to replay what a running service saw."""

    @classmethod
    def open(
        cls, store: Path | str | None = None, *, as_of: str | date | datetime | None = None
    ) -> "Tape":
        """The store in that folder, else the one that the settings name."""
        return cls(Store(store or Settings().store)).at(as_of)

    def existing(self, remedy: str) -> "Tape":
        """This tape, provided that its store has been made."""
        if not self.store.exists:
            raise NotEnoughDataError(f"There is no store at {self.store.root}. {remedy}")
        return self

    def at(self, as_of: str | date | datetime | None) -> "Tape":
        """The same store at another moment."""
        return replace(self, as_of=None if as_of is None else moment(as_of))

    @property
    def now(self) -> datetime:
        """The moment that a study speaks of: `as_of`, else the present."""
        return self.as_of or self.store.clock()

    @property
    def simulated(self) -> bool:
        """Whether the store holds made-up data, which must be labelled wherever it shows."""
        return self.store.get(SIMULATED) is not None

    def scan(
        self, table: Table, *, start: datetime | None = None, end: datetime | None = None
    ) -> pl.LazyFrame:
        """The known rows of any table, as they are stored."""
        rows = self._seen.scan(table, start=start, end=self._until(end))
        if self.as_of and "known_at" in table.columns:
            rows = rows.filter(pl.col("known_at") <= self.as_of)
        return without_deleted(self.store, table, rows)

    def posts(
        self, *, coin: str | None = None, start: datetime | None = None, end: datetime | None = None
    ) -> pl.LazyFrame:
        """Posts in no order, all scored by the store's scorer."""
        return self.texts(POSTS, coin=coin, start=start, end=end)[0]

    def pages(
        self, *, coin: str | None = None, start: datetime | None = None, end: datetime | None = None
    ) -> pl.LazyFrame:
        """Articles as imported or fetched, unmerged, all scored by the store's scorer."""
        return self.texts(ARTICLES, coin=coin, start=start, end=end)[0]

    def texts(
        self,
        table: Table,
        *,
        coin: str | None = None,
        model: str | None = None,
        start: datetime | None = None,
        end: datetime | None = None,
    ) -> tuple[pl.LazyFrame, Scoring | None]:
        """Posts or articles with all their coins, and the one scorer of their sentiment."""
        rows = self.tagged(table, start=start, end=end)
        if coin:
            rows = rows.filter(pl.col("coins").list.contains(coin))
        return scored(self._seen, table, rows, model=model, start=start, end=self._until(end))

    def tagged(
        self, table: Table, *, start: datetime | None = None, end: datetime | None = None
    ) -> pl.LazyFrame:
        """Posts or articles with the coins that were given to them later, too."""
        rows = self.scan(table, start=start, end=end)
        tags = self.scan(TAGS, start=start, end=end).group_by("id").agg("coin").collect()
        if tags.is_empty():
            return rows
        coins = pl.col("coins").list.set_union(pl.col("coin").fill_null([])).list.sort()
        return rows.join(tags.lazy(), on="id", how="left").with_columns(coins).drop("coin")

    def coverage(
        self,
        table: Table,
        *,
        coin: str | None = None,
        start: datetime | None = None,
        end: datetime | None = None,
    ) -> pl.DataFrame:
        """When each source of posts or of articles was being listened to, on `coin` or on any."""
        kind = pl.col("kind")
        on_coin = kind.is_in([table.name, coverage_kind(table, coin)])
        spans = self.scan(COVERAGE, end=end)
        spans = spans.filter(on_coin if coin else kind.str.starts_with(table.name))
        spans = spans.filter(pl.col("end") > start) if start else spans
        return spans.select("source", "start", "end", "known_at").collect()

    def candles(self, market: Market, *, corrected: bool = False) -> pl.DataFrame:
        """Ascending candles as first known, which is what a backtest may use, or as `corrected`."""
        rows = self.scan(CANDLES).filter(**vars(market))
        return _versions(rows, CANDLES, corrected).select(
            "opened_at", "known_at", *PRICES, "volume"
        )

    def series(self, *, corrected: bool = False) -> pl.DataFrame:
        """The user's own series, as first known or as `corrected`."""
        return _versions(self.scan(SERIES), SERIES, corrected).select(*SERIES.columns)

    @property
    def _seen(self) -> Store:
        return self.store.until(self.stored_by)

    def _until(self, end: datetime | None) -> datetime | None:
        return min(filter(None, (end, self.as_of)), default=None)


def _versions(rows: pl.LazyFrame, table: Table, latest: bool) -> pl.DataFrame:
    rows = rows.sort(*table.moment, "known_at", "stored_at")
    return rows.unique(
        table.moment, keep="last" if latest else "first", maintain_order=True
    ).collect()
