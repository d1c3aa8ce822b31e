"""How well scores from -1 to 1 agree with labels of -1, 0 and 1."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import ArrayLike, NDArray

BANDS = np.arange(0.0, 0.8, 0.01)


@dataclass(frozen=True)
class Agreement:
    """`spearman` is None where the scores or the labels are all alike."""

    macro_f1: float
    accuracy: float
    spearman: float | None


def agreement(labels: ArrayLike, scores: ArrayLike, *, neutral_band: float) -> Agreement:
    """A score nearer to zero than `neutral_band` is taken as the label 0."""
    labels, scores = np.asarray(labels), np.asarray(scores)
    called = _called(scores, neutral_band)
    correlation = pl.select(pl.corr(pl.lit(labels), pl.lit(scores), method="spearman"))
    accuracy = float(np.mean(labels == called))
    return Agreement(macro_f1(labels, called), accuracy, correlation.fill_nan(None).item())


def macro_f1(labels: NDArray[np.number], called: NDArray[np.number]) -> float:
    """The mean F1 of the classes that occur among the labels or the calls."""
    pairs = ((labels == value, called == value) for value in np.union1d(labels, called))
    return float(np.mean([2 * (a & b).sum() / (a.sum() + b.sum()) for a, b in pairs]))


def best_band(labels: ArrayLike, scores: ArrayLike) -> float:
    """The neutral band that gives the highest macro-F1. Choose it on rows that will not test it."""
    labels, scores = np.asarray(labels), np.asarray(scores)
    return round(float(max(BANDS, key=lambda band: macro_f1(labels, _called(scores, band)))), 2)


def _called(scores: NDArray[np.floating], band: float) -> NDArray[np.floating]:
    return np.asarray(np.sign(scores) * (np.abs(scores) >= band))
