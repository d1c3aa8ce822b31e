"""From positions to returns after costs, and the figures that sum those up."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from crowdtape.errors import InputError
from crowdtape.evaluation.significance import Floats

YEAR_DAYS = 365
BPS = 10_000


@dataclass(frozen=True)
class Costs:
    """Basis points lost on the value of each trade."""

    fee_bps: float = 10
    slippage_bps: float = 5

    def __post_init__(self) -> None:
        for name, bps in vars(self).items():
            if not 0 <= bps < BPS:
                raise InputError(f"{name} is {bps}. Give basis points from 0 to under {BPS:,}.")

    @classmethod
    def given(cls, fee_bps: float | None = None, slippage_bps: float | None = None) -> Self:
        """The defaults, except that a fee given with no slippage is the whole cost."""
        if slippage_bps is None:
            return cls() if fee_bps is None else cls(fee_bps, 0)
        return cls(cls.fee_bps if fee_bps is None else fee_bps, slippage_bps)


@dataclass(frozen=True)
class Ledger:
    """One strategy, day by day. Days whose return is unknown are NaN and count for nothing."""

    position: Floats
    """The share of equity held from the day's start; negative when short."""
    turnover: Floats
    """The share of equity traded at the day's start."""
    net_return: Floats

    @property
    def equity(self) -> Floats:
        """What 1 has become by each day's end. A strategy that loses it all stays at 0."""
        return np.cumprod(1 + np.nan_to_num(self.net_return).clip(min=-1), dtype=np.float64)

    @property
    def total_return(self) -> float:
        return float(self.equity[-1] - 1)

    @property
    def drawdown(self) -> Floats:
        """How far equity is below its highest so far, the opening 1 included."""
        return self.equity / np.maximum.accumulate(np.maximum(self.equity, 1)) - 1

    @property
    def sharpe(self) -> float | None:
        """Annualised, with no risk-free rate. None if the returns never vary."""
        returns = self.net_return[np.isfinite(self.net_return)]
        if not np.ptp(returns):
            return None
        return float(returns.mean() / returns.std(ddof=1) * np.sqrt(YEAR_DAYS))


def simple_returns(daily: pl.DataFrame) -> Floats:
    """Each day's close against the last; NaN unless both days are whole."""
    change = pl.col("close") / pl.col("close").shift() - 1
    return daily.select(pl.when(pl.col("log_return").is_not_null()).then(change))[
        "close"
    ].to_numpy()


def take_positions(forecasts: Floats, *, short: bool) -> Floats:
    """Long on a forecast gain, flat or `short` on a forecast loss, and flat with no forecast."""
    return np.select([forecasts > 0, forecasts < 0], [1.0, -1.0 if short else 0.0], 0.0)


def settle(position: Floats, returns: Floats, costs: Costs) -> Ledger:
    """Hold each `position` through its day, starting from cash.

    A short or partial position drifts as the price moves, and trading it back pays costs too.
    """
    known = np.isfinite(returns)
    held, growth = position[known], 1 + position[known] * returns[known]
    drifted = np.divide(held * (1 + returns[known]), growth, np.zeros(len(held)), where=growth > 0)
    turnover = np.full(len(position), np.nan)
    turnover[known] = np.abs(held - np.append(0, drifted)[:-1])
    cost = turnover * (costs.fee_bps + costs.slippage_bps) / BPS
    return Ledger(position, turnover, position * returns - cost)


def summarise(ledger: Ledger, benchmark: Ledger) -> dict[str, float | None]:
    """Returns and drawdown as fractions; turnover as multiples of equity a year."""
    return {
        "total_return": ledger.total_return,
        "excess_return": ledger.total_return - benchmark.total_return,
        "sharpe": ledger.sharpe,
        "max_drawdown": float(ledger.drawdown.min()),
        "turnover": float(np.nanmean(ledger.turnover) * YEAR_DAYS),
        "exposure": float(np.abs(ledger.position).mean()),
    }
