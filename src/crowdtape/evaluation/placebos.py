"""Text moved to the wrong days, so that it looks the same but can tell nothing."""

from collections.abc import Sequence

import numpy as np
import polars as pl

WEEK = 7
LEAST_WEEKS = 2


def shift_text(daily: pl.DataFrame, columns: Sequence[str], *, count: int) -> list[pl.DataFrame]:
    """Up to `count` copies of `daily`, each with `columns` delayed by a different span.

    `daily` has a row for every day, in order. Values move only between the first and the last
    day with text, and those that fall off the end come back at the start. Delays are whole
    weeks, so text that only reveals the weekday does as well in a placebo. They run from an
    eighth to a half of the span; a short span gives fewer copies, and under four weeks none.
    """
    has_text = pl.any_horizontal(pl.lit(False), *(pl.col(name).is_not_null() for name in columns))
    covered = daily.select(pl.arg_where(has_text)).to_series().to_numpy()
    if not len(covered):
        return []
    span = np.arange(int(covered[0]), int(covered[-1]) + 1)
    weeks = len(span) // WEEK
    return [_delayed(daily, columns, span, delay) for delay in _delays(weeks, count)]


def _delays(weeks: int, count: int) -> list[int]:
    least, most = max(LEAST_WEEKS, weeks // 8), weeks // 2
    if most < least:
        return []
    return [WEEK * week for week in sorted(set(np.linspace(least, most, count, dtype=int)))]


def _delayed(
    daily: pl.DataFrame, columns: Sequence[str], span: np.ndarray, days: int
) -> pl.DataFrame:
    rows = np.arange(daily.height)
    rows[span] = span[(np.arange(len(span)) - days) % (len(span) // WEEK * WEEK)]
    return daily.with_columns(pl.col(columns).gather(rows))
