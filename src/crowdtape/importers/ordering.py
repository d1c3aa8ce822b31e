"""Bringing the rows of a large, shuffled file roughly into time order, with bounded memory.

The store looks for a batch's repeats among all rows of the batch's span, and writes a file for each
month in it. If every batch spanned years, the time of an import would grow with its size squared.
"""

import io
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from datetime import datetime
from pathlib import Path
from typing import IO, NamedTuple

import polars as pl

from crowdtape.errors import StoreError

PIECES = 64
"""How many pieces a batch is cut into, each of which spans a short time."""

Split = tuple[pl.DataFrame, pl.DataFrame]
"""A batch's records, and its rejected rows."""


class Piece(NamedTuple):
    first: datetime
    offset: int
    size: int


def in_time_order(splits: Iterable[Split], *, scratch: Path) -> Iterator[Split]:
    """Pass on each batch that keeps to its own span. Others wait on disk, and come last, sorted.

    They wait in a nameless file under `scratch`, of which a crash leaves nothing.
    """
    spans: list[tuple[datetime, datetime]] = []
    pieces: list[Piece] = []
    with ExitStack() as stack:
        file = None
        for rows, rejects in splits:
            if rows.height and _is_scattered(rows, spans):
                with _faults(scratch):
                    file = file or stack.enter_context(_nameless(scratch))
                    pieces += _put(file, rows)
                rows = rows.clear()
            yield rows, rejects
        pieces.sort()
        while file and pieces:
            some, pieces = pieces[:PIECES], pieces[PIECES:]
            yield pl.concat(_get(file, piece) for piece in some), rejects.clear()


def _is_scattered(rows: pl.DataFrame, spans: list[tuple[datetime, datetime]]) -> bool:
    """Whether `rows` reach into several earlier spans. If not, theirs is added."""
    at = pl.col("published_at")
    first, last = rows.select(first=at.min(), last=at.max()).row(0)
    scattered = sum(first < end and start < last for start, end in spans) > 1
    if not scattered:
        spans.append((first, last))
    return scattered


def _nameless(folder: Path) -> IO[bytes]:
    folder.mkdir(parents=True, exist_ok=True)
    return tempfile.TemporaryFile(dir=folder)


def _put(file: IO[bytes], rows: pl.DataFrame) -> Iterator[Piece]:
    rows = rows.sort("published_at", maintain_order=True)
    for piece in rows.iter_slices(rows.height // PIECES + 1):
        content = piece.write_ipc_stream(None, compat_level=pl.CompatLevel.oldest()).getbuffer()
        yield Piece(piece["published_at"][0], file.tell(), file.write(content))
    file.flush()


def _get(file: IO[bytes], piece: Piece) -> pl.DataFrame:
    file.seek(piece.offset)
    return pl.read_ipc_stream(io.BytesIO(file.read(piece.size)))


@contextmanager
def _faults(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise StoreError(
            f"Cannot sort the rows in {folder}: {error}. What was committed is safe. "
            "Check the folder's free space and permissions, then run the command again."
        ) from error
