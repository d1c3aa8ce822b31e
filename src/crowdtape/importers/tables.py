"""Any table that a user brings, as batches of text columns."""

import re
import zipfile
from collections.abc import Callable, Collection, Generator, Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path, PurePath

import polars as pl

from crowdtape.errors import InputError
from crowdtape.importers import workbooks
from crowdtape.importers.batch import Batch, gathered, joined
from crowdtape.importers.delimited import read_delimited
from crowdtape.importers.files import (
    FEATHER,
    PARQUET,
    ZIP_MAGIC,
    Content,
    first_bytes,
    naming,
    open_file,
    opened,
    zipped_files,
)
from crowdtape.importers.json_rows import as_text, read_json, read_typed_json
from crowdtape.importers.json_values import is_document, is_lines
from crowdtape.importers.limits import LONGEST_LINE, TOO_LONG
from crowdtape.importers.wires import feed_rows

BATCH = 96 << 20
MARKUP = re.compile(r"\s*<(\?xml|rss|feed|rdf|!doctype|html)", re.IGNORECASE)
NOT_TEXT = (
    "it is not text in that encoding, nor a format that crowdtape reads. Name its encoding with "
    "--encoding, or save it as CSV, JSON, Parquet or .xlsx."
)


@dataclass(frozen=True)
class Source:
    """A table in a file, whose content tells its format."""

    path: Path
    member: str | None = None
    """A file in a zip archive, or a sheet of a workbook."""
    encoding: str | None = None
    """By default UTF-8. A byte order mark overrides it."""

    def __str__(self) -> str:
        return str(self.path / self.member.lstrip("/") if self.member else self.path)

    @property
    def name(self) -> PurePath:
        """The name that says most about the table."""
        unnamed = not self.member or re.fullmatch(r"(Sheet|Tabelle|Feuil|Hoja)\s?1?", self.member)
        return self.path if unnamed else PurePath(str(self))


def members(path: Path) -> list[str | None]:
    """The tables in a zip archive or a workbook. Any other file has one, with no name."""
    with open_file(path) as file:
        if not first_bytes(file).startswith(ZIP_MAGIC):
            return [None]
        names = zipfile.ZipFile(file).namelist()
        return [*(workbooks.sheets_with_tables(file) if _is_book(names) else zipped_files(names))]


def only_member(path: Path) -> str | None:
    """The one table in a file."""
    first, *others = members(path) or [None]
    if others:
        names = ", ".join(map(str, [first, *others][:8]))
        raise InputError(f"it holds several tables ({names}). Save the one you mean by itself.")
    return first


def read_table(
    path: Path | str, *, encoding: str | None = None, typed: bool = False
) -> pl.DataFrame:
    """A whole file in its own order, every column as text.

    With `typed`, the columns of Parquet, Feather and JSON files keep their own types.
    """
    return read_whole(path, encoding=encoding, typed=typed).rows


def read_whole(path: Path | str, *, encoding: str | None = None, typed: bool = False) -> Batch:
    """The rows of `read_table`, with the file's format."""
    with naming(path):
        source = Source(Path(path), only_member(Path(path)), encoding)
        batches = list(read_batches(source, typed=typed))
        table = joined(batches) if batches else Batch("", pl.DataFrame())
        for reason, row in table.broken:
            raise InputError(f"{reason}: {row[:120]!r}. Mend or remove that row.")
        if not table.rows.width:
            raise InputError("it has no rows.")
    return table


def read_batches(
    source: Source,
    *,
    columns: Collection[str] | None = None,
    wires: bool = False,
    typed: bool = False,
    size: int = BATCH,
    progress: Callable[[int], None] = lambda _: None,
) -> Generator[Batch, None, None]:
    """Stream a table.

    Args:
        source: Where it is.
        columns: Those wanted. Others may come too, and those that the file lacks may not.
        wires: Whether a recording of a service gives the posts in it, rather than its own keys.
        typed: Whether columns that have types keep them.
        size: About how many bytes of memory a batch takes.
        progress: Told how many bytes of the file have been read.
    """
    with open_file(source.path) as file:
        is_sheet = source.member and _is_book(zipfile.ZipFile(file).namelist())
    with opened(source.path, None if is_sheet else source.member) as content:
        head = first_bytes(content.stream)
        if is_sheet:
            texts = workbooks.sheet_texts(content.stream, str(source.member))
            batches = read_delimited(texts, form="Excel")
        elif head.startswith((PARQUET, FEATHER)):
            from crowdtape.importers.columnar import read_columnar

            batches = read_columnar(content, head, columns, typed=typed)
        else:
            batches = _read_text(content, source.encoding, columns, wires=wires, typed=typed)
        for batch in gathered(batches, size=size):
            yield batch
            progress(content.file.tell())


def _is_book(names: list[str]) -> bool:
    return workbooks.MARK in names


def _read_text(
    content: Content,
    encoding: str | None,
    columns: Collection[str] | None,
    *,
    wires: bool,
    typed: bool,
) -> Iterator[Batch]:
    texts = content.texts(encoding)
    head = next(texts, "")
    if head[:200].count("\0") > 3 or head.startswith("PK\x03\x04"):
        raise InputError(NOT_TEXT)
    if MARKUP.match(head):
        return _read_feed(content)
    texts, lines = chain([head], texts), is_lines(head)
    if not (lines or is_document(head)):
        return read_delimited(texts)
    if typed:
        return iter([read_typed_json(texts, lines=lines)])
    return read_json(texts, lines=lines, columns=columns, wires=wires)


def _read_feed(content: Content) -> Iterator[Batch]:
    content.stream.seek(0)  # XML names its own encoding.
    if len(feed := content.stream.read(LONGEST_LINE + 1)) > LONGEST_LINE:
        raise InputError(TOO_LONG)
    yield Batch("RSS or Atom", as_text(feed_rows(feed)))
