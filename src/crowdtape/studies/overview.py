"""A coin's recent prices beside what was said about it."""

from dataclasses import dataclass
from datetime import datetime, timedelta

import polars as pl

from crowdtape.errors import NotEnoughDataError
from crowdtape.records import DAY
from crowdtape.signals.prices import length
from crowdtape.studies.markets import markets
from crowdtape.studies.signals import SIDES, period_signals
from crowdtape.studies.tape import Market, Tape

LONGEST_HOURLY = 7


@dataclass(frozen=True)
class Overview:
    coin: str
    table: pl.DataFrame
    """Signals by the hour for a week or less, where prices allow, and else by the day."""
    every: str
    source: Market | None
    scorers: dict[str, str]
    networks: dict[str, list[str]]
    """The sources that the counts of "news" and of "social" cover in these days."""
    as_of: datetime


def overview(tape: Tape, coin: str, *, days: int = 90) -> Overview:
    """The `days` up to the tape's moment, or on an archive up to where it ends.

    If an archive's texts stop before its prices, the range reaches back to take in their last days.
    """
    runs = markets(tape).filter(coin=coin.upper())
    priced = runs["last"].to_list()
    spans = [tape.coverage(table)["end"].max() for table in SIDES.values()]
    heard = [end - timedelta(microseconds=1) for end in spans if isinstance(end, datetime)]
    if not priced and not heard:
        raise NotEnoughDataError(
            f"Nothing is known about {coin.upper()} yet. Collect with `crowdtape run`, or add "
            "files with `crowdtape import`."
        )
    end = tape.as_of or min(max(priced or heard), tape.store.clock())
    start = (tape.as_of or min(end, max(heard, default=end))) - days * DAY
    fine = not priced or min(map(length, runs["interval"])) <= length("1h")
    every = "1h" if fine and end - start <= LONGEST_HOURLY * DAY else "1d"
    signals = period_signals(tape, coin, every=every, start=start.date(), end=end.date())
    if signals.table.is_empty():
        raise NotEnoughDataError(f"Nothing is known of the {days} days up to {end:%Y-%m-%d}.")
    networks = {
        side: tape.coverage(table, start=start, end=end)["source"].unique().sort().to_list()
        for side, table in SIDES.items()
    }
    last, now = signals.table["known_at"][-1], tape.store.clock()
    as_of = tape.as_of or (now if now - last < DAY else last)
    return Overview(
        coin.upper(), signals.table, every, signals.source, dict(signals.scorers), networks, as_of
    )
