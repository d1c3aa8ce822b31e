"""One Delta Lake table: which files hold it, and commits that swap files for others.

Polars writes the files and `deltalake` commits them. Its own `delete` would copy the predicate,
and so a post's id or author, into the log.

A commit names the version that its writer had read, and fails if the table has moved on. So a
writer that has lost the lock without knowing it can neither double rows nor commit a removed file.
"""

import json
import threading
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from typing import NamedTuple
from uuid import uuid4

import polars as pl
from deltalake import DeltaTable, Schema
from deltalake.exceptions import CommitFailedError, DeltaError
from deltalake.transaction import AddAction, CommitProperties, RemoveAction

from crowdtape.records import TIME, Table
from crowdtape.store.address import Address
from crowdtape.store.folder import Folder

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


class Snapshot(NamedTuple):
    """One version of a table, and the files that hold it."""

    version: int
    files: list[File]

    def during(self, start: datetime | None, end: datetime | None) -> list[File]:
        """The files that may hold rows of that time."""
        return [file for file in self.files if file.overlaps(start, end)]


UNMADE = Snapshot(-1, [])


class Delta:
    """One table of the store at `root`. Whoever changes it must hold the store's lock."""

    def __init__(
        self, root: Path | Address, folder: Folder, table: Table, *, grace_hours: int
    ) -> None:
        self.place, self.folder = str(root / table.name), folder
        self.table, self.grace_hours = table, grace_hours
        self._log: DeltaTable | None = None
        self._options: dict[str, str] | None = None
        self._listed = UNMADE
        self._busy = threading.RLock()

    def snapshot(self) -> Snapshot:
        """The table as it is now."""
        with self._busy:
            self._refresh()
            return self._listed

    def scan(self, files: Sequence[File], *, name_column: str | None = None) -> pl.LazyFrame:
        if not files:
            return pl.LazyFrame(schema=self.table.schema)
        return pl.scan_parquet(
            [f"{self.place}/{file.path}" for file in files],
            schema=self.table.schema,
            hive_partitioning=False,
            glob=False,
            missing_columns="insert",
            include_file_paths=name_column,
            storage_options=self.folder.options(),
            credential_provider=None,
        )

    def holding(self, wanted: pl.Expr, files: Sequence[File]) -> list[File]:
        """Those of `files` that have a row for which `wanted` is true."""
        if not files:
            return []
        rows = self.scan(files, name_column="file").filter(wanted)
        paths = rows.select(pl.col("file").unique()).collect(engine="streaming")["file"]
        names = {Path(path).name for path in paths}
        return [file for file in files if Path(file.path).name in names]

    def commit(
        self, batches: Iterable[pl.DataFrame], *, after: int, replacing: Sequence[File] = ()
    ) -> int:
        """Add rows and drop files, all or nothing. Returns the new version.

        Raises:
            CommitFailedError: The table is no longer at the version `after`.
        """
        if after == UNMADE.version:
            after = self._create()
        now = time.time_ns() // 1_000_000
        added = [action for rows in batches for action in self._write(rows, now)]
        removed = [RemoveAction(file.path, True, now) for file in replacing]
        with self._busy:
            log = self._refresh()
            if not log or log.version() != after:
                raise CommitFailedError(f"another writer has changed {self.table.name}")
            log.create_write_transaction(
                [*added, *removed],
                "append",
                log.schema(),
                "month",
                commit_properties=CommitProperties(max_commit_retries=0),
            )
        return after + 1

    def compact(self) -> None:
        """Merge each month's small files."""
        groups: list[list[File]] = []
        version, files = self.snapshot()
        for file in sorted(files, key=lambda file: file.first):
            if file.size >= SMALL_FILE:
                continue
            last = groups[-1] if groups else []
            if last and last[0].month == file.month and sum(f.size for f in last) < FULL_FILE:
                last.append(file)
            else:
                groups.append([file])
        if groups := [group for group in groups if len(group) > 1]:
            merged = (self.scan(group).collect() for group in groups)
            replaced = [file for group in groups for file in group]
            self.commit(merged, after=version, replacing=replaced)

    def vacuum(self, *, at_once: bool = False) -> None:
        """Remove files that the table no longer uses, once readers have had time to finish."""
        unused = []
        with self._busy:
            if log := self._refresh():
                version, hours = log.version(), 0 if at_once else self.grace_hours
                named = log.vacuum(hours, True, enforce_retention_duration=False, full=True)
                unused = self._present(named)
                if unused:  # Once this empty commit is in, none of them can be committed.
                    self.commit([], after=version)
        self.folder.remove(self.table.name, unused)

    def _present(self, paths: list[str]) -> list[str]:
        """The log goes on naming files for a while after they are gone."""
        months = {path.rpartition("/")[0] for path in paths}
        found = {
            f"{month}/{name}"
            for month in months
            for name in self.folder.names(f"{self.table.name}/{month}")
        }
        return [path for path in paths if path in found]

    def _refresh(self) -> DeltaTable | None:
        """Catch up with other writers. If one is clearing old logs meanwhile, open it anew."""
        for attempt in range(1, ATTEMPTS + 1):
            try:
                options = self.folder.options()
                if self._log and options == self._options:  # Temporary keys get replaced.
                    self._log.update_incremental()
                elif self._is_made():
                    self._log = DeltaTable(self.place, storage_options=options)
                    self._options = options
                if self._log and self._listed.version != self._log.version():
                    self._listed = Snapshot(self._log.version(), self._describe(self._log))
                break
            except (OSError, DeltaError):
                self._log, self._listed = None, UNMADE
                if attempt == ATTEMPTS:
                    raise
        return self._log

    def _is_made(self) -> bool:
        logs = self.folder.names(f"{self.table.name}/_delta_log")
        return any(name.endswith(".json") for name in logs)

    def _create(self) -> int:
        shape = pl.DataFrame(schema={**self.table.schema, "month": pl.Int32})
        DeltaTable.create(
            self.place,
            Schema.from_arrow(shape.schema),
            mode="ignore",
            partition_by="month",
            storage_options=self.folder.options(),
            configuration={
                # Bounds of text columns would copy people's words into the log.
                "delta.dataSkippingStatsColumns": self.table.time,
                "delta.checkpointInterval": str(COMMITS_BETWEEN_CHECKPOINTS),
                "delta.logRetentionDuration": f"interval {self.grace_hours * 10} minutes",
                "delta.deletedFileRetentionDuration": f"interval {self.grace_hours * 2} hours",
            },
        )
        return 0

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
            size = self.folder.write_rows(f"{self.table.name}/{name}", part)
            times = part[self.table.time]
            stats = {
                "numRecords": part.height,
                "minValues": {self.table.time: _stamp(times.min())},
                "maxValues": {self.table.time: _stamp(times.max())},
                "nullCount": {self.table.time: 0},
            }
            yield AddAction(name, size, {"month": str(month)}, now, True, json.dumps(stats))


def _stamp(moment: object) -> str:
    assert isinstance(moment, datetime)
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")
