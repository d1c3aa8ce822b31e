"""Which days a backtest covers, and whether there is history enough for them."""

from dataclasses import dataclass
from datetime import date, timedelta
from typing import Self

import numpy as np
import polars as pl

from crowdtape.errors import InputError, NotEnoughDataError
from crowdtape.evaluation.significance import Floats
from crowdtape.strategy.accounting import Costs, Ledger, settle, simple_returns

DEFAULT_DAYS = 730


@dataclass(frozen=True)
class Period:
    """The daily rows from the first close to the last test day, and where the test days begin."""

    daily: pl.DataFrame
    first: int

    @classmethod
    def of(cls, daily: pl.DataFrame, start: date | None, end: date | None, *, history: int) -> Self:
        """By default the last two years, leaving `history` days before them to learn from."""
        if start and end and start > end:
            raise InputError(f"The start, {start}, is after the end, {end}. Swap them.")
        daily = _priced(daily, end)
        if daily.height <= history:
            raise NotEnoughDataError(
                f"A strategy needs {history} days of prices before its first day, and there are "
                f"{daily.height} in all{f' up to {end}' if end else ''}. Import more candles."
            )
        days = daily["period_start"].dt.date()
        start = start or days[max(history, daily.height - DEFAULT_DAYS)]
        if start < days[history]:
            raise NotEnoughDataError(
                f"A strategy needs {history} days of prices before its first day, and they begin "
                f"on {days[0]}. Start on {days[history]} or later, or import older candles."
            )
        period = cls(daily, (start - days[0]) // timedelta(days=1))
        if not np.isfinite(period.returns).any():
            raise NotEnoughDataError(
                f"No day from {start} on has a return, and the last close is on {days[-1]}. "
                "Choose other days, or import their candles."
            )
        return period

    @property
    def days(self) -> pl.Series:
        return self.daily["period_start"][self.first :].dt.date().rename("day")

    @property
    def decisions(self) -> range:
        """The row of the day before each test day: the last one that its position may read."""
        return range(self.first - 1, self.daily.height - 1)

    @property
    def returns(self) -> Floats:
        return simple_returns(self.daily)[self.first :]

    def settle(self, position: Floats, costs: Costs) -> Ledger:
        return settle(position, self.returns, costs)


def _priced(daily: pl.DataFrame, end: date | None) -> pl.DataFrame:
    day, closed = pl.col("period_start").dt.date(), pl.col("close").is_not_null()
    priced = day.is_between(day.filter(closed).min(), day.filter(closed).max())
    return daily.filter(priced, day <= (end or date.max))
