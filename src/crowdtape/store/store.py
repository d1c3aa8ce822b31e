"""Delta Lake tables in one folder, written under one lock and read without it."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

import polars as pl
from deltalake import DeltaTable, WriterProperties, write_deltalake
from deltalake.exceptions import DeltaError
from filelock import FileLock

from crowdtape.errors import StoreError
from crowdtape.records import STATE, TIME, Table

FORMAT = 1
MARKER = "crowdtape.json"
COMMITS_BETWEEN_UPKEEP = 100
HOURS_THAT_READERS_GET = 6
ZSTD = WriterProperties(compression="ZSTD", compression_level=1)


def utc_now() -> datetime:
    return datetime.now(UTC)


class Store:
    """The tables under `root`, which is created by the first write."""

    def __init__(self, root: Path | str, *, clock: Callable[[], datetime] = utc_now) -> None:
        self.root = Path(root).expanduser().absolute()
        self.clock = clock
        self._lock = FileLock(self.root / "write.lock")
        self._check_format()

    @property
    def exists(self) -> bool:
        return (self.root / MARKER).exists()

    def scan(
        self, table: Table, *, start: datetime | None = None, end: datetime | None = None
    ) -> pl.LazyFrame:
        """The rows committed so far whose `table.time` is from `start` to `end`, both included."""
        files = self._files(table, start, end)
        if not files:
            return pl.LazyFrame(schema=table.schema)
        rows = pl.scan_parquet(
            files,
            schema=table.schema,
            hive_partitioning=False,
            glob=False,
            missing_columns="insert",
        )
        if start:
            rows = rows.filter(pl.col(table.time) >= start)
        return rows.filter(pl.col(table.time) <= end) if end else rows

    def append(self, table: Table, rows: pl.DataFrame) -> pl.DataFrame:
        """Commit the rows that are new, and return them. Of repeats, the first stays."""
        if rows.is_empty():
            return table.conform(rows)
        with self.writing():
            rows = table.conform(rows.with_columns(stored_at=pl.lit(self.clock(), TIME)))
            new = self._unseen(table, rows.unique(table.key, keep="first", maintain_order=True))
            if new.height:
                self._commit(table, new)
        return new

    def get(self, name: str) -> str | None:
        """The latest value of a fact about the store itself."""
        values = self.scan(STATE).filter(name=name).sort("stored_at").collect()["value"]
        return str(values[-1]) if len(values) else None

    def set(self, name: str, value: str) -> None:
        """Record a fact about the store itself."""
        if self.get(name) != value:
            self.append(STATE, pl.DataFrame({"name": [name], "value": [value]}))

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Keep other writers out, in this process and in others. It may be nested."""
        try:
            self.root.mkdir(parents=True, exist_ok=True)
            with self._lock:
                self._mark()
                yield
        except (OSError, DeltaError) as error:
            raise StoreError(
                f"Cannot write to the store at {self.root}: {error}. What was committed is safe. "
                "Check the folder's free space and permissions, then run the command again."
            ) from error

    def _check_format(self) -> None:
        if self.root.is_file():
            raise StoreError(f"{self.root} is a file, and a store is a folder. Check --store.")
        marker = self.root / MARKER
        if marker.exists() and (found := json.loads(marker.read_bytes())["format"]) > FORMAT:
            raise StoreError(
                f"The store at {self.root} has format {found}, and this release reads up to "
                f"{FORMAT}. Upgrade crowdtape to open it."
            )

    def _mark(self) -> None:
        if not self.exists:
            draft = self.root / f"{MARKER}.new"
            draft.write_text(json.dumps({"format": FORMAT}))
            draft.replace(self.root / MARKER)

    def _open(self, table: Table) -> DeltaTable | None:
        folder = self.root / table.name
        return DeltaTable(folder) if any(folder.glob("_delta_log/*.json")) else None

    def _files(self, table: Table, start: datetime | None, end: datetime | None) -> list[Path]:
        """Data files that may hold rows of that time, by the bounds that the log keeps."""
        if (delta := self._open(table)) is None:
            return []
        files = pl.DataFrame(delta.get_add_actions(flatten=True))
        if files.is_empty():
            return []
        if start:  # The log cuts times to whole milliseconds.
            files = files.filter(pl.col(f"max.{table.time}").dt.offset_by("1ms") >= start)
        if end:
            files = files.filter(pl.col(f"min.{table.time}") <= end)
        return [self.root / table.name / path for path in files["path"].sort()]

    def _unseen(self, table: Table, rows: pl.DataFrame) -> pl.DataFrame:
        start, end = table.reach(rows)
        stored = self.scan(table, start=start, end=end).select(table.key)
        # The batch is the small side of both joins, so memory does not grow with the store.
        seen = stored.join(rows.lazy(), on=table.key, how="semi", nulls_equal=True)
        repeats = seen.collect(engine="streaming")
        return rows.join(repeats, on=table.key, how="anti", nulls_equal=True, maintain_order="left")

    def _commit(self, table: Table, rows: pl.DataFrame) -> None:
        delta = self._open(table)
        times = [name for name, dtype in table.schema.items() if dtype == TIME]
        month = pl.col(table.time).dt.year() * 100 + pl.col(table.time).dt.month()
        write_deltalake(
            delta or self.root / table.name,
            rows.with_columns(month=month).sort("month", maintain_order=True),
            mode="append",
            partition_by="month",
            # Bounds of text columns would copy people's words into the log.
            configuration={"delta.dataSkippingStatsColumns": ",".join(times)},
            writer_properties=ZSTD,
        )
        if delta and delta.version() % COMMITS_BETWEEN_UPKEEP == 0:
            _tidy(delta)


def _tidy(delta: DeltaTable) -> None:
    """Merge small files, and remove those that no reader can still be using."""
    delta.optimize.compact(target_size=32 << 20, max_concurrent_tasks=1, writer_properties=ZSTD)
    delta.vacuum(HOURS_THAT_READERS_GET, dry_run=False, enforce_retention_duration=False)
    delta.create_checkpoint()
    delta.cleanup_metadata()
