"""JSON Lines, and JSON documents that hold a list of rows."""

import re
from collections.abc import Collection, Iterator
from itertools import islice
from typing import IO, Any

import ijson
import orjson
import polars as pl

from crowdtape.errors import InputError
from crowdtape.importers.batch import NOT_UTF8, Batch, numbered

LONGEST_LINE = 16 << 20
ITEMS_IN_A_BATCH = 20_000
LISTS_OF_ROWS = re.compile(
    r"|data(\.data)?|articles|posts|tweets|statuses|results?|items|rows|records", re.IGNORECASE
)


def list_prefix(head: bytes) -> str | None:
    """Where the rows are in a document that starts with `head`. None if there is a row a line."""
    lines = head.strip().split(b"\n")
    if len(lines) > 1 and any(line[:1] == b"{" and _row(line) for line in lines[:2]):
        return None
    try:
        for prefix, event, _ in ijson.parse(head):
            if event == "start_array" and LISTS_OF_ROWS.fullmatch(prefix):
                return f"{prefix}.item".lstrip(".")
    except ijson.JSONError:
        pass  # The head of a longer file stops anywhere.
    return None


def read_lines(stream: IO[bytes], columns: Collection[str] | None, *, size: int) -> Iterator[Batch]:
    """Yield batches of about `size` bytes, with the given keys or else all of them."""
    rest = b""
    while block := stream.read(size):
        chunk, _, rest = (rest + block).rpartition(b"\n")
        if len(rest) > LONGEST_LINE:
            raise InputError(f"a line is longer than {LONGEST_LINE >> 20} MiB, which is the limit.")
        if chunk:
            yield _parse(chunk, columns)
    if rest.strip():
        yield _parse(rest, columns)


def read_list(stream: IO[bytes], prefix: str, columns: Collection[str] | None) -> Iterator[Batch]:
    """Yield the items of one list, without holding the whole document."""
    items = ijson.items(stream, prefix, use_float=True)
    try:
        while some := list(islice(items, ITEMS_IN_A_BATCH)):
            yield _parse(b"\n".join(orjson.dumps(_named(item)) for item in some), columns)
    except (ijson.JSONError, orjson.JSONEncodeError) as error:
        cause = str(error).splitlines()[0]
        raise InputError(f"it is not valid JSON ({cause}). Mend it or get a new copy.") from error


def _named(item: Any) -> Any:
    return dict(zip(numbered(len(item)), item, strict=True)) if isinstance(item, list) else item


def _parse(chunk: bytes, columns: Collection[str] | None) -> Batch:
    """Read a whole chunk at once, and go line by line only if that fails."""
    if columns:
        try:
            return Batch(pl.read_ndjson(chunk, schema=dict.fromkeys(columns, pl.String)))
        except pl.exceptions.PolarsError:
            pass
    good, broken = [], []
    keys: dict[str, Any] = {}
    for line in filter(bytes.strip, chunk.split(b"\n")):
        if row := _row(line):
            good.append(line)
            keys |= row
        else:
            text = line.decode(errors="backslashreplace")
            broken.append(
                ("the line is not a JSON object" if text.encode() == line else NOT_UTF8, text)
            )
    schema = dict.fromkeys(columns or keys, pl.String)
    rows = pl.read_ndjson(b"\n".join(good), schema=schema) if good else pl.DataFrame(schema=schema)
    return Batch(rows, broken)


def _row(line: bytes) -> dict[str, Any] | None:
    try:
        value = orjson.loads(line)
    except orjson.JSONDecodeError:
        return None
    return value if isinstance(value, dict) else None
