"""Which candles there are, and which of them answer a question. Venues are never spliced."""

from datetime import datetime, timedelta

import polars as pl

from crowdtape.errors import NotEnoughDataError
from crowdtape.records import CANDLES, DAY
from crowdtape.signals.prices import interval_name, length
from crowdtape.studies.tape import Market, Tape

NAMES = ("coin", "venue", "interval")
ENOUGH_OF_THE_RANGE = 0.95
RECENT = timedelta(days=365)
WARM_UP = timedelta(days=60)


def markets(tape: Tape) -> pl.DataFrame:
    """Each run of candles, with its count and the opens of its first and last."""
    opened = pl.col("opened_at")
    return (
        tape.scan(CANDLES)
        .group_by(NAMES)
        .agg(candles=opened.n_unique(), first=opened.min(), last=opened.max())
        .sort(NAMES)
        .collect()
    )


def choose_market(
    tape: Tape,
    coin: str,
    *,
    venue: str | None = None,
    interval: str | None = None,
    start: datetime | None = None,
    end: datetime | None = None,
) -> Market:
    """The finest run of candles that covers the range about as well as any does.

    The range takes in some days before `start`, for models to learn from. Without `start` it is
    the year up to `end` or the latest candle, and only runs that reach that far compete.
    """
    wanted = {
        "coin": coin.upper(),
        "venue": venue and venue.lower(),
        "interval": interval and interval_name(length(interval)),
    }
    wanted = {name: value for name, value in wanted.items() if value}
    rows = tape.scan(CANDLES, end=end).filter(**wanted).select(*NAMES, "opened_at").collect()
    if rows.is_empty():
        raise NotEnoughDataError(_why_none(tape, " ".join(map(str, wanted.values())), end))
    opened = pl.col("opened_at")
    first = start - WARM_UP if start else opened.max() - RECENT
    runs = (
        rows.with_columns(inside=opened >= first)
        .group_by(NAMES)
        .agg(count=opened.filter("inside").n_unique(), total=pl.len(), last=opened.max())
    )
    span = pl.col("interval").map_elements(length, pl.Duration("us"))
    runs = runs.with_columns(span=span, covered=span * pl.col("count"), last=pl.col("last") + span)
    if not start:
        runs = runs.filter(pl.col("last").dt.truncate(DAY) == pl.col("last").max().dt.truncate(DAY))
    best = runs.filter(pl.col("covered") >= pl.col("covered").max() * ENOUGH_OF_THE_RANGE)
    return Market(*best.sort("span", -pl.col("total").cast(int), "venue").select(NAMES).row(0))


def _why_none(tape: Tape, wanted: str, end: datetime | None) -> str:
    until = min(filter(None, (end, tape.as_of)), default=None)
    held = [
        f"{coin} {venue} {interval} from {first:%Y-%m-%d}"
        for coin, venue, interval, _, first, _ in markets(tape.at(None)).iter_rows()
    ]
    return (
        f"There are no candles for {wanted}{f' by {until:%Y-%m-%d %H:%M}' if until else ''}. "
        + (f"The store has: {'; '.join(held[:12])}. " if held else "")
        + "Add some with `crowdtape import FILE --coin SYMBOL`."
    )
