"""Results to standard output or a file, and everything else to standard error."""

import re
import sys
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

from crowdtape.errors import InputError
from crowdtape.views.json import to_json
from crowdtape.views.simulated import Rows, flagged

if TYPE_CHECKING:
    import plotly.graph_objects as go
    import polars as pl

CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
FORMULA = r"^'*(\s*[=+\-@]|[\t\r])"
NUMBER = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"
ISO_TIME = "%Y-%m-%dT%H:%M:%S%.fZ"
INTERRUPTED = 130  # The status after Ctrl-C.


def say(text: str) -> None:
    """Tell the user, without getting into the way of a pipe."""
    print(plain(text), file=sys.stderr)


def plain(text: str) -> str:
    """`text` without the characters that a terminal would obey."""
    return CONTROL.sub(" ", text)


def print_json(value: Any) -> None:
    """Print dicts, lists, dataclasses and DataFrames as one JSON document."""
    print(to_json(value).decode())


def print_table(frame: "pl.DataFrame", *, title: str | None = None) -> None:
    """Print `frame` for people. Cells are text, never markup."""
    from rich.console import Console
    from rich.text import Text

    from crowdtape.cli.layout import Column, fitted

    columns = [Column(plain(each.name), list(map(_cell, each.to_list()))) for each in frame]
    console = Console(width=None if sys.stdout.isatty() else 240)
    if title:
        console.print(Text(plain(title), style="bold"))
    for part, table in enumerate(fitted(columns, console.width)):
        console.print(*[""] * bool(part), table)


def write_table(frame: "pl.DataFrame | pl.LazyFrame", path: Path) -> None:
    """Write `frame` in the format that `path` ends in. A failed write leaves the old file."""
    rows, suffix = frame.lazy(), path.suffix.lower()
    draft = path.with_name(f".{path.name}.part")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        if suffix == ".parquet":
            rows.sink_parquet(draft)
        elif suffix == ".jsonl":
            rows.sink_ndjson(draft)
        else:
            _for_spreadsheets(rows).sink_csv(draft, datetime_format=ISO_TIME)
        draft.replace(path)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error}. Choose another --out.") from error
    finally:
        if draft.exists():
            draft.unlink()


def write(table: Rows, out: Path, *, simulated: bool = False) -> None:
    """Write the file of `--out`, labelled if it is `simulated`, and say so."""
    write_table(flagged(table, simulated), out)
    say(f"Wrote {out}.")


def draw(chart: "go.Figure", path: Path) -> None:
    """Write the file of `--chart`, and say so."""
    from crowdtape.views.theme import save_chart

    save_chart(chart, path)
    say(f"Wrote {path}.")


def percentages(table: "pl.DataFrame", *, but: tuple[str, ...] = ()) -> "pl.DataFrame":
    """`table` with its floats written as percentages, `but` those columns."""
    import polars as pl

    def written(column: pl.Series) -> pl.Series:
        cells = ["–" if share is None else f"{share:,.1%}" for share in column]
        return pl.Series(column.name, cells, pl.String)

    shares = (column for column in table if column.dtype.is_float() and column.name not in but)
    return table.with_columns(map(written, shares))


def _for_spreadsheets(rows: "pl.LazyFrame") -> "pl.LazyFrame":
    """Join lists with spaces, and put an apostrophe before text that would run as a formula."""
    import polars as pl
    import polars.selectors as cs

    rows = rows.with_columns(cs.list().cast(pl.List(pl.String)).list.join(" "))
    text = cs.string().as_expr()
    risky = text.str.contains(FORMULA) & ~text.str.contains(NUMBER)
    return rows.with_columns(pl.when(risky).then("'" + text).otherwise(text).name.keep())


def _cell(value: Any) -> str:
    match value:
        case None:
            return "–"
        case bool():
            return "yes" if value else "no"
        case int():
            return f"{value:,}"
        case float():
            return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"
        case datetime():
            return f"{value:%Y-%m-%d %H:%M}"
        case list():
            return ", ".join(map(_cell, value))
    return plain(str(value))
