"""Candles -> returns and realized variance, a row for each period."""

import math
import re
from datetime import timedelta

import polars as pl

from crowdtape.errors import InputError
from crowdtape.records import PRICES

UNITS = {"d": 86_400, "h": 3_600, "m": 60, "s": 1}
FARTHEST_WICK = 3.0
"""A high or low more than this many times beyond both open and close is a bad print."""


def length(interval: str) -> timedelta:
    """The length of an interval written like 5m, 1h or 1d."""
    if not (found := re.fullmatch(r"([1-9]\d{0,4})([dhms])", interval.lower())):
        raise InputError(f"{interval!r} is not an interval. Write it like 5m, 1h or 1d.")
    return timedelta(seconds=int(found[1]) * UNITS[found[2]])


def interval_name(span: timedelta) -> str:
    """The inverse of `length`, in the largest unit that fits."""
    seconds = math.ceil(span.total_seconds())
    return next(f"{seconds // size}{unit}" for unit, size in UNITS.items() if seconds % size == 0)


def repair(candles: pl.DataFrame) -> pl.DataFrame:
    """Flag impossible highs and lows as `bad_print`, and pull them in to the open and close.

    Each candle is judged by itself and the one before, so later ones change nothing. Where a
    vendor gives closes alone, a candle opens at the last close.
    """
    follows = pl.col("known_at").shift() == pl.col("opened_at")
    last_close = pl.when(follows).then(pl.col("close").shift())
    candles = candles.with_columns(open=pl.coalesce("open", last_close, "close"))
    top, bottom = pl.max_horizontal("open", "close"), pl.min_horizontal("open", "close")
    good_high = pl.col("high").is_between(top, top * FARTHEST_WICK)
    good_low = pl.col("low").is_between(bottom / FARTHEST_WICK, bottom)
    return candles.with_columns(
        high=pl.when(good_high).then("high").otherwise(top),
        low=pl.when(good_low).then("low").otherwise(bottom),
        bad_print=(~good_high | ~good_low).fill_null(False),
    )


def price_signals(candles: pl.DataFrame, every: str = "1d") -> pl.DataFrame:
    """Summarise ascending candles of one venue and interval, with a row for every period.

    `close` and `log_return` need the period's last candle and, for the return, the last one of the
    period before, so a gap never passes for one period's move. The other columns need every
    candle. `realized_variance` sums the candles' squared log returns, close to close.
    """
    span = length(every)
    if "bad_print" not in candles.columns:
        candles = repair(candles)
    follows = pl.col("known_at").shift() == pl.col("opened_at")
    step = pl.when(follows).then(pl.col("close").log().diff())
    closed = pl.col("known_at").last() == pl.col("opened_at").first().dt.truncate(span) + span
    whole = closed & ((pl.col("known_at") - pl.col("opened_at")).sum() == span)
    periods = (
        candles.with_columns(step=step, period_start=pl.col("opened_at").dt.truncate(span))
        .group_by("period_start", maintain_order=True)
        .agg(
            open=pl.when(whole).then(pl.col("open").first()),
            high=pl.when(whole).then(pl.col("high").max()),
            low=pl.when(whole).then(pl.col("low").min()),
            close=pl.when(closed).then(pl.col("close").last()),
            volume=pl.when(whole).then(_total(pl.col("volume"))),
            realized_variance=pl.when(whole).then(_total(pl.col("step") ** 2)),
            bad_print=pl.col("bad_print").any(),
        )
    )
    if periods.height:
        periods = periods.upsample("period_start", every=span)
    return periods.select(
        "period_start",
        (pl.col("period_start") + span).alias("known_at"),
        *PRICES,
        "volume",
        pl.col("close").log().diff().alias("log_return"),
        "realized_variance",
        pl.col("bad_print").fill_null(False),
    )


def _total(values: pl.Expr) -> pl.Expr:
    return pl.when(values.null_count() == 0).then(values.sum())
