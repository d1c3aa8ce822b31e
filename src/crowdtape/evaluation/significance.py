"""Is the mean of a daily series more than chance, when its days are not independent?"""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
MOST_COSINES = 12
"""With more, slow regimes that daily noise hides from `block_length` pass for a signal."""
QUIET_LAGS = 5
"""Dependence is taken to end where this many autocorrelations in a row are insignificant."""


def block_length(values: Floats, *, horizon: int = 1) -> int:
    """Days over which `values` hang together (Politis and White 2004), and at least `horizon`.

    The arch package has this rule too, but takes seconds to import.
    """
    days, centred = len(values), values - values.mean()
    most = min(int(np.ceil(np.sqrt(days))) + QUIET_LAGS, days - 2)
    covariances = np.array([centred[lag:] @ centred[: days - lag] for lag in range(most + 1)])
    reach = min(2 * _first_quiet_lag(centred, covariances), most)
    lags = np.arange(1, reach + 1)
    tapered = 2 * (2 - 2 * lags / reach).clip(max=1) * covariances[lags]
    variance = covariances[0] + tapered.sum()
    estimate = np.cbrt(1.5 * days * (lags @ tapered / variance) ** 2) if variance else 1
    return int(np.clip(np.ceil(max(min(estimate, 3 * np.sqrt(days)), horizon)), 1, days // 4))


def _first_quiet_lag(centred: Floats, covariances: Floats) -> int:
    days, most = len(centred), len(covariances) - 1
    heads, tails = (np.cumsum(ends**2)[-2::-1][: most + 1] for ends in (centred, centred[::-1]))
    quiet = abs(covariances) < 2 * np.sqrt(np.log10(days) / days * heads * tails)
    runs = (lag for lag in range(1, most - QUIET_LAGS + 1) if quiet[lag : lag + QUIET_LAGS].all())
    return next(runs, most)


def diebold_mariano(gains: Floats, *, block: int = 1) -> float:
    """The two-sided p-value that `gains`, one loss less another, have a mean of zero.

    The usual Newey-West variance rejects too often when days hang together. This is the
    equal-weighted cosine variance with its Student's t (Lazarus, Lewis, Stock and Watson 2018),
    using fewer cosines the longer the `block` of dependent days.
    """
    from scipy import fft, special

    cosines = max(2, int(min(MOST_COSINES, 0.4 * len(gains) ** (2 / 3), len(gains) / (2 * block))))
    level, *waves = fft.dct(gains, norm="ortho")[: cosines + 1]
    spread = np.sqrt(np.mean(np.square(waves)))
    if spread == 0:
        return float(level == 0)
    return float(2 * special.stdtr(cosines, -abs(level) / spread))


def bootstrap_interval(
    values: Floats, *, block: int = 1, level: float = 0.05, draws: int = 2000, seed: int = 0
) -> tuple[float, float]:
    """The circular block bootstrap's percentile interval for the mean of `values`."""
    circle = np.concatenate([values, values[: block - 1]])
    block_means = np.convolve(circle, np.full(block, 1 / block), mode="valid")
    picks = np.random.default_rng(seed).choice(block_means, (draws, len(values) // block))
    low, high = np.quantile(picks.mean(axis=1), [level / 2, 1 - level / 2])
    return float(low), float(high)
