"""What the imports of all kinds share."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from typing import ClassVar

import polars as pl

from crowdtape.errors import InputError
from crowdtape.importers import history
from crowdtape.importers.batch import Batch
from crowdtape.importers.figures import coin_of
from crowdtape.importers.ordering import Split
from crowdtape.importers.reading import Reading
from crowdtape.importers.request import Imported, ImportOptions
from crowdtape.importers.stamps import StampReader
from crowdtape.importers.tables import Source
from crowdtape.importers.values import NumberReader
from crowdtape.records import REJECTS, Table
from crowdtape.store.store import Store

ROWS_SHOWN = 3


class Job(ABC):
    """Only `commit` changes the store, so `split` and `prepare` can run ahead on later batches."""

    table: ClassVar[Table]
    shown: ClassVar[str]
    """The columns of the records that a preview shows."""

    def __init__(
        self, store: Store, source: Source, reading: Reading, options: ImportOptions, form: str
    ) -> None:
        self.store, self.source, self.reading, self.options = store, source, reading, options
        self.stamps = StampReader(options.timezone, options.date_order)
        self.numbers = NumberReader.of(form, options.decimal)
        self.result = Imported(str(source), reading.layout.kind, form, reading.layout.name)
        self.result.origin = history.origin_of(source.path, options)
        self.coin = coin_of(options.coin) if options.coin else None

    def split(self, batch: Batch) -> Split:
        """The records of a batch, and the rows that are set aside."""
        self.result.notices += batch.notices
        rejects = pl.DataFrame(batch.broken, {"reason": str, "row": str}, orient="row")
        if (rows := batch.rows).height:
            rows = self._records(self.reading.fields(rows))
            if (faulty := rows["fault"].is_not_null()).any():
                as_json = batch.rows.filter(faulty).to_struct().struct.json_encode()
                unread = pl.DataFrame({"reason": rows["fault"].drop_nulls(), "row": as_json})
                rows, rejects = rows.filter(~faulty), pl.concat([rejects, unread])
        origin = pl.lit(self.result.origin).alias("origin")
        rows = self._complete(rows.with_columns(origin)) if rows.height else rows
        return rows, rejects.with_columns(origin)

    def splits(self, batches: Iterable[Batch]) -> Iterator[Split]:
        """Each batch split, in the order in which they are best committed."""
        return map(self.split, batches)

    def prepare(self, split: Split) -> Split:
        """Add what takes long, before the store is locked."""
        return split

    def preview(self, rows: pl.DataFrame, rejects: pl.DataFrame) -> None:
        self._count(rows, rejects)
        if rows.height and not self.result.first_rows:
            self.result.first_rows = rows.head(ROWS_SHOWN).select(self.shown.split()).to_dicts()

    def commit(self, rows: pl.DataFrame, rejects: pl.DataFrame) -> None:
        first = not self.result.read
        self._count(rows, rejects)
        with self.store.writing():
            if first:
                facts = (self.result.origin, self.result.kind, self.source.path, self.options)
                history.record(self.store, *facts)
            self.store.append(REJECTS, rejects)
            added = self._add(rows) if rows.height else 0
        self.result.added += added
        self.result.repeated += rows.height - added

    def finish(self) -> Imported:
        for note in self.stamps.notes:
            self.result.note(note)
        if self.result.notices:
            self.result.note(f"{self.result.notices:,} other messages hold no {self.result.kind}")
        return self.result

    def _count(self, rows: pl.DataFrame, rejects: pl.DataFrame) -> None:
        """A file that starts with nothing readable is refused before anything is written."""
        self.result.reasons.update(rejects["reason"])
        self.result.count(rows[self.table.time] if rows.height else pl.Series())
        if not self.result.read:
            reason, row = rejects.filter(reason=pl.col("reason").mode().min()).row(0)[:2]
            raise InputError(
                f"no row could be read as {self.result.kind}; for most, {reason}, as in "
                f"{row[:160]}. Name the right columns with --column FIELD=NAME, or set --kind."
            )

    def _overlap(self, table: Table, rows: pl.DataFrame) -> None:
        history.record_overlap(self.store, self.result.origin, table, rows)

    @abstractmethod
    def _records(self, fields: pl.DataFrame) -> pl.DataFrame:
        """A record for each row, with its `fault` if it has one."""

    @abstractmethod
    def _complete(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Add to sound records what the file does not say."""

    @abstractmethod
    def _add(self, rows: pl.DataFrame) -> int:
        """Commit records, and count the new ones."""
