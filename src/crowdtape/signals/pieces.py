"""Many texts, a piece at a time.

Work that runs queries of its own, as cleaning and scoring do, must be done on such pieces. Inside
`map_batches` it would wait for Polars' threads while they wait for it.
"""

from collections.abc import Iterator
from datetime import datetime, timedelta

import polars as pl

from crowdtape.records import DAY

ROWS_IN_MEMORY = 500_000


def pieces(rows: pl.LazyFrame) -> Iterator[pl.DataFrame]:
    """All of `rows`, in runs of whole days. The first piece is empty, and gives the columns."""
    yield rows.clear().collect()
    for start, end in spans_that_fit(rows_a_day(rows)):
        yield rows.filter(pl.col("published_at").is_between(start, end)).collect()


def rows_a_day(rows: pl.LazyFrame) -> pl.DataFrame:
    """Each `day` with its count, `len`, in order."""
    day = pl.col("published_at").dt.truncate(DAY)
    return rows.group_by(day=day).len().sort("day").collect(engine="streaming")


def spans_that_fit(days: pl.DataFrame) -> list[tuple[datetime, datetime]]:
    """The first and last moment of runs of `days` that fit in memory."""
    day = pl.col("day")
    runs = days.group_by(run=pl.col("len").cum_sum() // ROWS_IN_MEMORY, maintain_order=True)
    spans = runs.agg(start=day.min(), end=day.max() + DAY - timedelta(microseconds=1))
    return spans.select("start", "end").rows()
