"""One Delta Lake table: which files hold it, and commits that swap files for others.

Polars writes the files and `deltalake` commits them. Its own `delete` would copy the predicate,
and so a post's id or author, into the log.
"""

import json
import threading
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from uuid import uuid4

import polars as pl
from deltalake import DeltaTable, Schema
from deltalake.exceptions import DeltaError
from deltalake.transaction import AddAction, RemoveAction

from crowdtape.records import TIME, Table

COMMITS_BETWEEN_CHECKPOINTS = 20
SMALL_FILE, FULL_FILE = 8 << 20, 32 << 20
ATTEMPTS = 5
MILLISECOND = timedelta(milliseconds=1)


@dataclass(frozen=True)
class File:
    """A data file, as the log describes it."""

    path: str
    month: int
    size: int
    rows: int
    first: datetime
    last: datetime
    """Bounds of the table's time, which the log cuts to whole milliseconds."""

    def overlaps(self, start: datetime | None, end: datetime | None) -> bool:
        return not ((start and self.last + MILLISECOND < start) or (end and self.first > end))


class Delta:
    """The table in `folder`. Whoever changes it must hold the store's lock."""

    def __init__(self, folder: Path, table: Table, *, grace_hours: int) -> None:
        self.folder, self.table, self.grace_hours = folder, table, grace_hours
        self._log: DeltaTable | None = None
        self._listed: tuple[int, list[File]] = (-1, [])
        self._busy = threading.RLock()

    def files(self, start: datetime | None = None, end: datetime | None = None) -> list[File]:
        """The files that may now hold rows of that time."""
        with self._busy:
            self._refresh()
            return [file for file in self._listed[1] if file.overlaps(start, end)]

    def scan(self, files: Sequence[File], *, name_column: str | None = None) -> pl.LazyFrame:
        return pl.scan_parquet(
            [self.folder / file.path for file in files],
            schema=self.table.schema,
            hive_partitioning=False,
            glob=False,
            missing_columns="insert",
            include_file_paths=name_column,
        )

    def holding(self, wanted: pl.Expr, files: Sequence[File]) -> list[File]:
        """Those of `files` that have a row for which `wanted` is true."""
        if not files:
            return []
        rows = self.scan(files, name_column="file").filter(wanted)
        paths = rows.select(pl.col("file").unique()).collect(engine="streaming")["file"]
        names = {Path(path).name for path in paths}
        return [file for file in files if Path(file.path).name in names]

    def commit(self, batches: Iterable[pl.DataFrame], *, replacing: Sequence[File] = ()) -> int:
        """Add rows and drop files, all or nothing. Returns the new version."""
        now = time.time_ns() // 1_000_000
        added = [action for rows in batches for action in self._write(rows, now)]
        removed = [RemoveAction(file.path, True, now) for file in replacing]
        with self._busy:
            log = self._refresh() or self._create()
            log.create_write_transaction([*added, *removed], "append", log.schema(), "month")
            log.update_incremental()
            return log.version()

    def compact(self) -> None:
        """Merge each month's small files."""
        groups: list[list[File]] = []
        for file in sorted(self.files(), key=lambda file: file.first):
            if file.size >= SMALL_FILE:
                continue
            last = groups[-1] if groups else []
            if last and last[0].month == file.month and sum(f.size for f in last) < FULL_FILE:
                last.append(file)
            else:
                groups.append([file])
        if groups := [group for group in groups if len(group) > 1]:
            merged = (self.scan(group).collect() for group in groups)
            self.commit(merged, replacing=[file for group in groups for file in group])

    def vacuum(self, *, at_once: bool = False) -> None:
        """Remove files that the table no longer uses, once readers have had time to finish."""
        with self._busy:
            if log := self._refresh():
                hours = 0 if at_once else self.grace_hours
                log.vacuum(hours, dry_run=False, enforce_retention_duration=False, full=True)
            else:  # A first commit that was cut short.
                for path in self.folder.glob("month=*/*"):
                    path.unlink()
        for staged in self.folder.rglob("*#[0-9]*"):
            staged.unlink()

    def _refresh(self) -> DeltaTable | None:
        """Catch up with other writers. If one is clearing old logs meanwhile, open it anew."""
        for attempt in range(1, ATTEMPTS + 1):
            try:
                if self._log:
                    self._log.update_incremental()
                elif any(self.folder.glob("_delta_log/*.json")):
                    self._log = DeltaTable(self.folder)
                if self._log and self._listed[0] != self._log.version():
                    self._listed = (self._log.version(), self._describe(self._log))
                break
            except (OSError, DeltaError):
                self._log, self._listed = None, (-1, [])
                if attempt == ATTEMPTS:
                    raise
        return self._log

    def _create(self) -> DeltaTable:
        shape = pl.DataFrame(schema={**self.table.schema, "month": pl.Int32})
        self._log = DeltaTable.create(
            self.folder,
            Schema.from_arrow(shape.schema),
            partition_by="month",
            configuration={
                # Bounds of text columns would copy people's words into the log.
                "delta.dataSkippingStatsColumns": self.table.time,
                "delta.checkpointInterval": str(COMMITS_BETWEEN_CHECKPOINTS),
                "delta.logRetentionDuration": f"interval {self.grace_hours * 10} minutes",
                "delta.deletedFileRetentionDuration": f"interval {self.grace_hours * 2} hours",
            },
        )
        return self._log

    def _describe(self, log: DeltaTable) -> list[File]:
        actions = pl.DataFrame(log.get_add_actions(flatten=True))
        if actions.is_empty():
            return []
        bounds = pl.col(f"min.{self.table.time}", f"max.{self.table.time}").cast(TIME)
        facts = actions.select("path", "partition.month", "size_bytes", "num_records", bounds)
        return [File(*row) for row in facts.sort("path").rows()]

    def _write(self, rows: pl.DataFrame, now: int) -> Iterable[AddAction]:
        moment = pl.col(self.table.time)
        for (month,), part in rows.group_by(month=moment.dt.year() * 100 + moment.dt.month()):
            name = f"month={month}/{now}-{uuid4().hex}.parquet"
            path = self.folder / name
            part.write_parquet(path, compression="zstd", compression_level=1, mkdir=True)
            times = part[self.table.time]
            stats = {
                "numRecords": part.height,
                "minValues": {self.table.time: _stamp(times.min())},
                "maxValues": {self.table.time: _stamp(times.max())},
                "nullCount": {self.table.time: 0},
            }
            size = path.stat().st_size
            yield AddAction(name, size, {"month": str(month)}, now, True, json.dumps(stats))


def _stamp(moment: object) -> str:
    assert isinstance(moment, datetime)
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")
