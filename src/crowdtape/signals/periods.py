"""Which period a row counts in, and on which day an archive ends."""

from datetime import timedelta

import polars as pl

BUSY_SHARE = 0.25


def period_known(span: timedelta) -> pl.Expr:
    """The start of the first period by whose end a row was known, its closing moment included."""
    return (pl.col("known_at") - timedelta(microseconds=1)).dt.truncate(span)


def busy_days(counts: pl.DataFrame) -> pl.Series:
    """Of the last 30 rows of ascending `day` and its count `len`, the days that were busy.

    A busy one has at least a quarter of their 85th percentile, so that neither stragglers nor one
    spike decide.
    """
    count = pl.col("len")
    return counts.tail(30).filter(count >= BUSY_SHARE * count.quantile(0.85, "higher"))["day"]
