"""A call as two log-odds: `size`, of a move against none, and `direction`, of up against down."""

import numpy as np
from scipy.special import expit

from crowdtape.calls.days import BUY, HOLD, SELL, Labels
from crowdtape.evaluation.significance import Floats

QUESTIONS = ("size", "direction")


def to_odds(chances: Floats) -> Floats:
    """From a column each for buy, hold and sell to one for each of `QUESTIONS`."""
    buy, hold, sell = chances.T
    return np.column_stack([np.log((buy + sell) / hold), np.log(buy / sell)])


def to_chances(odds: Floats) -> Floats:
    """The inverse of `to_odds`."""
    size, up = expit(odds.T)
    return np.column_stack([size * up, 1 - size, size * (1 - up)])


def answers(labels: Labels) -> Floats:
    """1 or 0 for each of `QUESTIONS`, and NaN where a day does not answer it."""
    moved = (labels == BUY) | (labels == SELL)
    size = np.where(moved | (labels == HOLD), moved, np.nan)
    return np.column_stack([size, np.where(moved, labels == BUY, np.nan)])


def frequencies(labels: Labels, *, prior: float = 1) -> Floats:
    """Each class's share of the days before each day, counting `prior` more days of each."""
    seen = labels[:, None] == [BUY, HOLD, SELL]
    counts = seen.cumsum(axis=0) - seen + prior
    return np.asarray(counts / counts.sum(axis=1, keepdims=True))


def logistic(
    inputs: Floats,
    outcomes: Floats,
    *,
    prior: Floats,
    penalty: Floats,
    weights: Floats | float = 1,
    offset: Floats | float = 0,
) -> Floats:
    """Logistic regression by Newton's method, each slope pulled to its `prior` by its `penalty`."""
    slopes = prior.astype(np.float64)
    for _ in range(50):
        chances = expit(inputs @ slopes + offset)
        curvature = (inputs.T * (weights * chances * (1 - chances))) @ inputs + np.diag(penalty)
        gradient = inputs.T @ (weights * (outcomes - chances)) - penalty * (slopes - prior)
        step = np.linalg.solve(curvature, gradient)
        slopes += step / max(1, np.abs(step).max())
        if np.abs(step).max() < 1e-6:
            break
    return slopes
