"""The days that a trading backtest learns from and trades on."""

from collections.abc import Sequence
from datetime import date

from crowdtape.records import DAY
from crowdtape.studies.signals import Signals, daily_signals
from crowdtape.studies.tape import Tape

LEAD_IN = 240 * DAY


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
    """Daily signals from candles that also cover the days before `start`, to learn from."""
    frames = "frames" in (text or ())
    return daily_signals(
        tape,
        coin,
        venue=venue,
        interval=interval,
        start=start,
        end=end,
        frames=frames,
        warm_up=LEAD_IN,
    )
