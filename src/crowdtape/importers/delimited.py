"""CSV and its relatives.

A CSV parser lets one stray quote swallow the rows after it. So a pattern first finds the runs of
sound rows, which Arrow then splits, and each other line is mended or set aside by itself.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import chain

import polars as pl
import pyarrow as pa
import pyarrow.csv

from crowdtape.errors import InputError
from crowdtape.importers.batch import ROWS_AT_A_TIME, UNDECODED, WRONG_ENCODING, Batch, Broken
from crowdtape.importers.dialects import NO_DELIMITER, Dialect, find_dialect
from crowdtape.importers.limits import LONGEST_LINE, TOO_LONG

LINE = re.compile(r"[^\r\n]*+[\r\n]")
GARBLED = re.compile(f"[{UNDECODED}]")
LONG_RUN = 16_384  # Characters that are worth a call to Arrow by themselves.
QUOTED = r'"(?:[^"]++|"")*+"'
OUR_COLUMNS = ({"sentiment", "scorer"}, {"sentiment", "sentiment_label"}, {"reason", "row"})
OUR_ESCAPE = r"^'('*(\s*[=+\-@]|[\t\r]))"
"""The apostrophe that crowdtape writes before text which a spreadsheet would run as a formula."""


def read_delimited(texts: Iterable[str], *, form: str | None = None) -> Iterator[Batch]:
    """Yield the rows in a stream of text, in order."""
    texts = iter(texts)
    first = next(texts, "")
    dialect = find_dialect(first)
    form = form or _describe(dialect)
    sound: list[str] = []
    broken: list[Broken] = []
    for piece in Splitter(dialect).pieces(chain([first[dialect.start :]], texts)):
        (broken if isinstance(piece, Broken) else sound).append(piece)  # type: ignore[arg-type]
        if len(piece) > LONG_RUN or len(sound) + len(broken) >= ROWS_AT_A_TIME:
            yield Batch(form, _parse(sound, dialect), broken)
            sound, broken = [], []
    yield Batch(form, _parse(sound, dialect), broken)


class Splitter:
    """Parts text into runs of sound rows, and rows that cannot be mended."""

    def __init__(self, dialect: Dialect) -> None:
        self.dialect, self.width = dialect, len(dialect.names)
        mark = re.escape(dialect.delimiter)
        sound = rf'(?:"(?:[^"{UNDECODED}]++|"")*+"|(?! *+")[^{mark}\r\n{UNDECODED}]*+)'
        cell = rf' *+{QUOTED} *+|(?! *+")[^{mark}\r\n]*+'
        self.sound_rows = re.compile(
            rf"(?:[\r\n]++|{sound}(?:{mark}{sound}){{{self.width - 1}}}[\r\n])*+"
        )
        self.whole_row = re.compile(rf"(?:{cell})(?:{mark}(?:{cell}))*+[\r\n]")
        self.cell = re.compile(rf"({cell}){mark}")
        self.loose_cell = re.compile(rf'( *+"(?:.*?" *+(?={mark})|.*)|[^{mark}]*+){mark}')

    def pieces(self, texts: Iterable[str]) -> Iterator[str | Broken]:
        rest = ""
        for text in chain(texts, [None]):
            rest, at = rest + ("\n" if text is None else text), 0
            while at < len(rest):
                if (run := self.sound_rows.match(rest, at)) and run.end() > at:
                    yield run[0]
                    at = run.end()
                elif text is not None and len(rest) - at <= LONGEST_LINE:
                    break  # The row may go on in the next block.
                elif row := self.whole_row.match(rest, at) or LINE.match(rest, at):
                    yield self._mend(row[0].rstrip("\r\n"), whole=row.re is self.whole_row)
                    at = row.end()
                else:
                    raise InputError(TOO_LONG)
            rest = rest[at:]

    def _mend(self, row: str, *, whole: bool) -> str | Broken:
        """The row as sound CSV. It is `whole` if all its quotes are in order."""
        delimiter = self.dialect.delimiter
        if row.replace(delimiter, "").strip() in ("", "```"):
            return ""
        if GARBLED.search(row):
            return Broken.of(WRONG_ENCODING, row)
        cells = self._fitted(row) if whole else self._requoted(row)
        if len(cells) == self.width:
            return delimiter.join('"' + cell.replace('"', '""') + '"' for cell in cells) + "\n"
        if whole:
            return Broken.of(f"the row does not have the header's {self.width} columns", row)
        return Broken.of("a quote is not closed, or not doubled inside quotes", row)

    def _fitted(self, row: str) -> list[str]:
        """The cells of a row that may have too many or too few empty ones at its end."""
        cells = [_unquoted(cell) for cell in self.cell.findall(row + self.dialect.delimiter)]
        if self.dialect.ragged and len(cells) > 1:
            cells += [""] * (self.width - len(cells))
        return cells if "".join(cells[self.width :]).strip() else cells[: self.width]

    def _requoted(self, row: str) -> list[str]:
        """The cells of a line whose writer did not double its quotes, if only one reading fits."""
        delimiter = self.dialect.delimiter
        cells: list[str] = self.loose_cell.findall(row + delimiter)
        if (surplus := len(cells) - self.width) > 0:  # A quote stood before a delimiter in a text.
            spans = [
                at
                for at in range(self.width)
                if cells[at].startswith('"') and cells[at + surplus].endswith('"')
            ]
            for at in spans if len(spans) == 1 else []:
                cells[at : at + surplus + 1] = [delimiter.join(cells[at : at + surplus + 1])]
        closed = all(_is_quoted(cell) for cell in cells if cell.lstrip(" ").startswith('"'))
        if closed and len(cells) == self.width:
            return [_unquoted(cell) for cell in cells]
        never_quotes = delimiter in ("\t", NO_DELIMITER) or row.count('"') % 2 == 0
        return row.split(delimiter) if never_quotes else []


def _is_quoted(cell: str) -> bool:
    cell = cell.strip(" ")
    return len(cell) > 1 and cell[0] == cell[-1] == '"'


def _unquoted(cell: str) -> str:
    if not _is_quoted(cell):
        return cell
    cell = cell.strip(" ")
    escaped = '""' if re.fullmatch(QUOTED, cell) else '\\"'
    return cell[1:-1].replace(escaped, '"')


def _parse(pieces: list[str], dialect: Dialect) -> pl.DataFrame:
    # Arrow's threads may outlive Python, and abort the process if they hold memory of Python's.
    copy = pa.BufferOutputStream()
    copy.write("".join([*pieces, "\n"]).encode())
    content = copy.getvalue()
    table = pyarrow.csv.read_csv(
        content,
        pyarrow.csv.ReadOptions(
            column_names=dialect.names, block_size=len(content) + 1, use_threads=False
        ),
        pyarrow.csv.ParseOptions(delimiter=dialect.delimiter, newlines_in_values=True),
        pyarrow.csv.ConvertOptions(
            column_types=dict.fromkeys(dialect.names, pa.string()),
            null_values=[""],
            strings_can_be_null=True,
            check_utf8=False,
        ),
    )
    rows = pl.DataFrame(table)
    if dialect.spaced:
        rows = rows.select(pl.all().str.strip_prefix(" ").replace("", None))
    if any(ours <= set(dialect.names) for ours in OUR_COLUMNS):
        rows = rows.select(pl.all().str.replace(OUR_ESCAPE, "$1"))
    return rows.filter(pl.any_horizontal(pl.all().is_not_null()))


def _describe(dialect: Dialect) -> str:
    marks = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars"}
    return f"CSV with {marks.get(dialect.delimiter, 'one column')}"
