"""The fields of a file -> candles and series."""

import re
from datetime import datetime, timedelta

import polars as pl

from crowdtape.errors import InputError
from crowdtape.importers.layouts import VENUES
from crowdtape.importers.rules import is_vague, known_at, later, set_aside, stamped
from crowdtape.importers.stamps import StampReader
from crowdtape.importers.values import NumberReader, is_blank
from crowdtape.records import DAY, PRICES
from crowdtape.signals.prices import interval_name
from crowdtape.text.coins import tag_coins

DOLLARS = r"[-/_ ]?(USD[TC]?|BUSD)$"
PAIR = r"(?:[A-Za-z]+_)??([A-Z0-9]{2,10}?)[-_]?(USD[TC]?|BUSD)(?![A-Za-z])"  # As venues name files.
MONTHS = {days: round(days / 30.4) for days in (*range(28, 32), *range(89, 93), 365, 366)}
"""By the days from one date to the next."""
LONG_PERIODS = (
    "a weekly or monthly value counts as known when the period that its date opens has ended "
    "(a known_at column can say otherwise)"
)


def to_candles(
    fields: pl.DataFrame,
    stamps: StampReader,
    numbers: NumberReader,
    *,
    interval: timedelta | None,
    stamps_close: bool,
    now: datetime,
) -> pl.DataFrame:
    """A candle for each row, with the `fault` of those that cannot be one."""
    rows = _with_numbers(stamped(fields, stamps, now=now), numbers, [*PRICES, "volume"])
    sound = rows.filter(pl.col("fault").is_null())
    interval = interval or _usual_gap(sound["published_at"], dates_only=sound["date_only"].all())
    opened = _opened_at(interval, stamps_close=stamps_close)
    rows = rows.with_columns(
        opened_at=opened, known_at=opened + interval, interval=pl.lit(interval_name(interval))
    )
    seconds = pl.col("opened_at").dt.epoch("s") % min(interval, timedelta(hours=1)).seconds
    rows = set_aside(
        rows,
        {
            "it has no close": pl.col("close").is_null(),
            "its open or close is not above zero": pl.min_horizontal("open", "close") <= 0,
            "it is out of step with the other candles": seconds != seconds.mode().min(),
            "the candle is not finished": pl.col("known_at") > now,
        },
    )
    return _set_aside_rivals(rows, ["coin", "venue", "opened_at"], list(PRICES))


def to_series(
    fields: pl.DataFrame, stamps: StampReader, numbers: NumberReader | None = None, *, now: datetime
) -> pl.DataFrame:
    """A value for each row, with the `fault` of those that have none."""
    rows = _with_numbers(stamped(fields, stamps, now=now), numbers or NumberReader(), ["value"])
    vague = is_vague(zone=stamps.timezone, least=1)
    ends = pl.when(vague & pl.col("known_at").is_null()).then(_period_end(rows))
    if rows.select(ends.count()).item():
        stamps.notes[LONG_PERIODS] = None
    rows = rows.with_columns(known_at=later(ends.fill_null(known_at(vague)), rows["known_at"]))
    rows = set_aside(rows, {"it has no value": pl.col("value").is_null()})
    return _set_aside_rivals(rows, ["name", "published_at"], ["value"])


def coin_of(symbol: str) -> str:
    """The coin of a symbol or of a pair against dollars."""
    symbol = symbol.strip().upper()
    return re.sub(r"^XBT$", "BTC", re.sub(DOLLARS, "", symbol) or symbol)


def coin_in(name: str) -> str | None:
    """The one coin that a file's name speaks of."""
    words = (word for word in re.findall(r"[A-Za-z]+", name) if word.lower() not in VENUES)
    spoken = " ".join(map(coin_of, words)).lower()
    coins = set(tag_coins(pl.Series([spoken]))[0]) - {"USDT", "USDC", "BUSD"}
    pair = re.match(PAIR, name)
    return coin_of(pair[1]) if pair else coins.pop() if len(coins) == 1 else None


def venue_in(name: str) -> str | None:
    """The venue that a file's or folder's name speaks of."""
    return next((word for word in re.findall("[a-z]+", name.lower()) if word in VENUES), None)


def _with_numbers(rows: pl.DataFrame, numbers: NumberReader, names: list[str]) -> pl.DataFrame:
    values = numbers.read(rows.select(names))
    faults = {
        f"its {name} is not a number": pl.lit(values[name].is_null()) & ~is_blank(pl.col(name))
        for name in names
    }
    return set_aside(rows, faults).with_columns(*values)


def _opened_at(interval: timedelta, *, stamps_close: bool) -> pl.Expr:
    """A stamp such as 23:59:59 is a close in any file. A snapshot of a close may be a bit late."""
    at = pl.col("published_at")
    start = at.dt.truncate(interval)
    closed = pl.when(at - start < interval / 100).then(start).otherwise(at)
    at_close = at - start >= max(interval - timedelta(seconds=1), interval / 2)
    return pl.when(at_close).then(start).otherwise(closed - interval if stamps_close else at)


def _period_end(rows: pl.DataFrame) -> pl.Series:
    """The end of the week, month, quarter or year that each date may open; else null.

    A month's last day opens no month. Local midnights may lie up to half a day from UTC's.
    """
    at = pl.col("published_at")
    day = (at + DAY / 2).dt.date()
    usual = day.unique().sort().diff().dt.total_days().drop_nulls().mode().max().over("name")
    opens_month = (day != day.dt.month_end()).any().over("name")
    months = pl.when(opens_month).then(usual.replace_strict(MONTHS, default=None))
    ends = day.dt.offset_by(pl.format("{}mo", months)) - day
    return rows.select(at + pl.when(usual == 7).then(7 * DAY).otherwise(ends)).to_series()


def _usual_gap(times: pl.Series, *, dates_only: bool) -> timedelta:
    gaps = times.dt.round("1s").unique().sort().diff().drop_nulls()
    gap = gaps.mode().min()
    if dates_only and gap != 7 * DAY and not (isinstance(gap, timedelta) and gap >= 28 * DAY):
        return DAY
    if isinstance(gap, timedelta):
        return _rounded(gap)
    if times.is_empty():
        return DAY  # Every row is set aside, whatever its length.
    raise InputError("one candle does not show its length. Give it with --interval, such as 1h.")


def _rounded(gap: timedelta) -> timedelta:
    """Snapshots come a little late, and by a different amount each time."""
    wholes = (round(gap / unit) * unit for unit in (DAY, timedelta(hours=1)))
    return next((whole for whole in wholes if abs(gap - whole) < whole / 100), gap)


def _set_aside_rivals(rows: pl.DataFrame, identity: list[str], values: list[str]) -> pl.DataFrame:
    alike = ["fault", *identity]
    rival = ~pl.struct(alike).is_first_distinct() & pl.struct(*alike, *values).is_first_distinct()
    return set_aside(rows, {"an earlier row gives other values for the same time": rival})
