"""From the start of a CSV file: its delimiter, and where its header is."""

import csv
import io
import re
from collections import Counter
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from crowdtape.errors import InputError
from crowdtape.importers.batch import numbered
from crowdtape.importers.layouts import KNOWN_NAMES, plain
from crowdtape.importers.limits import TOO_WIDE, WIDEST

DELIMITERS = ",;\t|"
NO_DELIMITER = "\x1f"
HEAD = 100_000  # Under the csv module's limit on one field.
ROWS_TO_JUDGE_BY = 100
FIGURE = re.compile(r"\s*-?\d[\d.,:/ TZ+eE-]*")
SENTENCE = re.compile(r"[.!?]$|(\s\S+){4}")


@dataclass(frozen=True)
class Dialect:
    """How a file's lines split into columns."""

    delimiter: str
    names: list[str]
    start: int
    """How many characters come before the first row of data."""
    spaced: bool = False
    """Whether a space follows each delimiter."""
    ragged: bool = False
    """Whether rows leave out the empty cells at their end."""


class Row(NamedTuple):
    start: int
    end: int
    cells: list[str]


def find_dialect(text: str) -> Dialect:
    """Choose the delimiter on which most rows agree, and look past any title for the header."""
    tables = {delimiter: _split(text[:HEAD], delimiter) for delimiter in DELIMITERS}
    delimiter = max(tables, key=lambda delimiter: _promise(tables[delimiter]))
    if not (rows := tables[delimiter]):
        raise InputError("the file is empty.")
    header = _header(rows)
    if len(header.cells) > WIDEST:
        raise InputError(TOO_WIDE)
    data = [row.cells for row in rows if row.start > header.start]
    delimiter = delimiter if len(header.cells) > 1 else NO_DELIMITER
    spaced = len(header.cells) > 1 and all(cell.startswith(" ") for cell in header.cells[1:])
    if _is_data(header.cells, data):
        width = max(len(_trimmed(cells)) for cells in (header.cells, *data))
        return Dialect(delimiter, numbered(min(width, len(header.cells))), header.start, spaced)
    names = _names(header.cells)
    return Dialect(delimiter, names, header.end, spaced, _is_ragged(data, len(names)))


def _split(head: str, delimiter: str) -> list[Row]:
    """The first rows that hold anything."""
    lines, rows, start = io.StringIO(head, newline=""), [], 0
    for cells in islice(csv.reader(lines, delimiter=delimiter), 10 * ROWS_TO_JUDGE_BY):
        if "".join(cells).strip():
            rows.append(Row(start, lines.tell(), cells))
        start = lines.tell()
    return rows[:ROWS_TO_JUDGE_BY]


def _promise(rows: list[Row]) -> tuple[int, int, int]:
    """Known names speak for a delimiter first, since texts and decimals may hold any other."""
    return max(map(_known, (row.cells for row in rows[:20])), default=0), *_agreement(rows)


def _agreement(rows: list[Row]) -> tuple[int, int]:
    """How many rows share the commonest width above one, and that width."""
    widths = Counter(len(_trimmed(row.cells)) for row in rows if len(row.cells) > 1)
    return max(((count, width) for width, count in widths.items()), default=(0, 1))


def _header(rows: list[Row]) -> Row:
    """The row with the most known names, else the first that is as wide as the data."""
    width = _agreement(rows)[1]
    named = max(rows[:20], key=lambda row: _known(row.cells))
    after = next((row.cells for row in rows if row.start > named.start), [])
    if _known(named.cells) > 1:
        return named
    above_figures = len(named.cells) == len(after) and any(map(FIGURE.fullmatch, after))
    if _known(named.cells) and (above_figures or (named is rows[0] and len(named.cells) == 1)):
        return named
    if len(rows[0].cells) == 1 and sum(len(row.cells) > 1 for row in rows) * 2 <= len(rows):
        return rows[0]
    return next((row for row in rows if len(row.cells) >= width and _is_filled(row.cells)), rows[0])


def _known(cells: list[str]) -> int:
    """How many ordinary names a row has, unless it starts like a row of data."""
    if any(map(FIGURE.fullmatch, cells[:2])):
        return 0
    return len({plain(cell) for cell in cells if len(cell) < 50} & KNOWN_NAMES)


def _is_filled(cells: list[str]) -> bool:
    """Whether this is more than a title that a spreadsheet padded with empty cells."""
    return sum(bool(cell.strip()) for cell in cells[1:]) * 2 >= len(cells) - 1


def _is_data(cells: list[str], below: list[list[str]]) -> bool:
    """Whether the row that stands in the header's place is data itself."""
    if _known(cells):
        return False
    if len(cells) == 1:
        return bool(FIGURE.fullmatch(cells[0]) or SENTENCE.search(cells[0][:200]))
    figures = sum(map(bool, map(FIGURE.fullmatch, cells)))
    usual = sum(map(bool, map(FIGURE.fullmatch, below[0] if below else cells)))
    return figures * 2 > usual and bool(FIGURE.fullmatch(cells[0]) or figures == usual)


def _is_ragged(data: list[list[str]], width: int) -> bool:
    """Whether several rows are short, and none ends in an empty cell."""
    short = sum(1 < len(cells) < width for cells in data[:-1])
    return short >= max(2, len(data) / 10) and all(cells[-1] for cells in data[:-1])


def _trimmed(cells: list[str]) -> list[str]:
    return cells[: max(index + 1 for index, cell in enumerate(cells) if cell.strip())]


def _names(cells: list[str]) -> list[str]:
    names: dict[str, None] = {}
    for cell, fallback in zip(cells, numbered(len(cells)), strict=True):
        name = re.sub(r'^"(.*)"$', r"\1", cell.strip()).replace("\0", "") or fallback
        name = name.encode(errors="replace").decode()
        while name in names:
            name = f"{name} ({fallback})"
        names[name] = None
    return list(names)
