"""Text moved to the wrong days, so that it looks the same but can tell nothing."""

from collections.abc import Sequence

import numpy as np
import polars as pl

WEEK = 7
LEAST_WEEKS = 2


def shift_text(daily: pl.DataFrame, columns: Sequence[str], *, count: int) -> list[pl.DataFrame]:
    """Up to `count` copies of `daily`, each with `columns` delayed by a different span.

    `daily` has a row for every day, in order. Each source moves only between its own first and
    last day, and values that fall off the end come back at the start. Delays are whole weeks, so
    text that only reveals the weekday does as well in a placebo. They run from an eighth to a half
    of the span. A short span gives fewer copies, and a source of under four weeks stays put.
    """
    shifted = [_shifts(daily[names], count) for names in by_source(columns).values()]
    shifted = [copies for copies in shifted if copies]
    return [
        daily.with_columns(column for copies in shifted for column in copies[turn % len(copies)])
        for turn in range(max(map(len, shifted), default=0))
    ]


def by_source(columns: Sequence[str]) -> dict[str, list[str]]:
    """Group the columns of news, of social posts and of frames. Any other is its own source."""
    sources: dict[str, list[str]] = {}
    for name in columns:
        grouped = name.startswith(("news_", "social_", "frames_"))
        sources.setdefault(name.partition("_")[0] if grouped else name, []).append(name)
    return sources


def named_sources(columns: Sequence[str]) -> dict[str, list[str]]:
    """`by_source`, under the names by which a user chooses them."""
    return {name.removeprefix("series_"): group for name, group in by_source(columns).items()}


def _shifts(source: pl.DataFrame, count: int) -> list[pl.DataFrame]:
    covered = np.flatnonzero(source.select(pl.any_horizontal(pl.all().is_not_null())).to_series())
    if not len(covered):
        return []
    span = np.arange(covered[0], covered[-1] + 1)
    return [_delayed(source, span, delay) for delay in _delays(len(span) // WEEK, count)]


def _delays(weeks: int, count: int) -> list[int]:
    least, most = max(LEAST_WEEKS, weeks // 8), weeks // 2
    if most < least:
        return []
    return [WEEK * week for week in sorted(set(np.linspace(least, most, count, dtype=int)))]


def _delayed(source: pl.DataFrame, span: np.ndarray, days: int) -> pl.DataFrame:
    rows = np.arange(source.height)
    rows[span] = span[(np.arange(len(span)) - days) % (len(span) // WEEK * WEEK)]
    return source[rows]
