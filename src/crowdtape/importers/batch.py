"""What every reader yields."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import polars as pl

from crowdtape.errors import InputError
from crowdtape.importers.limits import LONGEST_DAMAGE, TOO_WIDE, WIDEST

UNDECODED = "\udc80-\udcff"
"""The range of characters that stand for bytes which the file's encoding does not have."""
WRONG_ENCODING = "its bytes are in another encoding (name it with --encoding, such as cp1252)"
ROWS_AT_A_TIME = 2_000
"""How many rows a reader handles one by one before it yields them."""


class Broken(NamedTuple):
    """A row that cannot be split into columns."""

    reason: str
    row: str

    @classmethod
    def of(cls, reason: str, row: str) -> "Broken":
        """Keep `row` as it stands, with undecoded bytes spelled out."""
        return cls(reason, row.strip("\r\n").encode(errors="backslashreplace").decode())


@dataclass(frozen=True)
class Batch:
    """Some rows of a file, every column as text."""

    form: str
    """The file's format, in words."""
    rows: pl.DataFrame
    broken: list[Broken] = field(default_factory=list)
    notices: int = 0
    """How many messages in a recording were sound, but no rows: likes, deletions and such."""


def numbered(count: int) -> list[str]:
    """Names for columns that have none."""
    return [f"column_{number}" for number in range(1, count + 1)]


def column(name: str) -> pl.Expr:
    """The column of that name, even if the name looks like a pattern."""
    return pl.selectors.by_name(name).as_expr()


def gathered(batches: Iterable[Batch], *, size: int) -> Iterator[Batch]:
    """Join small batches into ones of about `size` bytes."""
    held: list[Batch] = []
    weight = damage = 0
    for batch in batches:
        damage = 0 if batch.rows.height else damage + len(batch.broken)
        if damage >= LONGEST_DAMAGE:
            raise InputError(
                f"{LONGEST_DAMAGE:,} rows in succession cannot be read, which is the limit: "
                f"{batch.broken[-1].reason}. Mend or remove them."
            )
        held.append(batch)
        weight += _weight(batch)
        if weight >= size:
            yield joined(held)
            held, weight = [], 0
    if held:
        yield joined(held)


def joined(batches: list[Batch]) -> Batch:
    """Several batches as one, with every column that any of them has."""
    if len({name for batch in batches for name in batch.rows.columns}) > WIDEST:
        raise InputError(TOO_WIDE)
    return Batch(
        batches[0].form,
        pl.concat((batch.rows for batch in batches), how="diagonal_relaxed"),
        [row for batch in batches for row in batch.broken],
        sum(batch.notices for batch in batches),
    )


def _weight(batch: Batch) -> int:
    """Bytes in memory. Even an empty cell takes 16, and each row grows when it is read."""
    rows, broken = batch.rows, sum(len(row) + 100 for _, row in batch.broken)
    return int(rows.estimated_size()) + rows.height * (16 * rows.width + 64) + broken
