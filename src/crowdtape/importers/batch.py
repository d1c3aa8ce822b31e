"""What every reader yields."""

from dataclasses import dataclass, field

import polars as pl

NOT_UTF8 = "the text is not UTF-8 (name its encoding with --encoding)"


@dataclass(frozen=True)
class Batch:
    """Some rows of a file, every column as text, and what could not be split into columns."""

    rows: pl.DataFrame
    broken: list[tuple[str, str]] = field(default_factory=list)
    """A reason, and the row as it stands in the file."""


def numbered(count: int) -> list[str]:
    """Names for columns that have none."""
    return [f"column_{number}" for number in range(1, count + 1)]
