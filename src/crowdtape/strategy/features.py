"""The two feature families. Each has a row per daily row, from that day and earlier ones."""

from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl
import talib

LEAST_PAIRS = 60
UNCANNY = 0.3
"""Public information does not foretell a daily return with a correlation like this."""


def indicator_features(daily: pl.DataFrame) -> pl.DataFrame:
    """Technical indicators that do not depend on the price's scale; null on days with no return.

    They read a price chained from the known daily returns, so the move across a gap is left out.
    """
    known = daily.with_row_index("row").drop_nulls("log_return")
    high, low, close, volume = (column.to_numpy() for column in _chained(known))
    usual_volume = known["volume"].cast(pl.Float64).rolling_mean(20, min_samples=10).to_numpy()
    with np.errstate(divide="ignore", invalid="ignore"):
        indicators = {
            "return_1": known["log_return"].to_numpy(),
            **{f"return_{days}": talib.ROCP(close, days) for days in (3, 7, 30)},
            **{f"above_mean_{days}": close / talib.SMA(close, days) - 1 for days in (10, 50)},
            "rsi": talib.RSI(close),
            "macd": talib.MACD(close)[2] / close,
            "bollinger": (close - talib.SMA(close, 20)) / talib.STDDEV(close, 20),
            "stochastic": talib.WILLR(high, low, close),
            "close_in_range": (close - low) / (high - low),
            "atr": talib.NATR(high, low, close),
            "adx": talib.ADX(high, low, close),
            "relative_volume": volume / usual_volume,
        }
    rows = daily.select(row=pl.int_range(pl.len(), dtype=pl.UInt32))
    table = rows.join(known.select("row", **indicators), "row", "left", maintain_order="left")
    return _finite(table.drop("row"))


def text_features(daily: pl.DataFrame, columns: Sequence[str]) -> pl.DataFrame:
    """Each of `columns`, and its mean over the covered days of the last week."""
    today = _finite(daily.select(columns))
    return today.with_columns(pl.all().rolling_mean(7, min_samples=1).name.suffix(" (week)"))


def correlate(daily: pl.DataFrame, columns: Sequence[str], rows: range) -> pl.DataFrame:
    """Spearman's correlation of each indicator with each text feature, strongest first."""
    indicators, text = indicator_features(daily)[rows], text_features(daily, columns)
    pairs = [
        (one.name, other.name, _spearman(one, other[rows])) for one in indicators for other in text
    ]
    schema = {"indicator": pl.String, "text": pl.String, "spearman": pl.Float64}
    table = pl.DataFrame(pairs, schema=schema, orient="row").filter(pl.col("spearman").is_finite())
    return table.sort(pl.col("spearman").abs(), descending=True, maintain_order=True)


def foresight_caveats(daily: pl.DataFrame, columns: Sequence[str], rows: range) -> Iterator[str]:
    """Say which columns know the next day's return too well to have been known in time."""
    outcomes = daily["log_return"].shift(-1)[rows]
    for column in daily[rows].select(columns):
        chance = 4 / np.sqrt(max(column.count(), 1))
        if abs(strength := _spearman(column, outcomes) or 0) > max(UNCANNY, chance):
            yield (
                f"{column.name} tracks the next day's return so closely "
                f"(correlation {strength:.2f}) that it may be stamped too early"
            )


def _spearman(one: pl.Series, other: pl.Series) -> float | None:
    pair = pl.DataFrame({"one": one, "other": other}).drop_nulls()
    if pair.height < LEAST_PAIRS:
        return None
    return float(pair.select(pl.corr("one", "other", method="spearman")).item())


def _chained(known: pl.DataFrame) -> pl.DataFrame:
    """A day that lacks some of its candles is known to span at least its close and the last."""
    close, last_close = pl.col("log_return").cum_sum().exp(), (-pl.col("log_return")).exp()
    return known.select(
        high=close * pl.coalesce(pl.col("high") / pl.col("close"), last_close.clip(lower_bound=1)),
        low=close * pl.coalesce(pl.col("low") / pl.col("close"), last_close.clip(upper_bound=1)),
        close=close,
        volume=pl.col("volume").cast(pl.Float64),
    )


def _finite(table: pl.DataFrame) -> pl.DataFrame:
    values = pl.all().cast(pl.Float64)
    return table.select(pl.when(values.is_finite()).then(values).name.keep())
