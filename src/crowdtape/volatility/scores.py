"""How good forecasts were, against outcomes that are never clipped."""

from collections.abc import Mapping

import polars as pl

from crowdtape.evaluation.significance import block_length, diebold_mariano
from crowdtape.volatility.history import LEAST_VARIANCE

LEAST_TESTED_DAYS = 30


def qlike() -> pl.Expr:
    """Each day's rv/f - log(rv/f) - 1, which the true variance minimises (Patton 2011)."""
    ratio = pl.col("realized_variance").clip(LEAST_VARIANCE) / pl.col("variance")
    return ratio - ratio.log() - 1


def squared_error() -> pl.Expr:
    return (pl.col("log_return").abs() - pl.col("abs_return")) ** 2


LOSSES = {"variance": qlike(), "abs_return": squared_error()}


def score(forecasts: pl.DataFrame) -> pl.DataFrame:
    """One row: the `days` scored, `qlike` of variance, and `rmse` and `r2` of absolute return."""
    spread = pl.col("log_return").abs().var(ddof=0)
    return forecasts.drop_nulls(["realized_variance", "log_return"]).select(
        days=pl.len(),
        qlike=qlike().mean(),
        rmse=squared_error().mean().sqrt(),
        r2=pl.when(spread > 0).then(1 - squared_error().mean() / spread),
    )


def league(runs: Mapping[str, pl.DataFrame], *, horizon: int = 1) -> pl.DataFrame:
    """Score models on the days that all of them forecast, and test each against the first.

    `qlike_p` and `rmse_p` are two-sided Diebold-Mariano p-values.
    """
    days = [
        set(run.drop_nulls(["realized_variance", "log_return"])["day"]) for run in runs.values()
    ]
    common = pl.Series(sorted(set.intersection(*days)), dtype=pl.Date).implode()
    shared = {name: run.filter(pl.col("day").is_in(common)) for name, run in runs.items()}
    first = next(iter(shared.values()))

    def p_value(run: pl.DataFrame, loss: pl.Expr) -> pl.Expr:
        if run is first or run.height < max(LEAST_TESTED_DAYS, 6 * horizon):
            return pl.lit(None, pl.Float64)
        gains = (run.select(loss) - first.select(loss)).to_series().to_numpy()
        return pl.lit(diebold_mariano(gains, block=block_length(gains, horizon=horizon)))

    return pl.concat(
        score(run).select(
            pl.lit(name).alias("model"),
            pl.all(),
            qlike_p=p_value(run, qlike()),
            rmse_p=p_value(run, squared_error()),
        )
        for name, run in shared.items()
    )
