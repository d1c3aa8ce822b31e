from itertools import pairwise, product

import numpy as np
import pytest
from scipy.optimize import approx_fprime

from crowdtape.calls.crf import ChainCRF

RNG = np.random.default_rng(0)
POSTS, LABELS, WEIGHTS = RNG.normal(size=(9, 2)), RNG.integers(3, size=9), RNG.normal(size=(6, 3))


def paths(posts):
    """Every labelling of `posts` and its probability, by enumeration."""
    scores = posts @ WEIGHTS[:2] + WEIGHTS[2]
    merit = {
        path: np.exp(scores[range(len(path)), path].sum())
        * np.exp(sum(WEIGHTS[3 + a, b] for a, b in pairwise(path)))
        for path in product(range(3), repeat=len(posts))
    }
    return {path: value / sum(merit.values()) for path, value in merit.items()}


def test_the_loss_matches_enumeration_and_its_gradient_differences():
    heft = np.repeat([1.0, 3, 9], 4)[:9]

    def loss(flat):
        return ChainCRF(length=4, penalty=2).loss(flat, POSTS, LABELS, heft)

    chains = [heft[n] * -np.log(paths(POSTS[n : n + 4])[tuple(LABELS[n : n + 4])]) for n in (0, 4)]
    value, gradient = loss(WEIGHTS.ravel())
    assert value == pytest.approx(sum(chains) + (WEIGHTS**2).sum())
    assert gradient == pytest.approx(approx_fprime(WEIGHTS.ravel(), lambda x: loss(x)[0]), abs=1e-4)


def test_a_post_is_read_with_earlier_ones_of_its_chain_alone():
    model = ChainCRF(length=4)
    model.weights = WEIGHTS
    for row, chances in enumerate(model.predict_proba(POSTS)):
        so_far = paths(POSTS[row // 4 * 4 : row + 1]).items()
        expected = [sum(p for path, p in so_far if path[-1] == label) for label in range(3)]
        assert chances == pytest.approx(expected)
