"""One row for each coin and period: prices, news, social posts and the user's own series."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta

import polars as pl

from crowdtape.errors import InputError, NotEnoughDataError
from crowdtape.records import ARTICLES, DAY, POSTS, TIME
from crowdtape.signals.periods import period_known
from crowdtape.signals.prices import length, price_signals, repair
from crowdtape.signals.texts import MEASURES, TEXT_PREFIXES, text_signals
from crowdtape.studies.frames_signals import frame_signals
from crowdtape.studies.markets import choose_market
from crowdtape.studies.tape import Market, Tape

SIDES = {"news": ARTICLES, "social": POSTS}
WARM_UP = 40 * DAY
NO_CANDLES = pl.DataFrame(
    schema={"opened_at": TIME, "known_at": TIME}
    | dict.fromkeys(("open", "high", "low", "close", "volume"), pl.Float64)
)


@dataclass(frozen=True)
class Signals:
    """A coin's signals, and what they were made from."""

    table: pl.DataFrame
    """`period_start`, `known_at` and the signals, with no period left out. Unknown is null."""
    candles: pl.DataFrame
    """The candles behind the prices, with bad prints flagged and repaired."""
    source: Market | None
    scorers: Mapping[str, str]
    """The scorer of "news" and of "social", for those sides that have text."""

    @property
    def text_columns(self) -> list[str]:
        """The columns of news, posts and series that hold anything."""
        filled = (column.name for column in self.table if column.count())
        return [name for name in filled if name.startswith(TEXT_PREFIXES)]


def daily_signals(
    tape: Tape,
    coin: str,
    *,
    venue: str | None = None,
    interval: str | None = None,
    start: date | None = None,
    end: date | None = None,
    scorers: Mapping[str, str] | None = None,
    frames: bool = False,
    warm_up: timedelta = WARM_UP,
) -> Signals:
    """For models: a row for each day with prices, holding only what was known at that day's end.

    The candles are chosen by the days from `start` to `end`, and the `warm_up` that a model learns
    from. The table holds all history up to `end`. `scorers` replaces the store's scorer of "news"
    or "social". `frames` adds each frame's share of the posts.
    """
    first, last = day_bounds(start, end)
    market = choose_market(
        tape, coin, venue=venue, interval=interval, start=first, end=last, warm_up=warm_up
    )
    if DAY % length(market.interval):
        raise NotEnoughDataError(f"{market} do not add up to days. Import daily or finer ones.")
    signals = _assemble(tape, coin, market, DAY, None, last, scorers or {}, frames, late=False)
    days = signals.candles["opened_at"].dt.truncate(DAY)
    table = signals.table.filter(pl.col("period_start").is_between(days[0], days[-1]))
    return Signals(table, signals.candles, market, signals.scorers)


def period_signals(
    tape: Tape,
    coin: str,
    *,
    every: str = "1d",
    venue: str | None = None,
    interval: str | None = None,
    start: date | None = None,
    end: date | None = None,
    frames: bool = False,
) -> Signals:
    """For people: each period from `start` to `end` with all that is known of it, prices or not.

    A text that became known after its period counts too, and delays that row's `known_at`.
    """
    span = length(every)
    if DAY % span:
        raise InputError(f"Periods of {every} do not add up to a day. Try 1h or 1d.")
    first, last = day_bounds(start, end)
    try:
        market = choose_market(tape, coin, venue=venue, interval=interval, start=first, end=last)
    except NotEnoughDataError:
        if venue or interval:
            raise
        market = None
    return _assemble(tape, coin, market, span, first, last, {}, frames, late=True)


def day_bounds(start: date | None, end: date | None) -> tuple[datetime | None, datetime | None]:
    """The first moment of `start` and the last of `end`."""
    if start and end and start > end:
        raise InputError(f"The start, {start}, is after the end, {end}. Swap them.")
    return (
        datetime.combine(start, time.min, UTC) if start else None,
        datetime.combine(end, time.max, UTC) if end else None,
    )


def _assemble(
    tape: Tape,
    coin: str,
    market: Market | None,
    span: timedelta,
    first: datetime | None,
    last: datetime | None,
    models: Mapping[str, str],
    frames: bool,
    *,
    late: bool,
) -> Signals:
    candles = repair(tape.candles(market) if market else NO_CANDLES)
    candles = candles.filter(pl.col("opened_at") <= last) if last else candles
    parts = [price_signals(candles, f"{span.total_seconds():.0f}s")]
    scorers = {}
    for side, table in SIDES.items():
        texts, scoring = tape.texts(
            table, coin=coin.upper(), model=models.get(side), start=first, end=last
        )
        heard = tape.coverage(table, coin=coin.upper(), start=first, end=last)
        part = text_signals(
            texts,
            heard,
            span=span,
            neutral_band=scoring.neutral_band if scoring else 0,
            late=late,
        )
        parts.append(part.rename({name: f"{side}_{name}" for name in MEASURES}))
        if frames and table is POSTS:
            parts.append(frame_signals(tape.store, texts, heard, span=span, late=late))
        if scoring and part.height:
            scorers[side] = scoring.model
    table_ = _side_by_side([*parts, *_series(tape, span)], span)
    table_ = table_.filter(pl.col("period_start") + span <= tape.now)
    table_ = table_.filter(pl.col("period_start") >= first) if first else table_
    table_ = table_.filter(pl.col("period_start") <= last) if last else table_
    return Signals(table_, candles, market, scorers)


def _series(tape: Tape, span: timedelta) -> list[pl.DataFrame]:
    """Each series' last value in each period by whose end it had become known."""
    return [
        rows.sort("known_at", "published_at")
        .group_by(period_start=period_known(span))
        .agg(pl.col("known_at").last(), pl.col("value").last().alias(f"series_{name}"))
        for (name,), rows in tape.series().group_by("name", maintain_order=True)
    ]


def _side_by_side(parts: list[pl.DataFrame], span: timedelta) -> pl.DataFrame:
    """Join on `period_start`, fill in the periods between, and take the latest `known_at`."""
    stamps = pl.concat(part.select("period_start", "known_at") for part in parts)
    table = stamps.group_by("period_start").agg(pl.col("known_at").max()).sort("period_start")
    if table.height:
        table = table.upsample("period_start", every=span)
    for part in parts:
        table = table.join(
            part.drop("known_at"), on="period_start", how="left", maintain_order="left"
        )
    return table.with_columns(known_at=pl.max_horizontal("known_at", pl.col("period_start") + span))
