"""How made-up data is labelled, wherever it shows."""

from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    import polars as pl

Rows = TypeVar("Rows", "pl.DataFrame", "pl.LazyFrame")
WARNING = "SIMULATED DATA: this is no evidence about any real market."
LABEL = "(simulated data)"


def titled(title: str, simulated: bool) -> str:
    """The title of a chart or a table."""
    return f"{title} {LABEL}" if simulated else title


def flagged(rows: Rows, simulated: bool) -> Rows:
    """Rows for a file or a script, with a column `simulated` if they are."""
    return rows.with_columns(simulated=True) if simulated else rows
