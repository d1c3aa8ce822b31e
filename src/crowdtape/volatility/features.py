"""What the default model reads. Each row holds only what was known by its day's end."""

import math
from collections.abc import Iterator

import polars as pl

from crowdtape.volatility.history import DAY, LEAST_VARIANCE, History, is_series, log_count, tone

RANGE_HOURS = {"range_3h": 3, "range_1d": 24, "range_7d": 168, "range_30d": 720, "range_1y": 8760}
WILDEST = 25
"""A candle counts for at most this many usual ranges, so one bad print cannot swamp the rest."""
WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")


def price_features(history: History) -> pl.DataFrame:
    """`level`, a rough log variance, `month`, a slow one, and what moves the forecast from them."""
    days = history.daily.select("period_start", "log_return").join(
        _at_each_close(history.candles), on="period_start", how="left", maintain_order="left"
    )
    spreads = pl.col(*RANGE_HOURS, "moves_3h", "range_today")
    floor = (pl.col("range_30d") ** 2 / 100).clip(LEAST_VARIANCE)
    fall = (pl.col("log_return") / (pl.col("range_7d") / 2).exp()).clip(-3, 0)
    level = pl.mean_horizontal("range_1d", "range_7d", "range_1y")
    return (
        days.with_columns(spreads.forward_fill())
        .with_columns((spreads**2 + floor).log())
        .select(
            level.alias("level"),
            pl.col("range_30d").alias("month"),
            pl.col(*RANGE_HOURS, "moves_3h") - level,
            pl.col("volume_3h", "volume_3d"),
            fall.alias("fall"),
            *(_edge(days).alias(f"edge_{days}d") for days in (1, 10, 30)),
            *_calendar(),
        )
    )


def text_features(history: History) -> list[pl.Expr]:
    """How unusual each source's day was. Departures from its last month outlast a drift."""
    features = []
    for source in history.sources:
        surprise = _surprise(tone(source))
        found = {"tone": surprise, "tone_size": surprise.abs()}
        if is_series(source):
            found["level"] = tone(source)
        else:
            found["count"] = _surprise(log_count(source))
            found["disagreement"] = _surprise(pl.col(f"{source}_sentiment_std"))
        features += [feature.alias(f"{source}_{name}") for name, feature in found.items()]
    return features


def _at_each_close(candles: pl.DataFrame) -> pl.DataFrame:
    """Running means over candles, as they stood at each day's last one, scaled to a day."""
    per_day = DAY / (candles["known_at"][0] - candles["opened_at"][0])

    def recent(values: pl.Expr, hours: float) -> pl.Expr:
        return values.ewm_mean(half_life=hours * per_day / 24).forward_fill()

    def busier(hours: float, than: float) -> pl.Expr:
        volume = pl.col("volume").cast(pl.Float64)
        return (recent(volume, hours) / recent(volume, than)).log().clip(-2, 2).fill_nan(None)

    follows = pl.col("known_at").shift() == pl.col("opened_at")
    last_close = pl.when(follows).then(pl.col("close").shift()).otherwise("open")
    top, bottom = pl.max_horizontal("high", last_close), pl.min_horizontal("low", last_close)
    width = (top / bottom).log() / math.sqrt(4 * math.log(2))  # Parkinson (1980).
    usual = recent(pl.when(width > 0).then(width.log()), 168).exp().shift()
    sized = candles.with_columns(
        width=pl.min_horizontal(width, WILDEST * usual) * math.sqrt(per_day),
        move=pl.min_horizontal((pl.col("close") / last_close).log().abs(), WILDEST * usual),
    )
    running = sized.with_columns(
        **{name: recent(pl.col("width"), hours) for name, hours in RANGE_HOURS.items()},
        moves_3h=recent(pl.col("move") ** 2 * per_day, 3).sqrt(),
        volume_3h=busier(3, 336),
        volume_3d=busier(72, 720),
    )
    return running.group_by(period_start=pl.col("opened_at").dt.truncate("1d")).agg(
        pl.col(*RANGE_HOURS, "moves_3h", "volume_3h", "volume_3d", "close").last(),
        pl.col("high").max(),
        pl.col("low").min(),
        range_today=pl.col("width").mean(),
    )


def _edge(days: int) -> pl.Expr:
    """1 when the close is at the top or bottom of the last `days`, and 0 when midway."""
    high = pl.col("high").rolling_max(days, min_samples=1)
    low = pl.col("low").rolling_min(days, min_samples=1)
    return (((2 * pl.col("close") - high - low) / (high - low)) ** 2).fill_nan(None)


def _calendar() -> Iterator[pl.Expr]:
    """The weekday to be forecast, and how it and today's have lately differed from the rest."""
    weekday = (pl.col("period_start") + DAY).dt.weekday()
    yield from ((weekday == number).alias(name) for number, name in enumerate(WEEKDAYS, 1))
    yield (weekday > 5).alias("weekend")
    today = pl.col("range_today")
    habit = (today - today.rolling_mean(7)).ewm_mean(half_life=8).over(weekday)
    yield habit.shift(6).alias("weekday_habit")
    yield habit.shift(7).alias("yesterday_habit")


def _surprise(values: pl.Expr) -> pl.Expr:
    return values - values.rolling_mean(28, min_samples=7).shift()
