"""The import of one file, with what it learns from batch to batch: a class for each kind."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cached_property
from pathlib import Path

import polars as pl

from crowdtape.errors import InputError
from crowdtape.importers import intake
from crowdtape.importers.batch import Batch
from crowdtape.importers.figures import coin_of, to_candles, to_series
from crowdtape.importers.files import stem
from crowdtape.importers.layouts import Kind
from crowdtape.importers.recognise import Reading
from crowdtape.importers.request import Imported, ImportOptions
from crowdtape.importers.stamps import StampReader
from crowdtape.importers.texts import to_articles, to_posts
from crowdtape.records import ARTICLES, CANDLES, POSTS, REJECTS, SERIES, Table
from crowdtape.signals.prices import length
from crowdtape.signals.scoring import Scoring, choose_scoring, load_scoring
from crowdtape.store.store import Store
from crowdtape.text.coins import tag_coins

UNKNOWN_VENUE = "unknown"
FEW_CORRECTIONS = 2


class Job(ABC):
    """`split` is pure, so it can run on the next batch while `commit` writes this one."""

    def __init__(self, store: Store, path: Path, reading: Reading, options: ImportOptions) -> None:
        self.store, self.path, self.reading, self.options = store, path, reading, options
        self.stamps = StampReader(options.timezone, options.date_order)
        self.result = Imported(str(path), reading.layout.kind)
        self.coin = coin_of(options.coin) if options.coin else None
        self._header_rows = reading.layout.more_header_rows

    def split(self, batch: Batch) -> tuple[pl.DataFrame, pl.DataFrame]:
        """The records of a batch, and the rows that are set aside."""
        raw, self._header_rows = batch.rows[self._header_rows :], 0
        rejects = pl.DataFrame(batch.broken, {"reason": str, "row": str}, orient="row")
        rows = self.reading.fields(raw)
        if rows.height:
            rows = self._records(rows)
            faulty = rows["fault"].is_not_null()
            as_json = pl.struct(pl.all()).struct.json_encode()
            unread = raw.filter(faulty).select(reason=rows["fault"].drop_nulls(), row=as_json)
            rows, rejects = rows.filter(~faulty), pl.concat([rejects, unread])
        origin = pl.lit(self.path.name).alias("origin")
        rows = self._complete(rows.with_columns(origin)) if rows.height else rows
        return rows, rejects.with_columns(origin)

    def commit(self, rows: pl.DataFrame, rejects: pl.DataFrame) -> None:
        self.store.append(REJECTS, rejects)
        self.result.reasons.update(rejects["reason"])
        added = self._add(rows) if rows.height else 0
        self.result.added += added
        self.result.repeated += rows.height - added

    def finish(self) -> Imported:
        if not self.result.added + self.result.repeated:
            reason = next(
                (reason for reason, _ in self.result.reasons.most_common()), "it is empty"
            )
            raise InputError(
                f"no row could be read as {self.result.kind}; for most, {reason}. "
                "Name the right columns with --column FIELD=NAME, or set --kind."
            )
        if self.stamps.assumed_utc:
            self.result.note("times with no zone were read as UTC (see --timezone)")
        return self.result

    @abstractmethod
    def _records(self, fields: pl.DataFrame) -> pl.DataFrame:
        """A record for each row, with its `fault` if it has one."""

    @abstractmethod
    def _complete(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Add to sound records what the file does not say."""

    @abstractmethod
    def _add(self, rows: pl.DataFrame) -> int:
        """Commit records, and count the new ones."""


class TextJob(Job):
    """Posts or articles."""

    @property
    def table(self) -> Table:
        return POSTS if self.result.kind == "posts" else ARTICLES

    @cached_property
    def scoring(self) -> Scoring:
        return load_scoring(self.store, self.table, self.options.model)

    def _records(self, fields: pl.DataFrame) -> pl.DataFrame:
        now = self.store.clock()
        if self.table is ARTICLES:
            return to_articles(fields, self.stamps, now=now)
        return to_posts(fields, self.stamps, network=self.reading.layout.source, now=now)

    def _complete(self, rows: pl.DataFrame) -> pl.DataFrame:
        if self.coin:
            rows = rows.with_columns(pl.col("coins").fill_null([]).list.concat(pl.lit(self.coin)))
        return intake.read_texts(self.table, rows, self.scoring)

    def _add(self, rows: pl.DataFrame) -> int:
        choose_scoring(self.store, self.table, self.scoring)
        coverage = intake.days_covered(self.table, rows)
        added = intake.add_texts(self.store, self.table, rows, coverage)
        if self.coin and added < rows.height:
            intake.add_tag(self.store, self.table, rows, self.coin)
        return added


