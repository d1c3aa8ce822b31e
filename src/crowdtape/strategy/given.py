"""A user's own positions, traded as they stand."""

from datetime import date

import numpy as np
import polars as pl

from crowdtape.errors import InputError
from crowdtape.evaluation.placebos import shift_text
from crowdtape.evaluation.verdict import judge
from crowdtape.strategy.accounting import Ledger
from crowdtape.strategy.comparison import Rules, coverage, losses
from crowdtape.strategy.features import foresight_caveats
from crowdtape.strategy.period import Period
from crowdtape.strategy.pipeline import REFIT_DAYS
from crowdtape.strategy.results import BUY_AND_HOLD, Backtest


def trade_as_given(
    daily: pl.DataFrame,
    column: str,
    *,
    start: date | None = None,
    end: date | None = None,
    rules: Rules | None = None,
) -> Backtest:
    """Hold each day's `column` through the next day, and judge that against buy-and-hold.

    A day with no value is spent flat. Of `rules`, the costs, placebos and variants apply.
    """
    rules = rules or Rules()
    if (outside := daily[column].filter(daily[column].abs() > 1)).len():
        raise InputError(f"A position of {outside[0]} is not from -1 to 1. Scale the signal.")
    period = Period.of(daily, start, end, history=1)

    def trade(frame: pl.DataFrame) -> Ledger:
        held = frame[column][period.decisions].cast(pl.Float64).fill_null(0)
        return period.settle(held.to_numpy(), rules.costs)

    days = len(period.days)
    signal, market = trade(period.daily), period.settle(np.ones(days), rules.costs)
    placebos = [trade(frame) for frame in shift_text(period.daily, [column], count=rules.placebos)]
    verdict = judge(
        period.days,
        without_text=losses([market]),
        with_text=losses([signal]),
        placebos=losses(placebos),
        variants=rules.variants,
        volume=coverage(period, [column], np.ones(days, dtype=bool)),
        caveats=foresight_caveats(period.daily, [column], period.decisions),
        subject="Against buy-and-hold, the signal",
    )
    return Backtest(
        model="signal",
        days=period.days,
        market_return=period.returns,
        costs=rules.costs,
        ledgers={"signal": signal, BUY_AND_HOLD: market},
        verdict=verdict,
        fold_lengths=np.bincount(np.arange(days) // REFIT_DAYS).tolist(),
        placebos=placebos,
    )
