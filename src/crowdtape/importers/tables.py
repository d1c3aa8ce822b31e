"""Any table that a user brings, as batches of text columns."""

import codecs
import json
from collections.abc import Callable, Collection, Generator, Iterator
from pathlib import Path
from typing import IO

import polars as pl
import pyarrow as pa
import pyarrow.parquet

from crowdtape.errors import InputError
from crowdtape.importers.batch import Batch
from crowdtape.importers.delimited import find_dialect, read_delimited
from crowdtape.importers.files import decompressed, naming, open_file
from crowdtape.importers.json_rows import list_prefix, read_lines, read_list

HEAD = 1 << 20
BATCH = 48 << 20
CSV_HEAD = 100_000  # Under the csv module's limit on one field.


def read_table(path: Path | str, *, encoding: str | None = None) -> pl.DataFrame:
    """A whole CSV, JSON, JSON Lines or Parquet file, in its own order, every column as text."""
    path = Path(path)
    with naming(path):
        batches = list(read_batches(path, encoding=encoding))
        for batch in batches:
            for reason, row in batch.broken:
                raise InputError(f"{reason}: {row[:120]!r}. Mend or remove that row.")
        if not batches:
            raise InputError("it has no rows.")
    return pl.concat((batch.rows for batch in batches), how="diagonal")


def read_batches(
    path: Path,
    *,
    columns: Collection[str] | None = None,
    encoding: str | None = None,
    size: int = BATCH,
    progress: Callable[[int], None] = lambda _: None,
) -> Generator[Batch, None, None]:
    """Stream a file, whose content tells its format.

    Args:
        path: A plain, gzip or zstd file.
        columns: Those wanted. Others may come too, and those that the file lacks may not.
        encoding: By default UTF-8, unless the file starts with another's byte order mark.
        size: About how many bytes of text make a batch.
        progress: Told how many bytes of the file have been read.
    """
    with open_file(path) as file:
        head = decompressed(file).read(HEAD)
    with open_file(path) as file:
        stream = decompressed(file)
        if head.startswith(b"PAR1"):
            batches = _read_parquet(stream, columns, size)
        else:
            batches = _read_text(stream, head, _codec(encoding, head), columns, size)
        for batch in batches:
            yield batch
            progress(0 if file.closed else file.tell())


def _codec(encoding: str | None, head: bytes) -> str:
    try:
        return codecs.lookup(encoding or json.detect_encoding(head)).name
    except LookupError:
        raise InputError(f"{encoding!r} is not an encoding. Try cp1252 or utf-16.") from None


def _read_text(
    stream: IO[bytes], head: bytes, encoding: str, columns: Collection[str] | None, size: int
) -> Iterator[Batch]:
    start = head.decode(encoding, errors="replace")
    if "\x00" in start[:200]:
        raise InputError("it is not text. Save it as CSV, JSON, JSON Lines or Parquet.")
    if encoding != "utf-8":
        stream = pa.transcoding_input_stream(pa.input_stream(stream), encoding, "utf-8")
    if not start.lstrip().startswith(("{", "[")):
        return read_delimited(stream, find_dialect(start[:CSV_HEAD]), size=size)
    if (prefix := list_prefix(start.encode())) is not None:
        return read_list(stream, prefix, columns)
    return read_lines(stream, columns, size=size)


def _read_parquet(stream: IO[bytes], columns: Collection[str] | None, size: int) -> Iterator[Batch]:
    file = pyarrow.parquet.ParquetFile(stream)
    names = [name for name in file.schema_arrow.names if not columns or name in columns]
    for block in file.iter_batches(batch_size=size // 500, columns=names):
        rows = pl.DataFrame(block)
        yield Batch(rows.select(_as_text(name, dtype) for name, dtype in rows.schema.items()))


def _as_text(name: str, dtype: pl.DataType) -> pl.Expr:
    """Nested values become JSON, as they do when read from JSON."""
    column = pl.selectors.by_name(name).as_expr()
    if not dtype.is_nested():
        return column.cast(pl.String)
    wrapped = pl.struct(value=column).struct.json_encode()
    return wrapped.str.json_path_match("$.value").alias(name)
