"""Where a store's files lie: what the store needs of that place, and a local disk's answer."""

from collections.abc import Iterable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, Protocol

import polars as pl
from filelock import FileLock

DRAFT = ".new"
PARQUET: dict[str, Any] = {"compression": "zstd", "compression_level": 1}


class Folder(Protocol):
    """Files, named by their path from the store's root. Every fault is an OSError."""

    remedy: str
    """What to check after a fault."""

    def options(self) -> dict[str, str] | None:
        """What Polars and `deltalake` now need to reach the files."""

    def read(self, name: str) -> bytes | None: ...

    def names(self, folder: str) -> list[str]:
        """What lies directly in `folder`, in order."""

    def write(self, name: str, content: bytes) -> None:
        """Write a file, whole or not at all."""

    def write_rows(self, name: str, rows: pl.DataFrame) -> int:
        """Write a new Parquet file, and say how large it is."""

    def remove(self, folder: str, names: Iterable[str]) -> None:
        """Remove these files of `folder`, and what writes that were cut short left there."""

    def lock(self, name: str, *, wait: bool = True) -> AbstractContextManager[Any]:
        """A lock that its thread may enter again. Unless it waits, it may raise TimeoutError."""


class Disk:
    """A folder of this machine."""

    remedy = "Check the folder's free space and permissions"

    def __init__(self, root: Path) -> None:
        self.root = root

    def options(self) -> None:
        return None

    def read(self, name: str) -> bytes | None:
        path = self.root / name
        return path.read_bytes() if path.exists() else None

    def names(self, folder: str) -> list[str]:
        return sorted(path.name for path in (self.root / folder).glob("*") if path.suffix != DRAFT)

    def write(self, name: str, content: bytes) -> None:
        draft = self.root / f"{name}{DRAFT}"
        draft.parent.mkdir(parents=True, exist_ok=True)
        draft.write_bytes(content)
        draft.replace(self.root / name)

    def write_rows(self, name: str, rows: pl.DataFrame) -> int:
        rows.write_parquet(self.root / name, mkdir=True, **PARQUET)
        return (self.root / name).stat().st_size

    def remove(self, folder: str, names: Iterable[str]) -> None:
        staged = (self.root / folder).rglob("*#[0-9]*")
        for path in [*staged, *(self.root / folder / name for name in names)]:
            path.unlink(missing_ok=True)

    def lock(self, name: str, *, wait: bool = True) -> FileLock:
        return FileLock(self.root / name, blocking=wait)
