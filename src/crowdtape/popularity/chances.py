"""The chance of ending among the most mentioned."""

from statistics import NormalDist

import numpy as np
import polars as pl
from numpy.typing import NDArray

from crowdtape.popularity.curves import Floats, hourly, snapshot
from crowdtape.popularity.forecast import QUANTILES, Forecast, Model

DRAWS = 256
BANDS = 4
TRUST = 5.0
"""The log growth, summed over articles, that the model's own word is worth."""
NORMAL_SCORES = [NormalDist().inv_cdf(level) for level in QUANTILES]


def top_chance(quantiles: Floats, *, places: int = 10, seed: int = 0) -> Floats:
    """For each row of final counts at `LEVELS`, how often it is among the top `places` in draws.

    Articles are drawn independently, and ties go by lot.
    """
    if len(quantiles) <= places:
        return np.ones(len(quantiles))
    rng = np.random.default_rng(seed)
    draws = rng.permuted(_outcomes(np.log1p(quantiles)), axis=1).T
    winners = np.argpartition(1e-9 * rng.random(draws.shape) - draws, places, axis=1)[:, :places]
    return np.bincount(winners.ravel(), minlength=len(quantiles)) / DRAWS


def tempered(model: Model, curves: pl.DataFrame, known: pl.DataFrame, forecast: Forecast) -> Floats:
    """The final counts at `LEVELS`, their growth cut to the pace that these articles have kept.

    The pace of each size of article is its log growth over the second half of its life, against
    what `model` would have expected. Without it, a model from a livelier network fills the top
    ten with lucky draws among thousands of links that were posted once.
    """
    hours = np.floor(known["age"].to_numpy()).astype(np.intp)
    old, size = hours >= 2, np.log1p(known["count"].to_numpy())[:, None]
    then, ends = snapshot(curves.filter(old), hours[old] // 2), hours[old] - 1
    start, rows = np.log1p(then["count"].to_numpy()), np.arange(then.height)
    expected = _outcomes(np.log1p(model.predict(then).paths[rows, :, ends])).mean(axis=1) - start
    grown = np.log1p(hourly(known)[old][rows, ends]) - start
    band, bands = _size_band(start), _size_band(size)
    pace = (np.bincount(band, grown, BANDS) + TRUST) / (np.bincount(band, expected, BANDS) + TRUST)
    growth = np.log1p(forecast.paths[:, :, -1]) - size
    return np.asarray(np.expm1(size + pace.clip(max=1)[bands] * growth))


def _size_band(logs: Floats) -> NDArray[np.intp]:
    """0 for up to one mention, 1 for up to six, then a band for each further factor of e."""
    return logs.astype(np.intp).clip(max=BANDS - 1)


def _outcomes(logs: Floats) -> Floats:
    """Equally likely log counts, taken as normal between the levels and beyond the highest."""
    logs = np.column_stack([logs, 3 * logs[:, -1] - 2 * logs[:, -2]])
    scores = [*NORMAL_SCORES, 3 * NORMAL_SCORES[-1] - 2 * NORMAL_SCORES[-2]]
    even = [NormalDist().inv_cdf((draw + 0.5) / DRAWS) for draw in range(DRAWS)]
    return np.asarray(logs @ [np.interp(even, scores, knot) for knot in np.eye(len(scores))])
