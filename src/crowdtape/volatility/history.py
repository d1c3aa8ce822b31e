"""What a volatility model reads, and the outcomes that it is asked to forecast."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, time

import polars as pl

from crowdtape.errors import InputError
from crowdtape.records import DAY
from crowdtape.signals.texts import TEXT_PREFIXES

LEAST_VARIANCE = 1e-10
"""Stands in for a variance of zero, which has no logarithm."""
LONGEST_HORIZON = 365
WARM_UP_DAYS = 7
"""Complete days needed among the last 30 before a day is forecast or learned from."""
STALE_DAYS = 3
"""A day is not forecast when its eve has no candle, or this many days before are incomplete."""


@dataclass(frozen=True)
class History:
    """A coin's past. A row of `daily` is known at its day's end, and forecasts the next day.

    Attributes:
        daily: A row for every day, as from `price_signals`, with any text columns.
        candles: Those behind `daily`, ascending.
    """

    daily: pl.DataFrame
    candles: pl.DataFrame

    @property
    def days(self) -> pl.Series:
        """The day that each row forecasts."""
        return (self.daily["period_start"].dt.date() + DAY).alias("day")

    @property
    def complete_days(self) -> pl.Series:
        return self.daily.drop_nulls("realized_variance")["period_start"].dt.date()

    @property
    def sources(self) -> list[str]:
        """Those of `news`, `social`, `series_<name>` and `frames_<id>` that have any value."""
        filled = [name for name in self.text_columns if self.daily[name].count()]
        return sorted(set(map(_source_of, filled)))

    @property
    def text_columns(self) -> list[str]:
        return [name for name in self.daily.columns if name.startswith(TEXT_PREFIXES)]

    @property
    def text_days(self) -> pl.Series:
        """The days whose eve has any text."""
        known = pl.any_horizontal(False, pl.col(self.text_columns).is_not_null())
        return self.daily.with_columns(self.days).filter(known)["day"]

    def reading(self, sources: Sequence[str]) -> "History":
        """The same with no text but that of `sources`."""
        unread = [name for name in self.text_columns if _source_of(name) not in sources]
        return replace(self, daily=self.daily.drop(unread))

    def before(self, day: date) -> "History":
        """What was known at the start of `day`."""
        end = datetime.combine(day, time(), UTC)
        daily = self.daily.filter(pl.col("period_start") < end)
        return History(daily, self.candles.filter(pl.col("known_at") <= end))

    def outcomes(self, horizon: int) -> pl.DataFrame:
        """For each row, what the `horizon` days from its `day` brought. Null if any is missing.

        `ready` says whether enough was known at the start of `day` to forecast it.
        """
        check_horizon(horizon)
        traded = self.candles["opened_at"].dt.truncate("1d").unique()
        complete = pl.col("realized_variance").is_not_null().cast(pl.Int32)
        ahead = pl.col("realized_variance", "log_return").rolling_sum(horizon).shift(-horizon)
        return self.daily.select(
            self.days,
            ahead,
            ready=pl.col("period_start").is_in(traded.implode())
            & (complete.rolling_sum(STALE_DAYS, min_samples=1) > 0)
            & (complete.rolling_sum(30, min_samples=1) >= WARM_UP_DAYS),
        )


def check_horizon(horizon: int) -> None:
    if not 1 <= horizon <= LONGEST_HORIZON:
        raise InputError(f"Cannot forecast {horizon} days ahead. Give 1 to {LONGEST_HORIZON}.")


def is_series(source: str) -> bool:
    """Whether it is one value a day: a user's series, or a frame's share."""
    return source.startswith(("series_", "frames_"))


def tone(source: str) -> pl.Expr:
    """A source's mean sentiment. A user's series stands in for one."""
    return pl.col(source if is_series(source) else f"{source}_sentiment").cast(pl.Float64)


def log_count(source: str) -> pl.Expr:
    return pl.col(f"{source}_volume").cast(pl.Float64).log1p()


def _source_of(column: str) -> str:
    return column if is_series(column) else column.split("_")[0]
