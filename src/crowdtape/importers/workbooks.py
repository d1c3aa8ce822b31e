"""Excel workbooks. Each sheet is read as the CSV that it would be saved as."""

import csv
import io
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import datetime, time
from itertools import islice
from typing import IO, Any

from crowdtape.errors import InputError
from crowdtape.importers.batch import ROWS_AT_A_TIME
from crowdtape.importers.files import check_growth
from crowdtape.importers.limits import TOO_WIDE, WIDEST

MARK = "xl/workbook.xml"
"""What makes a zip archive a workbook."""


def sheets_with_tables(file: IO[bytes]) -> list[str]:
    """The visible sheets that hold more than a note, or else the first sheet."""
    with _workbook(file) as book:
        shown = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
        return [sheet.title for sheet in list(filter(_has_table, shown)) or book.worksheets[:1]]


def sheet_texts(file: IO[bytes], name: str) -> Iterator[str]:
    """A sheet as blocks of CSV. A formula gives the value that was saved with it."""
    with _workbook(file) as book:
        rows, width = _rows(book[name]), 0
        while some := list(islice(rows, ROWS_AT_A_TIME)):
            width, text = max(width, *map(len, some)), io.StringIO()
            csv.writer(text).writerows(row + [""] * (width - len(row)) for row in some)
            yield text.getvalue()


@contextmanager
def _workbook(file: IO[bytes]) -> Iterator[Any]:
    import openpyxl

    parts = zipfile.ZipFile(file).infolist()
    check_growth(sum(part.compress_size for part in parts), sum(part.file_size for part in parts))
    warnings.filterwarnings("ignore", module="openpyxl")  # Of styles, which do not matter here.
    try:
        with closing(openpyxl.load_workbook(file, read_only=True, data_only=True)) as book:
            yield book
    except InputError:
        raise
    except (LookupError, SyntaxError, TypeError, ValueError) as error:
        raise InputError(f"the workbook is damaged ({error}). Save it again.") from error


def _has_table(sheet: Any) -> bool:
    return sum(sum(map(bool, row)) > 1 for row in islice(_rows(sheet), 100)) > 1


def _rows(sheet: Any) -> Iterator[list[str]]:
    sheet.reset_dimensions()  # Some programs write wrong ones.
    for cells in sheet.iter_rows(values_only=True):
        row = [_text(cell) for cell in cells]
        while row and not row[-1]:
            row.pop()
        if len(row) > WIDEST:
            raise InputError(TOO_WIDE)
        if row:
            yield row


def _text(cell: Any) -> str:
    if isinstance(cell, datetime) and cell.time() == time(0):
        return cell.date().isoformat()
    return "" if cell is None else str(cell)
