"""Scoring what is stored with another scorer."""

import time
from collections.abc import Callable, Iterable, Iterator
from functools import partial

import polars as pl

from crowdtape.records import ARTICLES, POSTS, SCORES, Table
from crowdtape.signals.pieces import rows_a_day, spans_that_fit
from crowdtape.signals.scoring import Scoring, choose_scoring, load_scoring, unscored, worded
from crowdtape.store.store import Store

TEXT_TABLES = {"posts": POSTS, "articles": ARTICLES}
SECONDS_BETWEEN_COMMITS = 5
SECONDS_A_BATCH = 1
FIRST_BATCH = 32
MOST_GROWTH = 32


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
    days = rows_a_day(unscored(store, store.scan(table), scoring.tag, None, None))
    done, total = 0, int(days["len"].sum())
    spans = (
        unscored(store, store.scan(table, start=start, end=end), scoring.tag, start, end)
        for start, end in spans_that_fit(days)
    )
    for scores in _gathered(_scores(table, scoring, spans)):
        store.append(SCORES, scores)
        progress(done := done + scores.height, total)
    choose_scoring(store, table, scoring)
    return done, scoring


def _scores(
    table: Table, scoring: Scoring, spans: Iterable[pl.LazyFrame]
) -> Iterator[pl.DataFrame]:
    """Score in batches that grow until one takes a second: scorers differ a thousandfold."""
    size = FIRST_BATCH

    def batches() -> Iterator[pl.DataFrame]:
        for span in spans:
            rows = span.select("id", "published_at", "origin", *worded(table)).collect()
            while rows.height:
                batch, rows = rows[:size], rows[size:]
                yield batch

    for scores, seconds in scoring.spread(partial(_timed_scores, table, scoring), batches()):
        growth = SECONDS_A_BATCH / max(seconds, SECONDS_A_BATCH / MOST_GROWTH)
        size = max(size, int(scores.height * growth))
        yield scores


def _gathered(batches: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    """The first at once, then a few seconds' worth at a time, however many workers there are."""
    waiting, due = [], 0.0
    for batch in batches:
        waiting.append(batch)
        if time.monotonic() >= due:
            yield pl.concat(waiting)
            waiting, due = [], time.monotonic() + SECONDS_BETWEEN_COMMITS
    if waiting:
        yield pl.concat(waiting)


def _timed_scores(table: Table, scoring: Scoring, rows: pl.DataFrame) -> tuple[pl.DataFrame, float]:
    started = time.perf_counter()
    scores = rows.with_columns(sentiment=scoring.score(table, rows), scorer=pl.lit(scoring.tag))
    return scores.drop(worded(table)), time.perf_counter() - started
