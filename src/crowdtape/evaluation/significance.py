"""Is the mean of a daily series more than chance, when its days are not independent?"""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
MOST_COSINES = 12
"""With more, slow regimes that daily noise hides from `block_length` pass for a signal."""


def block_length(values: Floats, *, horizon: int = 1) -> int:
    """Days over which `values` hang together (Politis and White 2004), and at least `horizon`."""
    from arch.bootstrap import optimal_block_length

    with np.errstate(divide="ignore", invalid="ignore"):  # A constant has no autocorrelation.
        estimate = optimal_block_length(values)["circular"].fillna(1).iloc[0]
    return int(np.clip(np.ceil(max(estimate, horizon)), 1, len(values) // 4))


def diebold_mariano(gains: Floats, *, block: int = 1) -> float:
    """The two-sided p-value that `gains`, one loss less another, have a mean of zero.

    The usual Newey-West variance rejects too often when days hang together. This is the
    equal-weighted cosine variance with its Student's t (Lazarus, Lewis, Stock and Watson 2018),
    using fewer cosines the longer the `block` of dependent days.
    """
    from scipy import fft, stats

    cosines = max(2, int(min(MOST_COSINES, 0.4 * len(gains) ** (2 / 3), len(gains) / (2 * block))))
    level, *waves = fft.dct(gains, norm="ortho")[: cosines + 1]
    spread = np.sqrt(np.mean(np.square(waves)))
    if spread == 0:
        return float(level == 0)
    return float(2 * stats.t.sf(abs(level) / spread, cosines))


def bootstrap_interval(
    values: Floats, *, block: int = 1, level: float = 0.05, draws: int = 2000, seed: int = 0
) -> tuple[float, float]:
    """The circular block bootstrap's percentile interval for the mean of `values`."""
    circle = np.concatenate([values, values[: block - 1]])
    block_means = np.convolve(circle, np.full(block, 1 / block), mode="valid")
    picks = np.random.default_rng(seed).choice(block_means, (draws, len(values) // block))
    low, high = np.quantile(picks.mean(axis=1), [level / 2, 1 - level / 2])
    return float(low), float(high)
