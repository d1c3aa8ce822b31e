"""yfinance's files, whose header has three rows and may hold several coins side by side."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

import polars as pl

from crowdtape.importers.batch import Batch, column


def unstacked(batches: Iterable[Batch]) -> Iterator[Batch]:
    """The batches of such a file with a row for each time and coin. Others pass as they are."""
    tickers: dict[str, str] = {}
    for number, batch in enumerate(batches):
        rows = batch.rows
        if number == 0 and rows.height and rows.width > 1 and rows[0, 0] == "Ticker":
            tickers = {name: rows[0, name] for name in rows.columns[1:] if rows[0, name]}
            rows = rows[1:].filter(pl.any_horizontal(False, *map(_filled, tickers)))
        yield replace(batch, rows=_long(rows, tickers)) if tickers else batch


def _filled(name: str) -> pl.Expr:
    return column(name).is_not_null()


def _long(rows: pl.DataFrame, tickers: dict[str, str]) -> pl.DataFrame:
    def of(ticker: str) -> pl.DataFrame:
        own = [name for name in tickers if tickers[name] == ticker]
        figures = {re.sub(r" \(column_\d+\)$", "", name): column(name) for name in own}
        about = {"Date": pl.first(), "Ticker": pl.lit(ticker), "venue": pl.lit("yahoo")}
        return rows.filter(pl.any_horizontal(map(_filled, own))).select(**figures | about)

    return pl.concat(map(of, dict.fromkeys(tickers.values())), how="diagonal")
