"""The one splitter behind every backtest."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray


@dataclass(frozen=True)
class Fold:
    """Row numbers to learn from, and row numbers to forecast with what was learned."""

    train: NDArray[np.intp]
    test: NDArray[np.intp]


def walk_forward(
    made_at: ArrayLike,
    settled_at: ArrayLike,
    *,
    first_test: int,
    step: int | None = None,
    window: int | None = None,
) -> Iterator[Fold]:
    """Split rows into folds that learn only from outcomes known when the fold begins.

    Args:
        made_at: When each row's forecast is made, ascending. Times or plain numbers.
        settled_at: When each row's outcome becomes known; NaT or NaN if it never does. A 7-day
            forecast settles seven days after it is made, so the six rows before a fold are
            left out of its training. Passing an earlier time leaks the future.
        first_test: The first row to forecast. Every later row is forecast too.
        step: Rows forecast before the model is fitted again. By default it is fitted once.
        window: The most training rows to keep, latest first. By default all are kept.
    """
    made: NDArray[Any] = np.asarray(made_at)
    settled: NDArray[Any] = np.asarray(settled_at)
    if np.any(made[1:] < made[:-1]):
        raise ValueError("Rows must be sorted by the time their forecast is made.")
    if np.any(settled <= made):
        raise ValueError("An outcome must settle after its forecast is made.")
    step = step or max(len(made) - first_test, 1)
    for start in range(first_test, len(made), step):
        train = np.flatnonzero(settled[:start] <= made[start])
        test = np.arange(start, min(start + step, len(made)))
        yield Fold(train[-window:] if window else train, test)
