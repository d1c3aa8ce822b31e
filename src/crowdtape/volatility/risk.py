"""From a variance to intervals and value at risk, and whether those held."""

import numpy as np
import polars as pl

YEAR = 365
CALIBRATION_DAYS = 730
PRIOR_OUTCOMES = 50

RETURN = pl.col("log_return")
LOSS = 1 - RETURN.exp()


def with_risk(forecasts: pl.DataFrame, *, horizon: int, calibrate: bool) -> pl.DataFrame:
    """Add annualised volatility, intervals for the log return, and a long position's risk.

    Returns are taken to be symmetric, with the tails of a Student's t. With `calibrate` those
    give way to the tails of earlier forecasts' errors, which also put an interval on volatility.
    """
    spread = pl.col("variance").sqrt()
    size = (RETURN.abs() / spread).shift(horizon)
    outcomes = _count(size, CALIBRATION_DAYS) / horizon
    trust = outcomes / (outcomes + PRIOR_OUTCOMES) * calibrate

    def reach(share: float) -> pl.Expr:
        seen = size.rolling_quantile(share, "linear", CALIBRATION_DAYS, min_samples=1)
        prior = _t_size(share, freedom=3 + horizon)  # Longer returns have thinner tails.
        return spread * (prior + trust * (seen.fill_null(prior) - prior))

    volatility = annualised(pl.col("variance"), horizon)
    miss = (pl.col("realized_variance") / pl.col("variance")).sqrt().shift(horizon)
    days = min(150 + 30 * horizon, CALIBRATION_DAYS)  # These misses drift faster than returns' do.
    enough = calibrate & (_count(miss, days) >= max(30, 10 * horizon))

    def bound(share: float) -> pl.Expr:
        seen = miss.rolling_quantile(share, "linear", days, min_samples=1)
        return pl.when(enough).then(volatility * seen)

    return forecasts.with_columns(
        volatility=volatility,
        volatility_lo80=bound(0.1),
        volatility_hi80=bound(0.9),
        lo80=-reach(0.8),
        hi80=reach(0.8),
        lo95=-reach(0.95),
        hi95=reach(0.95),
        value_at_risk95=1 - (-reach(0.9)).exp(),
        value_at_risk99=1 - (-reach(0.98)).exp(),
    )


def annualised(variance: pl.Expr, horizon: int) -> pl.Expr:
    """The yearly standard deviation that a variance over `horizon` days amounts to."""
    return (variance * YEAR / horizon).sqrt()


def coverage(forecasts: pl.DataFrame, *, horizon: int) -> pl.DataFrame:
    """How often each bound held, with an exact binomial test on outcomes that do not overlap."""
    realized = annualised(pl.col("realized_variance"), horizon)
    claims = {
        "80% interval of the return": (0.8, RETURN.is_between("lo80", "hi80")),
        "95% interval of the return": (0.95, RETURN.is_between("lo95", "hi95")),
        "95% value at risk": (0.95, LOSS.le(pl.col("value_at_risk95"))),
        "99% value at risk": (0.99, LOSS.le(pl.col("value_at_risk99"))),
        "80% interval of volatility": (
            0.8,
            realized.is_between("volatility_lo80", "volatility_hi80"),
        ),
    }
    rows = []
    for bound, (stated, claim) in claims.items():
        held = forecasts.select(claim).to_series().drop_nulls()
        if len(apart := held.gather_every(horizon)):
            p_value = _binomial_p(int(apart.sum()), len(apart), stated)
            rows.append((bound, stated, held.mean(), len(held), p_value))
    return pl.DataFrame(rows, ["bound", "stated", "held", "days", "p_value"], orient="row")


def _binomial_p(hits: int, trials: int, chance: float) -> float:
    """The chance of a count no likelier than `hits`. It spares a second's import of scipy.stats."""
    from scipy.special import bdtr

    chances = np.diff(bdtr(np.arange(trials + 1), trials, chance), prepend=0)
    return min(1.0, float(chances[chances <= chances[hits] * (1 + 1e-7)].sum()))


def _count(values: pl.Expr, days: int) -> pl.Expr:
    return values.is_not_null().cast(pl.Int32).rolling_sum(days, min_samples=1)


def _t_size(share: float, *, freedom: int) -> float:
    """The size that `share` of draws stay within, for a Student's t with a variance of one."""
    from scipy.special import stdtrit

    return float(stdtrit(freedom, (1 + share) / 2) * (1 - 2 / freedom) ** 0.5)
