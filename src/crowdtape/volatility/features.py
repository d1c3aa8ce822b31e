"""What the default model reads. Each row holds only what was known by its day's end."""

import math

import polars as pl

from crowdtape.records import DAY
from crowdtape.volatility.history import LEAST_VARIANCE, History, is_series, log_count, tone

RANGE_HOURS = {"range_3h": 3, "range_1d": 24, "range_7d": 168, "range_30d": 720, "range_1y": 8760}
STRETCH_HOURS = {"stretch_6h": (6, 168), "stretch_3d": (72, 72), "stretch_3d_slow": (72, 720)}
"""Half-lives of the mean price that the close has left, and of the range to measure that by."""
WILDEST = 15
"""A candle counts for at most this many usual ranges, so one bad print cannot swamp the rest."""
WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
HABIT_WEEKS, HABIT_DOUBT_WEEKS = 12, 8
CANDLE_DAY = pl.col("opened_at").dt.truncate("1d").alias("period_start")


def price_features(history: History) -> pl.DataFrame:
    """`level`, a rough log variance, `month`, a slow one, and what moves the forecast from them.

    Ranges and volume are first divided by their weekday's habit, so that a quiet Sunday does not
    pass for a calm market. `weekday_habit` puts back that of the day forecast.
    """
    candles = _measured(history.candles)
    days = _with_habits(history.daily.select("period_start", "log_return"), candles)
    candles = candles.join(days, on="period_start", maintain_order="left").with_columns(
        pl.col("width", "move", "volume") / pl.col("habit").exp()
    )
    days = _beside(days, _at_each_close(candles))
    spreads = pl.col(*RANGE_HOURS, "moves_3h")
    floor = (pl.col("range_30d") ** 2 / 100).clip(LEAST_VARIANCE)
    level = pl.mean_horizontal("range_1d", "range_7d", "range_1y")
    fall = pl.col("log_return") / (pl.col("range_7d") / 2).exp()
    weekday = (pl.col("period_start") + DAY).dt.weekday()
    return (
        days.with_columns(spreads.forward_fill())
        .with_columns((spreads**2 + floor).log())
        .select(
            level.alias("level"),
            pl.col("range_30d").alias("month"),
            (2 * pl.col("next_habit")).alias("weekday_habit"),
            spreads - level,
            pl.col("volume_3h", "volume_3d"),
            fall.clip(-3, 0).alias("fall"),
            pl.col(*STRETCH_HOURS),
            ((pl.col("range_1d") - pl.col("range_7d")) ** 2).alias("upheaval"),
            *(_edge(days).alias(f"edge_{days}d") for days in (1, 10, 30)),
            *((weekday == number).alias(name) for number, name in enumerate(WEEKDAYS, 1)),
            (weekday > 5).alias("weekend"),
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


def _measured(candles: pl.DataFrame) -> pl.DataFrame:
    """Add each candle's true range, `width`, and its `move`, as daily standard deviations."""
    follows = pl.col("known_at").shift() == pl.col("opened_at")
    last_close = pl.when(follows).then(pl.col("close").shift()).otherwise("open")
    top, bottom = pl.max_horizontal("high", last_close), pl.min_horizontal("low", last_close)
    width = (top / bottom).log() / math.sqrt(4 * math.log(2))  # Parkinson (1980).
    move = (pl.col("close") / last_close).log().abs()
    most = WILDEST * _recent(pl.when(width > 0).then(width.log()), 168, candles).exp().shift()
    return candles.with_columns(
        CANDLE_DAY,
        pl.col("volume").cast(pl.Float64),
        width=pl.min_horizontal(width, most) * math.sqrt(_per_day(candles)),
        move=pl.min_horizontal(move, most) * math.sqrt(_per_day(candles)),
    )


def _with_habits(days: pl.DataFrame, candles: pl.DataFrame) -> pl.DataFrame:
    """How much wider than the week each day's weekday had lately been, in logs, and the next's."""
    width = pl.col("width")
    log_width = (width + width.ewm_mean(half_life=30) / 20).clip(LEAST_VARIANCE).log()
    excess = pl.col("excess")
    weeks = (1 - 0.5 ** (excess.cum_count() / HABIT_WEEKS)) * HABIT_WEEKS / math.log(2)
    trusted = excess.ewm_mean(half_life=HABIT_WEEKS) * weeks / (weeks + HABIT_DOUBT_WEEKS)
    learned = trusted.forward_fill().over(pl.col("period_start").dt.weekday()).fill_null(0)
    next_habit = learned.shift(6, fill_value=0) - learned.rolling_mean(7, min_samples=1)
    return (
        _beside(days, candles.group_by("period_start").agg(width.mean()))
        .with_columns(excess=log_width - log_width.rolling_mean(7))
        .with_columns(next_habit=next_habit)
        .with_columns(habit=pl.col("next_habit").shift(fill_value=0))
        .drop("width", "excess")
    )


def _at_each_close(candles: pl.DataFrame) -> pl.DataFrame:
    """Running means over candles, as they stood at each day's last one."""

    def busier(hours: float, than: float) -> pl.Expr:
        now, before = (_recent(pl.col("volume"), span, candles) for span in (hours, than))
        return (now / before).log().clip(-2, 2).fill_nan(None)

    def stretch(hours: float, yardstick: float) -> pl.Expr:
        price = pl.col("close").log()
        usual = _recent(pl.col("width"), yardstick, candles) * math.sqrt(hours / 24)
        return ((price - _recent(price, hours, candles)).abs() / usual).clip(0, 3).fill_nan(None)

    running = {
        **{name: _recent(pl.col("width"), hours, candles) for name, hours in RANGE_HOURS.items()},
        "moves_3h": _recent(pl.col("move") ** 2, 3, candles).sqrt(),
        "volume_3h": busier(3, 336),
        "volume_3d": busier(72, 720),
        **{name: stretch(*hours) for name, hours in STRETCH_HOURS.items()},
    }
    by_day = candles.with_columns(**running).group_by("period_start")
    return by_day.agg(pl.col(*running, "close").last(), pl.col("high").max(), pl.col("low").min())


def _recent(values: pl.Expr, hours: float, candles: pl.DataFrame) -> pl.Expr:
    """An exponentially weighted mean over `candles`, with a half-life of `hours`."""
    return values.ewm_mean(half_life=hours * _per_day(candles) / 24).forward_fill()


def _per_day(candles: pl.DataFrame) -> float:
    return float(DAY / (candles["known_at"][0] - candles["opened_at"][0]))


def _beside(days: pl.DataFrame, more: pl.DataFrame) -> pl.DataFrame:
    return days.join(more, on="period_start", how="left", maintain_order="left")


def _edge(days: int) -> pl.Expr:
    """1 when the close is at the top or bottom of the last `days`, and 0 when midway."""
    high = pl.col("high").rolling_max(days, min_samples=1)
    low = pl.col("low").rolling_min(days, min_samples=1)
    return (((2 * pl.col("close") - high - low) / (high - low)) ** 2).fill_nan(None)


def _surprise(values: pl.Expr) -> pl.Expr:
    return values - values.rolling_mean(28, min_samples=7).shift()
