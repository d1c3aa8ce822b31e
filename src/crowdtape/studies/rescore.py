"""Scoring what is stored with another scorer."""

import time
from collections.abc import Callable, Iterator
from datetime import datetime, timedelta
from functools import partial

import polars as pl

from crowdtape.records import ARTICLES, DAY, POSTS, SCORES, Table
from crowdtape.signals.scoring import Scoring, choose_scoring, load_scoring, unscored, worded
from crowdtape.store.store import Store

TEXT_TABLES = {"posts": POSTS, "articles": ARTICLES}
ROWS_IN_MEMORY = 500_000
SECONDS_A_BATCH = 3
FIRST_BATCH = 256
MOST_GROWTH = 8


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
    done, total, size = 0, int(days["len"].sum()), FIRST_BATCH

    def batches() -> Iterator[pl.DataFrame]:
        for start, end in _spans(days):
            span = unscored(store, store.scan(table, start=start, end=end), scoring.tag, start, end)
            rows = span.select("id", "published_at", "origin", *worded(table)).collect()
            while rows.height:
                batch, rows = rows[:size], rows[size:]
                yield batch

    for scores, seconds in scoring.spread(partial(_timed_scores, table, scoring), batches()):
        store.append(SCORES, scores)
        progress(done := done + scores.height, total)
        # Batches grow until one takes a few seconds: scorers differ a thousandfold.
        growth = SECONDS_A_BATCH / max(seconds, SECONDS_A_BATCH / MOST_GROWTH)
        size = max(size, int(scores.height * growth))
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


def _timed_scores(table: Table, scoring: Scoring, rows: pl.DataFrame) -> tuple[pl.DataFrame, float]:
    started = time.perf_counter()
    scores = rows.with_columns(sentiment=scoring.score(table, rows), scorer=pl.lit(scoring.tag))
    return scores.drop(worded(table)), time.perf_counter() - started
