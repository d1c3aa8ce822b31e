"""Parquet and Feather files."""

import os
from collections.abc import Collection, Iterator
from itertools import chain
from typing import IO

import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow.parquet import ParquetFile

from crowdtape.importers.batch import Batch
from crowdtape.importers.files import PARQUET, Content, check_growth
from crowdtape.importers.limits import FREE_GROWTH

MOST_ROWS = 16_384
VIEWS = (pa.string_view(), pa.binary_view())
TEXTS = (pa.string(), pa.large_string(), pa.binary(), pa.large_binary(), *VIEWS)


def read_columnar(
    content: Content, head: bytes, columns: Collection[str] | None, *, typed: bool
) -> Iterator[Batch]:
    """The batches of a file that starts with `head`, as long as they keep to the limit of size."""
    packed, unpacked = os.fstat(content.file.fileno()).st_size, 0
    if head.startswith(PARQUET):
        form, (schema, blocks) = "Parquet", _parquet(content.stream, columns, packed)
    else:
        form, file = "Feather", pa.ipc.open_file(content.stream)
        schema, blocks = file.schema, map(file.get_batch, range(file.num_record_batches))
    for block in chain([] if columns else [schema.empty_table()], blocks):
        block.validate(full=True)
        unpacked += sum(map(_spelled_out, block.columns))
        check_growth(packed, unpacked)
        rows = pl.DataFrame(block)
        yield Batch(form, rows if typed else pl.DataFrame(map(_as_text, rows.get_columns())))


def _parquet(
    stream: IO[bytes], columns: Collection[str] | None, packed: int
) -> tuple[pa.Schema, Iterator[pa.RecordBatch]]:
    """Blocks of few enough rows that a long text, stored once and repeated, cannot fill memory."""
    file = ParquetFile(stream, buffer_size=1 << 20, pre_buffer=False)
    groups = map(file.metadata.row_group, range(file.num_row_groups))
    check_growth(packed, sum(group.total_byte_size for group in groups))
    wanted = [name for name in file.schema_arrow.names if not columns or name in columns]
    rows = min(MOST_ROWS, FREE_GROWTH // (_longest_row(stream, file, wanted) + 1) + 1)
    return file.schema_arrow, file.iter_batches(rows, columns=wanted, use_threads=False)


def _longest_row(stream: IO[bytes], file: ParquetFile, wanted: list[str]) -> int:
    """The most bytes that the columns' dictionaries can put in a row. It reads a row a group."""
    flat = [each.path for each in file.schema if each.physical_type == "BYTE_ARRAY"]
    names = [name for name in flat if name in wanted]
    coded = ParquetFile(
        stream, metadata=file.metadata, read_dictionary=names, buffer_size=1 << 20, pre_buffer=False
    )
    firsts = (
        next(coded.iter_batches(1, [group], names, use_threads=False), None)
        for group in range(file.num_row_groups if names else 0)
    )
    return max((_longest_entries(first) for first in firsts if first), default=0)


def _longest_entries(block: pa.RecordBatch) -> int:
    coded = filter(_is_coded, block.columns)
    return sum(pc.max(_lengths(cells.dictionary)).as_py() or 0 for cells in coded)


def _spelled_out(cells: pa.Array) -> int:
    """Bytes, with a text that is stored once counted each time that it is used."""
    if _is_coded(cells):
        return pc.sum(_lengths(cells.dictionary).take(cells.indices)).as_py() or 0
    return (pc.sum(_lengths(cells)).as_py() or 0) if cells.type in VIEWS else int(cells.nbytes)


def _lengths(texts: pa.Array) -> pa.Array:
    return pl.Series(texts).cast(pl.Binary).bin.size().to_arrow()


def _is_coded(cells: pa.Array) -> bool:
    return isinstance(cells, pa.DictionaryArray) and cells.dictionary.type in TEXTS


def _as_text(cells: pl.Series) -> pl.Series:
    """Nested values become JSON, as they do when read from JSON."""
    if cells.dtype == pl.Duration:
        return cells.dt.to_string()
    if cells.dtype == pl.Binary:
        texts = ((cell and cell.decode(errors="replace")) or None for cell in cells)
        return pl.Series(cells.name, texts, pl.String)
    if not cells.dtype.is_nested():
        return cells.cast(pl.String)
    wrapped = cells.rename("value").to_frame().to_struct().struct.json_encode()
    return wrapped.str.json_path_match("$.value").rename(cells.name)
