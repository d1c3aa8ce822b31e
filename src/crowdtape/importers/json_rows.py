"""JSON and JSON Lines as batches of rows."""

import json
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from datetime import datetime
from itertools import chain, islice
from typing import Any

import polars as pl
import pyarrow as pa

from crowdtape.errors import InputError
from crowdtape.importers.batch import ROWS_AT_A_TIME, Batch, Broken, numbered
from crowdtape.importers.json_shapes import is_wrapped, rows_in
from crowdtape.importers.json_values import Document, line_values, whole_lines
from crowdtape.importers.limits import TOO_WIDE, WIDEST
from crowdtape.importers.wires import Wire, find_wire

VALUES_TO_JUDGE_BY = 20
HALF_A_PAIR = re.compile("[\ud800-\udfff]")  # What is left of an emoji in a text that was cut.
UNESCAPED = r'(?s)^[\[{]["{\[].*[\\\x00-\x1f].*[\]}]$'  # Polars gives such JSON back broken.
PLAIN: dict[type, type[pl.DataType]] = {str: pl.String, int: pl.Int64, float: pl.Float64}

Read = Callable[[Any], list[Any] | None]
"""From a value to its rows: none for a mere notice, and None if it does not belong in the file."""


def read_json(
    texts: Iterable[str], *, lines: bool, columns: Collection[str] | None, wires: bool
) -> Iterator[Batch]:
    """Yield rows with the given keys, or else all of them.

    With `wires`, what a network or venue sent is read by that format's own parser.
    """
    form = "JSON Lines" if lines else "JSON"
    blocks, first, values = _start(texts, lines=lines)
    wire = find_wire(first) if wires else None
    if lines and columns and not (wire or is_wrapped(first)):
        return chain.from_iterable(_at_once(form, block, columns) for block in blocks)
    return _batches(
        f"{form} from {wire.name}" if wire else form, values, _read(first, wire), columns
    )


def read_typed_json(texts: Iterable[str], *, lines: bool) -> Batch:
    """A whole file, each column of the type that all its values have, or else as text."""
    _, first, values = _start(texts, lines=lines)
    items = list(_rows(values, _read(first, None)))
    rows = [item for item in items if isinstance(item, dict)]
    table = pl.DataFrame(_typed(name, [row.get(name) for row in rows]) for name in _keys(rows))
    return Batch("JSON", table, [item for item in items if isinstance(item, Broken)])


def as_text(rows: list[dict[str, Any]], columns: Collection[str] | None = None) -> pl.DataFrame:
    """Rows as a table of text, in which nested values are JSON."""
    names = columns or _keys(rows)
    cells = {str(_text(name)): [_text(row.get(name)) for row in rows] for name in names}
    return pl.DataFrame(cells, schema=dict.fromkeys(cells, pl.String))


def _start(texts: Iterable[str], *, lines: bool) -> tuple[Iterator[str], list[Any], Iterator[Any]]:
    """The first values, and all the content both as blocks of lines and as values. Read one."""
    if not lines:
        values = iter(Document(texts))
        first = list(islice(values, VALUES_TO_JUDGE_BY))
        return iter(()), first, chain(first, values)
    blocks = whole_lines(texts)
    head = list(islice(blocks, 3))
    first = list(islice(chain.from_iterable(map(line_values, head)), VALUES_TO_JUDGE_BY))
    blocks = chain(head, blocks)
    return blocks, first, chain.from_iterable(map(line_values, blocks))


def _read(first: list[Any], wire: Wire | None) -> Read:
    if wire:
        return wire.read
    return rows_in if is_wrapped(first) else _itself


def _itself(value: Any) -> list[Any]:
    return [value]


def _at_once(form: str, block: str, columns: Collection[str]) -> Iterable[Batch]:
    """Let Polars read a block of lines, and go through them one by one only if it cannot."""
    try:
        content = block.encode(errors="surrogateescape")
        rows = pl.read_ndjson(b"\n" + content, schema=dict.fromkeys(columns, pl.String))
    except pl.exceptions.PolarsError:
        return _batches(form, line_values(block), _itself, columns)
    halved = pl.all().str.contains("\0", literal=True)  # Its reading of half a pair.
    if rows.select(pl.any_horizontal((halved | pl.all().str.contains(UNESCAPED)).any())).item():
        return _batches(form, line_values(block), _itself, columns)
    return [Batch(form, rows)]


def _batches(
    form: str, values: Iterable[Any], read: Read, columns: Collection[str] | None
) -> Iterator[Batch]:
    items = _rows(values, read)
    while some := list(_some(items)):
        rows = [item for item in some if isinstance(item, dict)]
        broken = [item for item in some if isinstance(item, Broken)]
        yield Batch(form, as_text(rows, columns), broken, some.count(None))


def _some(items: Iterator[Any]) -> Iterator[Any]:
    """The next few items: fewer if they are large."""
    room = 32 << 20
    for item in islice(items, ROWS_AT_A_TIME):
        yield item
        cells = item.values() if isinstance(item, dict) else item or ()
        room -= sum(len(cell) for cell in cells if isinstance(cell, str))
        if room < 0:
            return


def _rows(values: Iterable[Any], read: Read) -> Iterator[dict[str, Any] | Broken | None]:
    """Each row, or None for a notice."""
    for value in values:
        rows = [value] if isinstance(value, Broken) else read(value)
        if rows is None:
            yield Broken.of("it is not like the file's other values", json.dumps(value))
        elif not rows:
            yield None
        else:
            yield from map(_named, rows)


def _named(row: Any) -> dict[str, Any] | Broken:
    if isinstance(row, dict | Broken):
        return row
    if isinstance(row, list) and len(row) <= WIDEST:
        return dict(zip(numbered(len(row)), row, strict=True))
    return Broken.of("it is not a JSON object", json.dumps(row))


def _keys(rows: list[dict[str, Any]]) -> list[str]:
    if len(keys := dict.fromkeys(chain.from_iterable(rows))) > WIDEST:
        raise InputError(TOO_WIDE)
    return list(keys)


def _text(value: Any) -> str | None:
    match value:
        case None:
            return None
        case str():
            return value if value.isascii() else HALF_A_PAIR.sub("\ufffd", value)
        case datetime():
            return value.isoformat()
        case float() if value.is_integer() and abs(value) < 1e15:
            return str(int(value))
    return _text(json.dumps(value, ensure_ascii=False))


def _typed(name: str, cells: list[Any]) -> pl.Series:
    kinds = set(map(type, cells)) - {type(None)}
    plain = PLAIN.get(kinds.pop()) if len(kinds) == 1 else None
    try:  # Arrow finds a type for the rest, but is slower and first imports pandas.
        return pl.Series(_text(name), cells if plain else pa.array(cells), plain)
    except (pa.ArrowException, OverflowError, TypeError, UnicodeError):
        return pl.Series(_text(name), map(_text, cells), pl.String)
