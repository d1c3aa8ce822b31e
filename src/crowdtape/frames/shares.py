"""Tests of frames' shares that count days. A day's posts move together, and so do nearby days."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
MOST_STRETCHES = 8
LEAST_DAYS = 4
LEAST_GROUP = 3


def change_p_value(before: Floats, after: Floats) -> float | None:
    """Whether a frame's share differs between two periods; None if one has too few days.

    Each argument has a row for each day, in order: the frame's posts, and all posts. A period is
    cut into a few stretches of days, and their shares are compared by Welch's t-test, which holds
    when days hang together as long as stretches hardly do (Ibragimov and Müller 2016).
    """
    from scipy import stats

    if min(len(before), len(after)) < LEAST_DAYS:
        return None
    samples = _stretches(before), _stretches(after)
    error = np.sqrt(sum(each.var(ddof=1) / len(each) for each in samples))
    difference = abs(samples[1].mean() - samples[0].mean())
    if error < 1e-12:
        return float(difference < 1e-12)
    return float(2 * stats.t.sf(difference / error, min(map(len, samples)) - 1))


def momentum_p_value(shares: Floats, moves: NDArray[np.str_]) -> float | None:
    """Whether a frame's daily share differs between kinds of day; None if there is only one kind.

    The spread between the kinds' means is ranked among those of every rotation of the shares
    against the days. Rotating keeps both series' trends and runs, which shuffling would not.
    """
    from scipy import fft

    kinds, sizes = np.unique(moves, return_counts=True)
    if (sizes >= LEAST_GROUP).sum() < 2:
        return None
    members = (moves == kinds[:, None]).astype(np.float64)
    waves = fft.rfft(members).conj() * fft.rfft(shares - shares.mean())
    spreads = (fft.irfft(waves, len(shares)) ** 2 / sizes[:, None]).sum(axis=0)
    return float(np.mean(spreads >= spreads[0] - 1e-12))


def holm(p_values: Sequence[float | None]) -> list[float | None]:
    """P-values corrected for there being several (Holm 1979)."""
    known = sorted(p for p in p_values if p is not None)
    raised = np.maximum.accumulate([p * (len(known) - rank) for rank, p in enumerate(known)])
    return [None if p is None else min(1.0, float(raised[known.index(p)])) for p in p_values]


def _stretches(days: Floats) -> Floats:
    parts = np.array_split(days, min(MOST_STRETCHES, len(days) // 2))
    return np.array([part[:, 0].sum() / part[:, 1].sum() for part in parts])
