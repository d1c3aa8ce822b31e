"""Keeps what a model made of each text, on disk, so that no text is run twice."""

import hashlib
import sqlite3
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from crowdtape.progress import tracked

Rows = NDArray[np.float32]

BLOCK_TEXTS = 4096  # An interrupted run loses at most this many.
SCHEMA = "CREATE TABLE IF NOT EXISTS outputs (key BLOB PRIMARY KEY, output BLOB NOT NULL)"


def cached_rows(
    texts: Sequence[str], compute: Callable[[list[str]], Rows], *, model: str, path: Path | None
) -> dict[str, Rows]:
    """A row for each distinct text, from the cache or else from `compute`.

    The file holds a hash of the model and the text, never the text itself.
    """
    keys = {text: hashlib.sha256(f"{model}\n{text}".encode()).digest() for text in texts}
    rows: dict[str, Rows] = {}
    with closing(_connect(path)) as cache:
        for text, key in keys.items():
            for (output,) in cache.execute("SELECT output FROM outputs WHERE key = ?", (key,)):
                rows[text] = np.frombuffer(output, np.float32)
        new = sorted((text for text in keys if text not in rows), key=len)
        for start in tracked(range(0, len(new), BLOCK_TEXTS), "Reading new texts"):
            block = new[start : start + BLOCK_TEXTS]
            rows.update(zip(block, compute(block), strict=True))
            with suppress(sqlite3.OperationalError), cache:  # An erasure may have removed it.
                entries = [(keys[text], rows[text].tobytes()) for text in block]
                cache.executemany("INSERT OR IGNORE INTO outputs VALUES (?, ?)", entries)
    return rows


def _connect(path: Path | None) -> sqlite3.Connection:
    """The cache at `path`, or a passing one where that file cannot be written or read."""
    try:
        if path:
            path.parent.mkdir(parents=True, exist_ok=True)
        cache = sqlite3.connect(path or ":memory:", timeout=60)
        cache.executescript(f"{SCHEMA}; PRAGMA user_version = 1")
    except (OSError, sqlite3.Error):
        return _connect(None)
    return cache
