"""How good forecasts were: plainly, and as the paper measures it (section 4.3.3)."""

from collections.abc import Callable

import numpy as np
import polars as pl

from crowdtape.popularity.curves import Floats

SAMPLES = 100
SAMPLE_SIZE = 2000


def top_mape(predicted: Floats, actual: Floats, k: int) -> float:
    """The mean relative error on the `k` highest true counts, of which zeros are left out."""
    top = np.argsort(-actual, kind="stable")[:k]
    top = top[actual[top] > 0]
    return float(np.mean(np.abs(predicted[top] / actual[top] - 1))) if len(top) else np.nan


def ndcg(predicted: Floats, actual: Floats, k: int) -> float:
    """The discounted mentions of the `k` ranked highest, against the best possible.

    Articles with equal forecasts share their places.
    """
    discount = np.where(np.arange(len(actual)) < k, 1 / np.log2(np.arange(len(actual)) + 2), 0)
    _, tie, sizes = np.unique(-predicted, return_inverse=True, return_counts=True)
    gains = np.repeat(np.bincount(tie, actual) / sizes, sizes)
    best = np.sort(actual)[::-1] @ discount
    return float(gains @ discount / best) if best else np.nan


def summarize(forecasts: pl.DataFrame) -> pl.DataFrame:
    """A backtest's figures for each start hour. Widths are differences of log1p(count)."""
    actual = pl.col("actual")
    edges = {level: (pl.col(f"lo{level}"), pl.col(f"hi{level}")) for level in (80, 95)}
    mapes = [
        top_mape(*_columns(part), max(part.height // 10, 1))
        for part in forecasts.partition_by("hour")
    ]
    return (
        forecasts.group_by("hour", maintain_order=True)
        .agg(
            items=pl.len(),
            log_error=(pl.col("predicted").log1p() - actual.log1p()).abs().mean(),
            **{f"covered{n}": actual.is_between(lo, hi).mean() for n, (lo, hi) in edges.items()},
            **{f"width{n}": (hi.log1p() - lo.log1p()).mean() for n, (lo, hi) in edges.items()},
        )
        .insert_column(3, pl.Series("top_mape", mapes, nan_to_null=True).fill_nan(None))
    )


def bootstrap(forecasts: pl.DataFrame, *, k: int = 100, seed: int = 0) -> pl.DataFrame:
    """MAPE and NDCG on the top `k` of 100 samples of 2,000: the mean, and the middle 95%.

    The same seed draws the same articles for every model.
    """
    rows = []
    for part in forecasts.partition_by("hour"):
        draws = np.random.default_rng(seed).integers(part.height, size=(SAMPLES, SAMPLE_SIZE))
        predicted, actual = (column[draws] for column in _columns(part))
        mapes, gains = (_over_samples(metric, predicted, actual, k) for metric in (top_mape, ndcg))
        rows.append((part["hour"][0], *mapes, *gains))
    names = [f"{metric}{end}" for metric in ("mape", "ndcg") for end in ("", "_low", "_high")]
    return pl.DataFrame(rows, ["hour", *names], orient="row").fill_nan(None)


def _over_samples(
    metric: Callable[[Floats, Floats, int], float], predicted: Floats, actual: Floats, k: int
) -> list[float]:
    values = [metric(*sample, k) for sample in zip(predicted, actual, strict=True)]
    return [float(np.mean(values)), *np.quantile(values, [0.025, 0.975]).tolist()]


def _columns(forecasts: pl.DataFrame) -> tuple[Floats, Floats]:
    return forecasts["predicted"].to_numpy(), forecasts["actual"].to_numpy()
