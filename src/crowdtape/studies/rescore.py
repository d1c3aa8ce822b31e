"""Scoring what is stored with another scorer."""

from collections.abc import Callable, Iterator
from datetime import datetime, timedelta

import polars as pl

from crowdtape.records import ARTICLES, DAY, POSTS, SCORES, Table
from crowdtape.signals.scoring import Scoring, choose_scoring, load_scoring, unscored
from crowdtape.store.store import Store

TEXT_TABLES = {"posts": POSTS, "articles": ARTICLES}
ROWS_IN_MEMORY = 500_000
SECONDS_BETWEEN_COMMITS = 10
FIRST_BATCH = 256


def rescore(
    store: Store,
    table: Table,
    model: str | None = None,
    *,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> tuple[int, Scoring]:
    """Score the rows that lack a score from `model`, then read the table with it from now on.

    Scores are committed every few seconds, so a run that was stopped resumes where it was.
    Returns how many rows were scored, and by what.
    """
    scoring = load_scoring(store, table, model)
    days = _rows_a_day(unscored(store, store.scan(table), scoring.tag, None, None))
    done, total = 0, int(days["len"].sum())
    for start, end in _spans(days):
        rows = unscored(store, store.scan(table, start=start, end=end), scoring.tag, start, end)
        for batch in _batches(rows.collect(), store.clock):
            scores = scoring.score(table, batch)
            store.append(SCORES, batch.with_columns(sentiment=scores, scorer=pl.lit(scoring.tag)))
            progress(done := done + batch.height, total)
    choose_scoring(store, table, scoring)
    return done, scoring


def _rows_a_day(rows: pl.LazyFrame) -> pl.DataFrame:
    day = pl.col("published_at").dt.truncate(DAY)
    return rows.group_by(day=day).len().sort("day").collect(engine="streaming")


def _spans(days: pl.DataFrame) -> list[tuple[datetime, datetime]]:
    """Runs of whole days that fit in memory."""
    day = pl.col("day")
    runs = days.group_by(run=pl.col("len").cum_sum() // ROWS_IN_MEMORY, maintain_order=True)
    spans = runs.agg(start=day.min(), end=day.max() + DAY - timedelta(microseconds=1))
    return spans.select("start", "end").rows()


def _batches(rows: pl.DataFrame, clock: Callable[[], datetime]) -> Iterator[pl.DataFrame]:
    """Slices that grow until one takes the caller a few seconds: scorers differ a thousandfold."""
    size = FIRST_BATCH
    while rows.height:
        started = clock()
        yield rows[:size]
        rows = rows[size:]
        if (clock() - started).total_seconds() * 8 < SECONDS_BETWEEN_COMMITS:
            size *= 8
