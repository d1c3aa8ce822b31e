"""Tables in and out: what `import` and `export` do, with DataFrames."""

import re
import tempfile
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import date, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeAlias, TypedDict, overload

import polars as pl

from crowdtape.api.keywords import arguments
from crowdtape.errors import InputError, choose
from crowdtape.importers.importing import import_file, plan
from crowdtape.importers.layouts import Kind
from crowdtape.importers.request import Imported, ImportOptions
from crowdtape.importers.values import moment
from crowdtape.studies import exports
from crowdtape.studies.rescore import TEXT_TABLES, rescore
from crowdtape.studies.signals import period_signals
from crowdtape.studies.tape import Tape

if TYPE_CHECKING:
    import pandas as pd

Frame: TypeAlias = "pl.DataFrame | pl.LazyFrame | pd.DataFrame"
Data: TypeAlias = "Frame | Path | str | Sequence[Frame | Path | str]"
Moment: TypeAlias = str | date | datetime


class Days(TypedDict):
    start: date | None
    end: date | None


@dataclass(frozen=True)
class Tables:
    """Times are UTC, and `start` and `end` are days, both included."""

    tape: Tape

    def __repr__(self) -> str:
        moment = f" as of {self.tape.as_of.isoformat()}" if self.tape.as_of else ""
        unmade = "" if self.tape.store.exists else ", where there is no store yet"
        return f"<{type(self).__name__} of {self.tape.store.root}{moment}{unmade}>"

    @property
    def _stored(self) -> Tape:
        """The tape, for reading. Only `add` may make a store, so a mistyped place is named."""
        return self.tape.existing("Check the path, or start a store there with `add`.")

    def at(self, as_of: Moment | None) -> Self:
        """The same data with only what was known at that moment."""
        return replace(self, tape=self.tape.at(as_of))

    def add(self, data: Data, *, kind: Kind | None = None, **options: Any) -> list[Imported]:
        """Import frames, files or folders. Rows that cannot be read are counted in a warning.

        `options` are those of `crowdtape import`: `coin`, `name`, `venue`, `interval`, `timezone`,
        `date_order`, `decimal`, `encoding`, `model`, and `columns` as {field: name}.
        """
        how = ImportOptions(kind=kind, **arguments(options, ImportOptions))
        with _as_files(data, kind or "table") as paths:
            files = plan(paths, how)
            results = [import_file(self.tape.store, *file) for file in files]
        for result in results:
            for reason, count in result.reasons.items():
                warnings.warn(f"{count:,} rows set aside: {reason}. See `rejects()`.", stacklevel=2)
        return results

    def rescore(self, model: str | None = None, *, kind: str | None = None) -> int:
        """Change the scorer of "posts", "articles" or both, and say how many texts were scored."""
        tables = [choose(TEXT_TABLES, kind, what="kind of text")] if kind else TEXT_TABLES.values()
        return sum(rescore(self._stored.store, table, model)[0] for table in tables)

    def posts(
        self, coin: str | None = None, *, start: Moment | None = None, end: Moment | None = None
    ) -> pl.DataFrame:
        """Posts with their coins and sentiment."""
        return exports.posts(self._stored, coin=coin, **days(start, end)).collect()

    def articles(
        self, coin: str | None = None, *, start: Moment | None = None, end: Moment | None = None
    ) -> pl.DataFrame:
        """Articles, each with the count of posts that link to it."""
        return exports.articles(self._stored, coin=coin, **days(start, end))

    def candles(
        self,
        coin: str = "BTC",
        *,
        start: Moment | None = None,
        end: Moment | None = None,
        **market: str,
    ) -> pl.DataFrame:
        """One run of candles: the finest, unless `venue` or `interval` choose another."""
        market = arguments(market, exports.candles)
        return exports.candles(self._stored, coin, **days(start, end), **market)[0]

    def signals(
        self,
        coin: str = "BTC",
        *,
        every: str = "1d",
        start: Moment | None = None,
        end: Moment | None = None,
        **options: Any,
    ) -> pl.DataFrame:
        """Prices, news, posts and series by day or hour. Takes `venue`, `interval` and `frames`."""
        options = arguments(options, period_signals)
        return period_signals(self._stored, coin, every=every, **days(start, end), **options).table

    def rejects(self) -> pl.DataFrame:
        """The rows that were set aside, and why."""
        return exports.rejects(self._stored).collect()


def days(start: Moment | None, end: Moment | None) -> Days:
    return {"start": day(start), "end": day(end)}


@overload
def day(value: Moment) -> date: ...
@overload
def day(value: None) -> None: ...
def day(value: Moment | None) -> date | None:
    return None if value is None else moment(value).date()


def as_polars(frame: Frame) -> pl.DataFrame:
    """Any frame as Polars'. A pandas index that is named, or holds times, becomes a column."""
    if isinstance(frame, pl.DataFrame | pl.LazyFrame):
        return frame.lazy().collect()
    if not hasattr(frame, "iloc"):
        raise InputError(f"Give a pandas or Polars frame or a path, not a {type(frame).__name__}.")
    if frame.index.dtype.kind == "M" and not frame.index.name:
        frame = frame.rename_axis("timestamp")
    table = frame.to_frame("value") if frame.ndim == 1 else frame
    table = table.reset_index(drop=not any(table.index.names))
    table = table.set_axis(table.columns.get_level_values(0).astype(str), axis="columns")
    if table.columns.has_duplicates:
        twice = table.columns[table.columns.duplicated()][0]
        raise InputError(f"The frame has two columns named {twice!r}. Give one coin at a time.")
    return pl.DataFrame([_column(name, column) for name, column in table.items()])


def _column(name: str, column: "pd.Series") -> pl.Series:
    """A column of mixed Python objects is read as text, as it would be in a file."""
    nested = column.dtype == object and column.map(lambda x: isinstance(x, list | dict)).any()
    plain = column.astype("string") if column.dtype == object and not nested else column
    return pl.Series(name, plain)


@contextmanager
def _as_files(data: Data, name: str) -> Iterator[list[Path]]:
    """Frames are written out, so that they pass through the very checks that files do."""
    with tempfile.TemporaryDirectory() as folder:
        paths = []
        for index, part in enumerate(data if isinstance(data, list | tuple) else [data]):
            if not isinstance(part, str | Path):
                file = Path(folder, str(index), f"{name}.parquet")
                as_polars(part).write_parquet(file, mkdir=True)
                part = file
            paths.append(Path(part).expanduser())
        try:
            yield paths
        except InputError as error:
            named = re.sub(rf"{re.escape(folder)}\S+\.parquet", "The frame", str(error))
            raise InputError(named) from None
