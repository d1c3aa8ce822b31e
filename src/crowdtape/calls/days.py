"""The days to be called, and the schedule on which models learn from them."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from crowdtape.evaluation.walk_forward import Fold, walk_forward
from crowdtape.records import DAY
from crowdtape.signals.moves import MOVES, THRESHOLD, day_moves

Labels = NDArray[np.int64]
Flags = NDArray[np.bool_]
BUY, HOLD, SELL = range(len(MOVES))
UNKNOWN = -1


@dataclass(frozen=True)
class Days:
    """A row for every day. Only `ready` and `inputs` are known when the day starts."""

    table: pl.DataFrame
    """`day`, `ready` (whether it can be called), and its `change`, `move` and `width`."""
    inputs: pl.DataFrame
    """`level`, the log of a rough daily standard deviation, then whatever may correct it."""
    threshold: float

    @classmethod
    def after(
        cls,
        daily: pl.DataFrame,
        inputs: pl.DataFrame,
        ready: pl.Series,
        *,
        threshold: float = THRESHOLD,
    ) -> "Days":
        """The day after each row of `daily`, which is as from `price_signals`."""
        top = pl.max_horizontal(pl.col("high").shift(-1), pl.col("close").shift(-1), "close")
        bottom = pl.min_horizontal(pl.col("low").shift(-1), pl.col("close").shift(-1), "close")
        table = day_moves(daily, threshold=threshold).select(
            pl.col("day") + DAY,
            ready=ready & inputs["level"].is_finite().fill_null(False),
            change="next_change",
            move="next_move",
            width=daily.select((top / bottom).log()).to_series(),
        )
        return cls(table, inputs, threshold)

    @property
    def labels(self) -> Labels:
        """Each day's move as a number, and `UNKNOWN` for a day that teaches nothing."""
        return labels_of(self.table.select(pl.when("ready").then("move")).to_series())


def labels_of(moves: pl.Series) -> Labels:
    numbers = moves.replace_strict(MOVES, [BUY, HOLD, SELL], default=UNKNOWN, return_dtype=pl.Int64)
    return numbers.to_numpy()


def folds(teaches: Flags, *, least: int, step: int, window: int) -> Iterator[Fold]:
    """Refits count from the `least`-th day that teaches, so no choice of test days moves them."""
    rows, lessons = np.arange(len(teaches)), np.flatnonzero(teaches)
    if len(lessons) >= least:
        settled, first = np.where(teaches, rows + 1, np.nan), lessons[least - 1] + 1
        yield from walk_forward(rows, settled, first_test=first, step=step, window=window)
