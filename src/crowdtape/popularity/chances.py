"""The chance of ending among the most mentioned."""

from statistics import NormalDist

import numpy as np

from crowdtape.popularity.curves import Floats
from crowdtape.popularity.forecast import QUANTILES

DRAWS = 256
NORMAL_SCORES = [NormalDist().inv_cdf(level) for level in QUANTILES]


def top_chance(quantiles: Floats, *, places: int = 10, seed: int = 0) -> Floats:
    """For each row of final counts at `LEVELS`, how often it is among the top `places` in draws.

    Log counts are taken as normal between the levels and beyond the highest. Articles are
    independent, and ties are drawn by lot.
    """
    if len(quantiles) <= places:
        return np.ones(len(quantiles))
    logs, rng = np.log1p(quantiles), np.random.default_rng(seed)
    logs = np.column_stack([logs, 3 * logs[:, -1] - 2 * logs[:, -2]])
    scores = [*NORMAL_SCORES, 3 * NORMAL_SCORES[-1] - 2 * NORMAL_SCORES[-2]]
    even = [NormalDist().inv_cdf((draw + 0.5) / DRAWS) for draw in range(DRAWS)]
    blend = np.array([np.interp(even, scores, knot) for knot in np.eye(len(scores))])
    draws = rng.permuted(logs @ blend, axis=1).T
    draws = draws + 1e-9 * rng.random(draws.shape)
    winners = np.argpartition(-draws, places, axis=1)[:, :places]
    return np.bincount(winners.ravel(), minlength=len(quantiles)) / DRAWS
