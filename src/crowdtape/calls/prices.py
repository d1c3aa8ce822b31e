"""The odds of a move from prices alone.

Moves of 5% are rare, so two richer lessons stand in for them. A ridge regression forecasts the
day's width, which every day teaches. A logistic regression then turns that forecast into odds,
and learns from moves past several thresholds at once.
"""

import numpy as np
import polars as pl

from crowdtape.calls.days import UNKNOWN, Days, folds
from crowdtape.calls.odds import frequencies, logistic, to_odds
from crowdtape.evaluation.significance import Floats

LEAST_DAYS, REFIT_DAYS, MEMORY_DAYS, HALF_LIFE_DAYS = 30, 28, 1800, 400
THRESHOLDS = np.array([0.5, 0.7, 1, 1.4])
"""As multiples of the one asked about."""
WIDTH_PENALTY, ODDS_PENALTY = 5, 25
PRIOR = {"intercept": (-1.5, 0.1), "width": (2, 3), "threshold": (2, 1)}
"""What the logistic slopes are before any day is seen, and how firmly."""
DIRECTION_DOUBT_DAYS = 50
FARTHEST = 4  # In logs. No input or surprise counts for more, so one wild day cannot rule a fit.


def price_odds(days: Days) -> Floats:
    """Each day's `odds.QUESTIONS` as known at its start, or NaN if it cannot be called.

    Direction is the past share of rises among moves, pulled hard towards a half.
    """
    level = days.inputs["level"].to_numpy() - np.log(days.threshold)
    others = np.nan_to_num(days.inputs.drop("level").cast(pl.Float64).to_numpy())
    inputs = np.column_stack([np.ones(len(level)), level, others.clip(-FARTHEST, FARTHEST)])
    moves, widths = (
        np.abs(days.table[name].to_numpy()) / days.threshold for name in ("change", "width")
    )
    odds = to_odds(frequencies(days.labels, prior=DIRECTION_DOUBT_DAYS))
    odds[:, 0] = np.nan
    for fold in folds(
        days.labels != UNKNOWN, least=LEAST_DAYS, step=REFIT_DAYS, window=MEMORY_DAYS
    ):
        past, weights = inputs[fold.train], 0.5 ** ((fold.test[0] - fold.train) / HALF_LIFE_DAYS)
        ridge = _fit_width(past, 0.7 * widths[fold.train] + 0.6 * moves[fold.train], weights)
        slopes = _fit_odds(_with_width(past, ridge), moves[fold.train], weights)
        odds[fold.test, 0] = (_with_width(inputs[fold.test], ridge) * slopes).sum(axis=1)
    odds[~days.table["ready"].to_numpy() | np.isnan(odds[:, 0])] = np.nan
    return odds.clip(-9, 9)


def _fit_width(inputs: Floats, widths: Floats, weights: Floats) -> Floats:
    """The slopes of the log width. That of the level starts at one, and the others at zero."""
    surprise = (np.log(widths + 1e-9) - inputs[:, 1]).clip(-FARTHEST, FARTHEST)
    penalty = np.diag([1e-3, *[WIDTH_PENALTY] * (inputs.shape[1] - 1)])
    slopes = np.linalg.solve((inputs.T * weights) @ inputs + penalty, inputs.T * weights @ surprise)
    return np.asarray(slopes + np.eye(len(slopes))[1])


def _with_width(inputs: Floats, ridge: Floats) -> Floats:
    """The constant, the forecast log width, how far the level is from that, and the rest."""
    width = (inputs * ridge).sum(axis=1)
    return np.column_stack([inputs[:, 0], width, inputs[:, 1] - width, inputs[:, 2:]])


def _fit_odds(inputs: Floats, moves: Floats, weights: Floats) -> Floats:
    copies = len(THRESHOLDS)
    bars = np.repeat(THRESHOLDS, len(moves))
    others = [(0, ODDS_PENALTY)] * (inputs.shape[1] - 2)
    prior, penalty = np.array([PRIOR["intercept"], PRIOR["width"], *others, PRIOR["threshold"]]).T
    return logistic(
        np.column_stack([np.tile(inputs, (copies, 1)), -np.log(bars)]),
        (np.tile(moves, copies) >= bars).astype(np.float64),
        prior=prior,
        penalty=penalty,
        weights=np.tile(weights, copies) / copies,
    )[:-1]
