"""Which candles there are, and which of them answer a question. Venues are never spliced."""

from datetime import datetime, timedelta

import polars as pl

from crowdtape.errors import NotEnoughDataError
from crowdtape.records import CANDLES, DAY, TIME
from crowdtape.signals.prices import interval_name, length
from crowdtape.studies.tape import Market, Tape

NAMES = ("coin", "venue", "interval")
ENOUGH_OF_THE_RANGE = 0.95
RECENT = timedelta(days=365)
MOST_BEHIND = 2 * DAY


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
    warm_up: timedelta = timedelta(0),
) -> Market:
    """The finest run of candles that covers the range, and the `warm_up` before, as well as any.

    The two are judged apart, so a later `end` changes the choice only through the days that it
    adds. Without `start`, only the runs that reach furthest compete, by the year up to there.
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
    runs = _runs(rows, start, end, warm_up if start else RECENT)
    behind = pl.col("reach").max() - pl.col("reach")
    before, within = pl.col("before"), pl.col("within")
    if not start:
        runs = runs.filter(behind == timedelta(0))
    covers = _near_best(before) & _near_best(within) & (behind <= MOST_BEHIND)
    order = (~covers, ~_near_best(before + within), "span", -pl.col("history").cast(int), "venue")
    return Market(*runs.sort(order).select(NAMES).row(0))


def _runs(
    rows: pl.DataFrame, start: datetime | None, end: datetime | None, warm_up: timedelta
) -> pl.DataFrame:
    """Each run's `reach` in whole days, and the time that it covers `before` and `within` them."""
    spans = {name: length(name) for name in rows["interval"].unique()}
    rows = rows.unique().with_columns(span=pl.col("interval").replace_strict(spans))
    opened, closed = pl.col("opened_at"), pl.col("opened_at") + pl.col("span")
    bound = pl.lit(end, TIME) + timedelta(microseconds=1)
    reach = pl.min_horizontal(closed.max(), bound).dt.truncate(DAY)
    earliest, last = rows.select(opened.min(), last=reach).row(0)
    first = min(max(start or last, earliest), last)

    def covered(since: datetime, until: datetime) -> pl.Expr:
        return (closed.clip(since, until) - opened.clip(since, until)).sum()

    return rows.group_by(NAMES).agg(
        pl.col("span").first(),
        reach=reach,
        history=(opened < first).sum(),
        before=covered(first - warm_up, first),
        within=covered(first, last),
    )


def _near_best(covered: pl.Expr) -> pl.Expr:
    return covered >= covered.max() * ENOUGH_OF_THE_RANGE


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
