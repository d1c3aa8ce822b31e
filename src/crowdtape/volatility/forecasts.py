"""A model's forecasts as they would have been issued. Live ones and backtests both come here."""

from datetime import date

import polars as pl

from crowdtape.volatility.default import Default, while_helping
from crowdtape.volatility.history import History
from crowdtape.volatility.protocol import Model
from crowdtape.volatility.risk import with_risk
from crowdtape.volatility.walk import walk

OUTCOMES = ("realized_variance", "log_return")


def issue(
    model: Model, history: History, *, horizon: int = 1, start: date = date.min
) -> pl.DataFrame:
    """A row for each day since `start` that can be forecast, with its risk and its `OUTCOMES`.

    The default learns from its own record, so it is walked from the beginning whatever `start`.
    """
    if isinstance(model, Default):
        made = walk(model, history.reading([]), horizon=horizon)
        texted = walk(model, history, horizon=horizon) if history.sources else made
        made = while_helping(made, texted, text_days=history.text_days, horizon=horizon)
    else:
        made = walk(model, history, horizon=horizon, start=start)
    made = with_risk(made, horizon=horizon, calibrate=isinstance(model, Default))
    return made.filter(pl.col("day") >= start).select(pl.exclude(OUTCOMES), *OUTCOMES)
