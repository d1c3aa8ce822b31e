"""Delta Lake tables in one folder or bucket, written under one lock and read without it."""

import copy
import json
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import TypeVar

import polars as pl
from deltalake.exceptions import CommitFailedError, DeltaError

from crowdtape.errors import StoreError
from crowdtape.records import STATE, TIME, TOMBSTONES, Table, fingerprint
from crowdtape.store.address import Address, locate
from crowdtape.store.delta import ATTEMPTS, Delta, Snapshot
from crowdtape.store.folder import Disk, Folder

T = TypeVar("T")
FORMAT = 1
MARKER = "crowdtape.json"
COMMITS_BETWEEN_UPKEEP = 100


def utc_now() -> datetime:
    return datetime.now(UTC)


@dataclass(frozen=True)
class Extent:
    """How much a table holds, and the range of its time."""

    rows: int
    bytes: int
    first: datetime | None
    last: datetime | None


class Store:
    """The tables under `root`, a folder or s3://bucket/prefix, created by the first write.

    A file that has been replaced stays for `grace_hours`, for readers that are still using it.
    """

    def __init__(
        self, root: Path | str, *, clock: Callable[[], datetime] = utc_now, grace_hours: int = 1
    ) -> None:
        self.root = locate(root)
        self.clock, self.grace_hours = clock, grace_hours
        self._folder = _open(self.root)
        self._lock = self._folder.lock("write.lock")
        self._tables: dict[str, Delta] = {}
        self._stored_by: datetime | None = None
        self._check_format()

    @property
    def exists(self) -> bool:
        return self.load(MARKER) is not None

    @property
    def scratch(self) -> Path:
        """A local folder for large passing files."""
        return self.root if isinstance(self.root, Path) else Path(tempfile.gettempdir())

    def until(self, stored_by: datetime | None) -> "Store":
        """A view for reading that leaves out whatever was stored after `stored_by`."""
        view = copy.copy(self)
        view._stored_by = stored_by
        return view

    def settled(self) -> datetime:
        """The present, taken so that every row stamped as stored by then has been committed."""
        with self.writing():
            return self.clock()

    def scan(
        self, table: Table, *, start: datetime | None = None, end: datetime | None = None
    ) -> pl.LazyFrame:
        """The rows committed so far whose `table.time` is from `start` to `end`, both included."""
        with self._faults("read"):
            delta = self._delta(table)
            rows = delta.scan(delta.snapshot().during(start, end))
        if self._stored_by:
            rows = rows.filter(pl.col("stored_at") <= self._stored_by)
        return _between(rows, table, start, end)

    def extent(self, table: Table) -> Extent:
        """What the log says of a table, with no data read."""
        with self._faults("read"):
            files = self._delta(table).snapshot().files
        return Extent(
            rows=sum(file.rows for file in files),
            bytes=sum(file.size for file in files),
            first=min((file.first for file in files), default=None),
            last=max((file.last for file in files), default=None),
        )

    def append(self, table: Table, rows: pl.DataFrame) -> pl.DataFrame:
        """Commit the rows that are new, and return them. Of repeats, the first stays.

        A row that was once erased is not new.
        """
        if rows.is_empty():
            return pl.DataFrame(schema=table.schema)

        def add(delta: Delta) -> tuple[pl.DataFrame, int | None]:
            stamped = table.conform(rows.with_columns(stored_at=pl.lit(self.clock(), TIME)))
            seen = delta.snapshot()
            new = self._unburied(table, _unseen(delta, seen, stamped))
            return new, delta.commit([new], after=seen.version) if new.height else None

        with self.writing():
            new, version = self._change(table, add)
            if version and version % COMMITS_BETWEEN_UPKEEP == 0:
                self.tidy(table)
        return new

    def delete(self, table: Table, predicate: pl.Expr) -> int:
        """Remove the rows for which `predicate` is true, in one commit, and count them.

        They stay on disk until `purge`.
        """
        return self.rewrite(table, predicate, lambda rows: rows.remove(predicate))

    def rewrite(
        self, table: Table, holding: pl.Expr, change: Callable[[pl.LazyFrame], pl.LazyFrame]
    ) -> int:
        """`change` each file that has a row `holding`, in one commit, and count the rows lost."""

        def swap(delta: Delta) -> int:
            version, files = delta.snapshot()
            if old := delta.holding(holding, files):
                new = (change(delta.scan([file])).collect() for file in old)
                delta.commit(new, after=version, replacing=old)
            return sum(file.rows for file in files) - self.extent(table).rows

        if not self.exists:
            return 0
        with self.writing():
            return self._change(table, swap)

    def tidy(self, table: Table) -> None:
        """Merge small files, and remove those that no reader should still be using."""
        with self.writing():
            self._change(table, Delta.compact)
            self._change(table, Delta.vacuum)

    def purge(self, table: Table) -> None:
        """Remove from disk now all that is not in the table. Readers must be `reopening`."""
        with self.writing():
            self._change(table, lambda delta: delta.vacuum(at_once=True))

    def get(self, name: str) -> str | None:
        """The latest value of a fact about the store itself."""
        values = self.scan(STATE).filter(name=name).sort("stored_at").collect()["value"]
        return str(values[-1]) if len(values) else None

    def set(self, name: str, value: str) -> None:
        """Record a fact about the store itself."""
        if self.get(name) != value:
            self.append(STATE, pl.DataFrame({"name": [name], "value": [value]}))

    def load(self, name: str) -> bytes | None:
        """A file that `save` wrote, or None."""
        with self._faults("read"):
            return self._folder.read(name)

    def names(self, folder: str) -> list[str]:
        """The names of the files that `save` wrote into `folder`, in order."""
        with self._faults("read"):
            return [f"{folder}/{name}" for name in self._folder.names(folder)]

    def save(self, name: str, content: bytes) -> None:
        """Write a file that is no table, such as models/volatility.json, whole or not at all."""
        with self.writing():
            self._folder.write(name, content)

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Keep other writers out, in this process and in others. It may be nested."""
        with self._faults("write to"), self._lock:
            if not self.exists:
                self._folder.write(MARKER, json.dumps({"format": FORMAT}).encode())
            yield

    @contextmanager
    def claim(self, role: str) -> Iterator[None]:
        """Be the only process that plays `role` on this store, or refuse."""
        with ExitStack() as held:
            with self._faults("write to"):
                try:
                    held.enter_context(self._folder.lock(f"{role}.lock", wait=False))
                except TimeoutError:
                    raise StoreError(
                        f"Another `crowdtape {role}` is using the store at {self.root}. "
                        "Stop it, or choose another --store."
                    ) from None
            self.settled()  # Makes the store, so that what cannot be written fails now.
            yield

    def _change(self, table: Table, change: Callable[[Delta], T]) -> T:
        """Make a change, and work it out anew if a writer that had lost the lock came between."""
        for _ in range(ATTEMPTS - 1):
            with self._lock, suppress(CommitFailedError):
                return change(self._delta(table))
        return change(self._delta(table))

    @contextmanager
    def _faults(self, verb: str) -> Iterator[None]:
        try:
            yield
        except (OSError, DeltaError) as error:
            raise StoreError(
                f"Cannot {verb} the store at {self.root}: {error}. What was committed is safe. "
                f"{self._folder.remedy}, then run the command again."
            ) from error

    def _check_format(self) -> None:
        try:
            found = int(json.loads(self.load(MARKER) or b'{"format": 0}')["format"])
        except (ValueError, KeyError, TypeError):
            raise StoreError(
                f"{self.root / MARKER} does not name a store's format. Check --store, or restore "
                "the file from a backup."
            ) from None
        if found > FORMAT:
            raise StoreError(
                f"The store at {self.root} has format {found}, and this release reads up to "
                f"{FORMAT}. Upgrade crowdtape to open it."
            )

    def _delta(self, table: Table) -> Delta:
        fresh = Delta(self.root, self._folder, table, grace_hours=self.grace_hours)
        return self._tables.setdefault(table.name, fresh)

    def _unburied(self, table: Table, rows: pl.DataFrame) -> pl.DataFrame:
        if not (table.personal and rows.height and self.extent(TOMBSTONES).rows):
            return rows
        named = rows.select(*table.personal, time=table.time).with_row_index()
        marks = (
            named.unpivot(index=["index", "time"])
            .drop_nulls("value")
            .select("index", "time", mark=fingerprint(pl.col("value")))
        )
        buried = self.until(None).scan(TOMBSTONES).join(marks.lazy(), on="mark")
        barred = buried.filter(pl.col("until").is_null() | (pl.col("time") <= pl.col("until")))
        return rows.remove(pl.row_index().is_in(barred.collect()["index"].implode()))


def _open(root: Path | Address) -> Folder:
    if isinstance(root, Address):
        from crowdtape.store.bucket import Bucket

        return Bucket(root)
    if root.is_file():
        raise StoreError(f"{root} is a file, and a store is a folder. Check --store.")
    return Disk(root)


def _unseen(delta: Delta, seen: Snapshot, rows: pl.DataFrame) -> pl.DataFrame:
    table = delta.table
    rows = rows.unique(table.key, keep="first", maintain_order=True)
    start, end = table.reach(rows)
    stored = _between(delta.scan(seen.during(start, end)), table, start, end).select(table.key)
    # The batch is the small side of both joins, so memory does not grow with the store.
    held = stored.join(rows.lazy(), on=table.key, how="semi", nulls_equal=True)
    repeats = held.collect(engine="streaming")
    return rows.join(repeats, on=table.key, how="anti", nulls_equal=True, maintain_order="left")


def _between(
    rows: pl.LazyFrame, table: Table, start: datetime | None, end: datetime | None
) -> pl.LazyFrame:
    if start:
        rows = rows.filter(pl.col(table.time) >= start)
    return rows.filter(pl.col(table.time) <= end) if end else rows
