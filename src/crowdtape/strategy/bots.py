"""Signals dated so that a trading bot cannot read them early."""

from collections.abc import Sequence
from datetime import date, timedelta

import numpy as np
import polars as pl

from crowdtape.errors import InputError
from crowdtape.records import DAY
from crowdtape.signals.prices import length
from crowdtape.strategy.accounting import take_positions
from crowdtape.strategy.comparison import Forecaster, Rules
from crowdtape.strategy.period import Period
from crowdtape.strategy.pipeline import HISTORY_DAYS


def decide(
    daily: pl.DataFrame,
    text_columns: Sequence[str] = (),
    *,
    start: date | None = None,
    end: date | None = None,
    rules: Rules | None = None,
) -> pl.DataFrame:
    """The `forecast` log return and `position` for the day that begins at each `known_at`.

    These are the backtest's positions, and one more for the day after the last close. The text
    columns beside them describe the day that ended at `known_at`.
    """
    rules = rules or Rules()
    period = Period.of(daily, start, end, history=HISTORY_DAYS)
    rows = range(period.first - 1, period.daily.height - (period.days[-1] == end))
    forecasts = Forecaster(period.daily, text_columns, rows, rules).forecasts
    if rules.model not in forecasts:
        raise InputError(f"{rules.model} has no signal. Choose from: {', '.join(forecasts)}.")
    forecast = np.mean(forecasts[rules.model], axis=0)
    return period.daily[rows].select(
        (pl.col("period_start") + DAY).alias("known_at"),
        pl.Series("position", take_positions(forecast, short=rules.short)),
        pl.Series("forecast", forecast, nan_to_null=True),
        *text_columns,
    )


def for_candles(decisions: pl.DataFrame, timeframe: str | None = None) -> pl.DataFrame:
    """Add the `date` on which to join a bot's candles, which are stamped with their open.

    A bot acts on a candle when it closes. So with a `timeframe`, each decision is repeated for
    every candle that closes on its day, beginning with the one that closes at `known_at`. Without
    one, `date` is `known_at`: a candle late, but safe for candles of any length.
    """
    if timeframe is None:
        return decisions.select(pl.col("known_at").alias("date"), pl.all())
    span = length(timeframe)
    if DAY % span or span < timedelta(minutes=1):
        raise InputError(f"Cannot export for {timeframe}: choose 1m to 1d, dividing a day evenly.")
    first = pl.col("known_at") - span
    opens = pl.datetime_ranges(first, first + DAY, span, closed="left")
    return decisions.select(opens.alias("date"), pl.all()).explode("date")
