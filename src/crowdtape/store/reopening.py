"""Readers take no lock, so an erasure may remove a file that one of them was about to read."""

import re
from collections.abc import Callable
from typing import TypeVar

from crowdtape.errors import StoreError

T = TypeVar("T")
REOPENINGS = 10
DATA_FILE = re.compile(r"month=\d+.[^/\\]+\.parquet")


def reopening(read: Callable[[], T]) -> T:
    """Call `read`, and call it again if it met a missing file of a table."""
    for _ in range(REOPENINGS):
        try:
            return read()
        except FileNotFoundError as error:
            if not DATA_FILE.search(str(error)):
                raise
            missing = error
    raise StoreError(
        f"A file of the store is missing: {missing}. If nothing is erasing or undoing right now, "
        "restore the store from a backup."
    ) from missing