class FigureJob(Job):
    """What candles and series share."""

    def _add_figures(self, table: Table, rows: pl.DataFrame) -> int:
        added, corrected = intake.add_figures(self.store, table, rows)
        if corrected:
            self.result.note(f"{corrected:,} rows correct stored ones, and count as known from now")
        return added


class SeriesJob(FigureJob):
    def _records(self, fields: pl.DataFrame) -> pl.DataFrame:
        return to_series(fields, self.stamps, now=self.store.clock())

    def _complete(self, rows: pl.DataFrame) -> pl.DataFrame:
        name = self.options.name or stem(self.path)
        self.result.note(f"the series {name}, from column {self.reading.places['value'][0][0]}")
        return rows.with_columns(name=pl.lit(name))

    def _add(self, rows: pl.DataFrame) -> int:
        return self._add_figures(SERIES, rows)


class CandleJob(FigureJob):
    def __init__(self, store: Store, path: Path, reading: Reading, options: ImportOptions) -> None:
        super().__init__(store, path, reading, options)
        self.interval = options.interval
        self.venue = (options.venue or reading.layout.source or UNKNOWN_VENUE).lower()

    def _records(self, fields: pl.DataFrame) -> pl.DataFrame:
        rows = to_candles(
            fields,
            self.stamps,
            interval=length(self.interval) if self.interval else None,
            shift=self.reading.layout.shift,
            now=self.store.clock(),
        )
        self.interval = rows["interval"][0]
        return rows

    def _complete(self, rows: pl.DataFrame) -> pl.DataFrame:
        symbols = rows["coin"].fill_null("")
        coins = {each: self._coin(each, alone=symbols.n_unique() == 1) for each in symbols.unique()}
        return rows.with_columns(coin=symbols.replace(coins))

    def _add(self, rows: pl.DataFrame) -> int:
        with self.store.writing():
            if self.venue == UNKNOWN_VENUE and self._disagree(rows):
                self.venue = stem(self.path).lower()
            for coin in rows["coin"].unique().sort():
                self.result.note(f"{coin}, {self.interval} candles, venue {self.venue}")
            return self._add_figures(CANDLES, rows.with_columns(venue=pl.lit(self.venue)))

    def _disagree(self, rows: pl.DataFrame) -> bool:
        """Whether these must come from another venue than the unnamed one in the store."""
        rows = intake.corrections(self.store, CANDLES, rows.with_columns(venue=pl.lit(self.venue)))
        return rows["corrects"].sum() > max(FEW_CORRECTIONS, rows["held"].sum() / 2)

    def _coin(self, symbol: str, *, alone: bool) -> str:
        """The coin of the rows with this symbol, which is `alone` if the file has no other."""
        own = coin_of(symbol) or _coin_in_name(stem(self.path))
        if self.coin and not (own and (self.options.several or not alone)):
            if own and own != self.coin:
                self.result.note(f"stored as {self.coin}, though the file says {own}")
            return self.coin
        if not own:
            raise InputError("it does not say which coin it is for. Name it with --coin SYMBOL.")
        return own


def _coin_in_name(name: str) -> str | None:
    words = " ".join(coin_of(word) for word in re.findall(r"[A-Za-z]+", name))
    coins = set(tag_coins(pl.Series([words.lower()]))[0]) - {"USDT", "USDC", "BUSD"}
    return coins.pop() if len(coins) == 1 else None


JOBS: dict[Kind, Callable[[Store, Path, Reading, ImportOptions], Job]] = {
    "posts": TextJob,
    "articles": TextJob,
    "candles": CandleJob,
    "series": SeriesJob,
}
