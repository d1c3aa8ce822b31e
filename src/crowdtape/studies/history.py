"""The days that a trading backtest learns from and trades on."""

from collections.abc import Sequence
from datetime import date

from crowdtape.records import DAY
from crowdtape.studies.markets import choose_market, markets
from crowdtape.studies.signals import Signals, daily_signals, day_bounds
from crowdtape.studies.tape import Market, Tape

LEAD_IN = 180 * DAY


def history(
    tape: Tape,
    coin: str,
    *,
    start: date | None,
    end: date | None,
    venue: str | None,
    interval: str | None,
    text: Sequence[str] | None = None,
) -> Signals:
    """Daily signals from candles that are chosen by the days before `start` alone.

    So `end` changes no row, unless those candles stop short of it and others go on.
    """
    opening, last = day_bounds(start, end)
    first = opening and opening - LEAD_IN
    market = choose_market(tape, coin, venue=venue, interval=interval, start=first, end=last)
    runs = {Market(*run[:3]): run[-2:] for run in markets(tape).iter_rows()}
    if opening and runs[market][0] < opening:
        early = choose_market(tape, coin, venue=venue, interval=interval, start=first, end=opening)
        reach = min(filter(None, (runs[market][1], last)))
        market = early if runs[early][1] + DAY > reach else market
    frames = "frames" in (text or ())
    return daily_signals(
        tape, coin, venue=market.venue, interval=market.interval, end=end, frames=frames
    )
