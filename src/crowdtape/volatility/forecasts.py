"""A model's forecasts as they would have been issued. Live ones and backtests both come here."""

from datetime import date

import polars as pl

from crowdtape.volatility.default import TRIAL_DAYS, Default, while_helping
from crowdtape.volatility.history import History
from crowdtape.volatility.protocol import Model
from crowdtape.volatility.risk import CALIBRATION_DAYS, with_risk
from crowdtape.volatility.walk import walk

OUTCOMES = ("realized_variance", "log_return")


def issue(
    model: Model,
    history: History,
    *,
    horizon: int = 1,
    start: date = date.min,
    end: date = date.max,
) -> pl.DataFrame:
    """A row for each day from `start` to `end` that can be forecast, with risk and `OUTCOMES`."""
    if isinstance(model, Default):
        made = _with_record(model.on(history), history, horizon, start, end)
    else:
        made = walk(model, history, horizon=horizon, start=start, end=end)
    made = with_risk(made, horizon=horizon, calibrate=isinstance(model, Default))
    return made.filter(pl.col("day") >= start).select(pl.exclude(OUTCOMES), *OUTCOMES)


def _with_record(
    model: Default, history: History, horizon: int, start: date, end: date
) -> pl.DataFrame:
    """The default's forecasts from as far before `start` as its switch and its intervals look."""
    earlier = history.outcomes(horizon).filter("ready", pl.col("day") < start)["day"]
    since = min(earlier.tail(TRIAL_DAYS + CALIBRATION_DAYS + 2 * horizon), default=start)
    plain = walk(model, history.reading([]), horizon=horizon, start=since, end=end)
    if not (history.text_days >= since).any():
        return plain.with_columns(text_used=False)
    texted = walk(model, history, horizon=horizon, start=since, end=end)
    return while_helping(plain, texted, text_days=history.text_days, horizon=horizon)
