"""CSV and its relatives: find the header, then stream the rows."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import IO

import polars as pl
import pyarrow as pa
import pyarrow.csv

from crowdtape.errors import InputError
from crowdtape.importers.batch import NOT_UTF8, Batch, numbered

DELIMITERS = ",;\t|"
NO_DELIMITER = "\x1f"
LONGEST_ROW = 4 << 20
ROWS_TO_JUDGE_BY = 100
DATA_CELL = re.compile(r"\s*-?\d[\d.:/ TZ+eE-]*")


@dataclass(frozen=True)
class Dialect:
    """How a file's lines split into columns."""

    delimiter: str
    names: list[str]
    lines_to_skip: int


def find_dialect(head: str) -> Dialect:
    """Choose the delimiter on which most rows agree, and look past any title for the header."""
    tables = {delimiter: _split(head, delimiter) for delimiter in DELIMITERS}
    delimiter = max(tables, key=lambda delimiter: _agreement(tables[delimiter]))
    count, width = _agreement(rows := tables[delimiter])
    if not rows:
        raise InputError("the file is empty.")
    if count * 2 <= len(rows) and len(rows[0][1]) == 1:
        return Dialect(NO_DELIMITER, _names(rows[0][1]), rows[0][0])
    full = (row for row in rows if len(row[1]) >= width and _is_filled(row[1]))
    line, cells = next(full, rows[0])
    if all(DATA_CELL.fullmatch(cell) for cell in cells):
        return Dialect(delimiter, numbered(len(cells)), line - 1)
    return Dialect(delimiter, _names(cells), line)


def read_delimited(stream: IO[bytes], dialect: Dialect, *, size: int) -> Iterator[Batch]:
    """Yield batches of about `size` bytes."""
    broken: list[tuple[str, str]] = []

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        if row.text.strip(f"{dialect.delimiter} \t"):
            reason = f"the row does not have the header's {row.expected_columns} columns"
            broken.append((reason, row.text))
        return "skip"

    reader = pyarrow.csv.open_csv(
        stream,
        pyarrow.csv.ReadOptions(
            column_names=dialect.names,
            skip_rows=dialect.lines_to_skip,
            block_size=LONGEST_ROW,
            use_threads=False,
        ),
        pyarrow.csv.ParseOptions(
            delimiter=dialect.delimiter, newlines_in_values=True, invalid_row_handler=set_aside
        ),
        pyarrow.csv.ConvertOptions(
            column_types=dict.fromkeys(dialect.names, pa.binary()),
            null_values=[""],
            strings_can_be_null=True,
        ),
    )
    with reader:
        while (blocks := list(islice(reader, max(size // LONGEST_ROW, 1)))) or broken:
            rows = pl.DataFrame(pa.Table.from_batches(blocks, reader.schema))
            rows, garbled = _decode(rows.filter(pl.any_horizontal(pl.all().is_not_null())))
            yield Batch(rows, broken + garbled)
            broken.clear()


def _split(head: str, delimiter: str) -> list[tuple[int, list[str]]]:
    """The first rows that hold anything, each with the number of its last line."""
    reader = csv.reader(io.StringIO(head, newline=""), delimiter=delimiter)
    rows = ((reader.line_num, cells) for cells in reader if "".join(cells).strip())
    return list(islice(rows, ROWS_TO_JUDGE_BY))


def _agreement(rows: list[tuple[int, list[str]]]) -> tuple[int, int]:
    """How many rows share the commonest width above one, and that width."""
    widths = Counter(len(cells) for _, cells in rows if len(cells) > 1)
    return max(((count, width) for width, count in widths.items()), default=(0, 1))


def _is_filled(cells: list[str]) -> bool:
    """Whether this is more than a title that a spreadsheet padded with empty cells."""
    return sum(bool(cell.strip()) for cell in cells[1:]) * 2 >= len(cells) - 1


def _names(cells: list[str]) -> list[str]:
    names: list[str] = []
    for cell, fallback in zip(cells, numbered(len(cells)), strict=True):
        name = cell.strip() or fallback
        names.append(f"{name} ({fallback})" if name in names else name)
    return names


def _decode(rows: pl.DataFrame) -> tuple[pl.DataFrame, list[tuple[str, str]]]:
    try:
        return rows.cast(pl.String), []
    except pl.exceptions.PolarsError:
        lines = [b",".join(filter(None, row)) for row in rows.iter_rows()]
        texts = [line.decode(errors="backslashreplace") for line in lines]
        good = [text.encode() == line for text, line in zip(texts, lines, strict=True)]
        garbled = [(NOT_UTF8, text) for text, ok in zip(texts, good, strict=True) if not ok]
        return rows.filter(good).cast(pl.String), garbled
