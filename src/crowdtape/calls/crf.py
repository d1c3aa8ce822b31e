"""A linear-chain conditional random field (Lafferty, McCallum and Pereira 2001) over posts."""

import numpy as np
from scipy.special import softmax

from crowdtape.calls.days import Labels
from crowdtape.calls.features import Matrix
from crowdtape.evaluation.significance import Floats

CLASSES = 3


class ChainCRF:
    """Each run of `length` consecutive posts is a chain.

    A post's probabilities rest on it and on those before it in its chain. The usual marginals
    would also read the posts after it, which may belong to a later day.
    """

    def __init__(self, length: int = 8, penalty: float = 10) -> None:
        self.length, self.penalty = length, penalty
        self.weights: Floats = np.empty((0, CLASSES))
        """A row for each feature, one of biases, and one of transitions from each class."""

    def fit(self, posts: Matrix, labels: Labels, /, *, sample_weight: Floats) -> None:
        from scipy.optimize import minimize

        start = np.zeros((posts.shape[1] + 1 + CLASSES) * CLASSES)
        lesson, options = (posts, labels, sample_weight), {"maxiter": 100}
        best = minimize(self.loss, start, lesson, "L-BFGS-B", jac=True, options=options)
        self.weights = best.x.reshape(-1, CLASSES)

    def predict_proba(self, posts: Matrix, /) -> Floats:
        filtered, _ = _forward(self._chains(_scores(posts, self.weights)), self.weights[-CLASSES:])
        return filtered.reshape(-1, CLASSES)[: posts.shape[0]]

    def loss(
        self, flat: Floats, posts: Matrix, labels: Labels, sample_weight: Floats
    ) -> tuple[float, Floats]:
        """The penalised negative log-likelihood and its gradient. A last short chain is unused."""
        weights, whole = flat.reshape(-1, CLASSES), len(labels) // self.length * self.length
        posts, steps = posts[:whole], weights[-CLASSES:]
        scores, truth = map(
            self._chains, (_scores(posts, weights), np.eye(CLASSES)[labels[:whole]])
        )
        heft = sample_weight[:whole].reshape(-1, self.length).mean(axis=1)
        filtered, log_total = _forward(scores, steps)
        singles, pairs = _backward(filtered, steps)
        taken = np.einsum("cti,ctj->cij", truth[:, :-1], truth[:, 1:])
        gold = (scores * truth).sum(axis=(1, 2)) + (taken * steps).sum(axis=(1, 2))
        errors = ((singles - truth) * heft[:, None, None]).reshape(-1, CLASSES)
        slopes = [posts.T @ errors, errors.sum(axis=0), np.tensordot(heft, pairs - taken, 1)]
        loss = heft @ (log_total - gold) + self.penalty * (flat @ flat) / 2
        return float(loss), np.vstack(slopes).ravel() + self.penalty * flat

    def _chains(self, rows: Floats) -> Floats:
        padded = np.pad(rows, ((0, -len(rows) % self.length), (0, 0)))
        return padded.reshape(-1, self.length, CLASSES)


def _scores(posts: Matrix, weights: Floats) -> Floats:
    return np.asarray(posts @ weights[: -CLASSES - 1] + weights[-CLASSES - 1])


def _forward(scores: Floats, steps: Floats) -> tuple[Floats, Floats]:
    """Each label's chance given its chain so far, and each chain's log partition function."""
    filtered, log_total = np.empty_like(scores), np.zeros(len(scores))
    for place in range(scores.shape[1]):
        logs = scores[:, place] + (np.log(filtered[:, place - 1] @ np.exp(steps)) if place else 0)
        filtered[:, place] = softmax(logs, axis=1)
        log_total += np.logaddexp.reduce(logs, axis=1)
    return filtered, log_total


def _backward(filtered: Floats, steps: Floats) -> tuple[Floats, Floats]:
    """Each label's chance given its whole chain, and each chain's expected transitions."""
    singles, pairs = filtered.copy(), np.zeros((len(filtered), CLASSES, CLASSES))
    for place in reversed(range(filtered.shape[1] - 1)):
        joint = filtered[:, place, :, None] * np.exp(steps)
        joint *= singles[:, place + 1, None] / joint.sum(axis=1, keepdims=True)
        singles[:, place] = joint.sum(axis=2)
        pairs += joint
    return singles, pairs
