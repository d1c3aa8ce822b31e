"""A few small quantile networks, trained side by side in NumPy so that the core needs no PyTorch.

Every array has the members on its first axis. Each member has two hidden ReLU layers.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from crowdtape.popularity.features import Floats32
from crowdtape.popularity.forecast import QUANTILES

Weights = list[Floats32]
"""The matrix and the bias of each layer in turn."""
Batch = tuple[Floats32, Floats32]
"""Features and outcomes."""

MEMBERS = 5
WIDTH = 32
LEAK = np.float32(0.1)
TAUS = QUANTILES.astype(np.float32)
IMPORTANCE = np.array([0.5, 0.5, 1, 0.5, 0.5], dtype=np.float32)


def random_weights(inputs: int, rng: np.random.Generator) -> Weights:
    """Weights that have learned nothing."""
    weights = []
    for rows, columns in ((inputs, WIDTH), (WIDTH, WIDTH), (WIDTH, len(TAUS))):
        weights += [rng.normal(0, rows**-0.5, (MEMBERS, rows, columns))]
        weights += [np.zeros((MEMBERS, 1, columns))]
    return [array.astype(np.float32) for array in weights]


def layers(weights: Weights, features: Floats32) -> list[Floats32]:
    """The input and each layer's output. The last is the growth at each level, by member."""
    first = np.maximum(features @ weights[0] + weights[1], 0)
    second = np.maximum(first @ weights[2] + weights[3], 0)
    return [features, first, second, second @ weights[4] + weights[5]]


def growth(weights: Weights, features: Floats32) -> Floats32:
    """The forecasts by member, row and level."""
    return layers(weights, features)[-1].clip(0)


def growth_by(weights: Weights, features: Floats32, members: NDArray[np.intp]) -> Floats32:
    """The forecasts by level and row, each row's from the one member that `members` names."""
    found = np.empty((len(TAUS), len(features)), np.float32)
    for member, own in enumerate(zip(*weights, strict=True)):
        found[:, members == member] = growth(list(own), features[members == member]).T
    return found


def gradients(weights: Weights, batch: Batch) -> Weights:
    """The slope of each member's mean pinball loss.

    Growth is never negative, so outputs below zero are flattened, with a leak to let them return.
    """
    features, outcomes = batch
    *inputs, output = layers(weights, features)
    scale = np.where(output > 0, np.float32(1), LEAK)
    slope = ((outcomes[..., None] < output * scale) - TAUS) * scale * IMPORTANCE / output.shape[1]
    slopes: Weights = []
    for matrix, layer in zip(weights[-2::-2], inputs[::-1], strict=True):
        slopes = [layer.mT @ slope, np.einsum("mij->mj", slope)[:, None], *slopes]
        if layer is not features:
            slope = (slope @ matrix.mT) * (layer > 0)
    return slopes


def train(
    start: Weights, batches: Iterator[Batch], *, pulls: Sequence[Floats32], rates: Sequence[float]
) -> Weights:
    """Adam, a step for each of `rates`. `pulls` hold each weight to its start, as a ridge does."""
    origin = np.concatenate(start, axis=None)
    pull = np.concatenate(list(map(np.broadcast_to, pulls, map(np.shape, start))), axis=None)
    flat, mean, square = origin.copy(), np.zeros_like(origin), np.zeros_like(origin)
    weights = _views(flat, like=start)
    for step, (rate, batch) in enumerate(zip(rates, batches, strict=False), start=1):
        rate *= (1 - 0.999**step) ** 0.5 / (1 - 0.9**step)
        slope = np.concatenate(gradients(weights, batch), axis=None) + pull * (flat - origin)
        mean += 0.1 * (slope - mean)
        square += 0.001 * (slope * slope - square)
        flat -= rate * mean / (np.sqrt(square) + 1e-8)
    return weights


def _views(flat: Floats32, *, like: Weights) -> Weights:
    parts = np.split(flat, np.cumsum([array.size for array in like[:-1]]))
    return [part.reshape(array.shape) for part, array in zip(parts, like, strict=True)]
