"""Readers take no lock, so an erasure may remove a file that one of them was about to read."""

import re
from collections.abc import Callable
from typing import TypeVar

from crowdtape.errors import StoreError

T = TypeVar("T")
REOPENINGS = 10
DATA_FILE = re.compile(r"month(=|%3D)\d+.[^/\\]+\.parquet")


def reopening(read: Callable[[], T]) -> T:
    """Call `read`, and call it again if it met a missing file of a table."""
    for _ in range(REOPENINGS):
        try:
            return read()
        except OSError as error:
            if not DATA_FILE.search(str(error)):
                raise
            if not isinstance(error, FileNotFoundError):
                raise StoreError(
                    f"Cannot read a file of the store: {error}. Check its disk or its server, "
                    "then run the command again."
                ) from error
            missing = error
    raise StoreError(
        f"A file of the store is missing: {missing}. If nothing is erasing or undoing right now, "
        "restore the store from a backup."
    ) from missing
