"""The classifiers of posts, by name. A user's own goes in as `Model(name, learner)`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Protocol

import numpy as np
from scipy.special import softmax

from crowdtape.calls.crf import ChainCRF
from crowdtape.calls.days import Labels
from crowdtape.calls.features import Matrix
from crowdtape.errors import choose, require
from crowdtape.evaluation.significance import Floats


class Classifier(Protocol):
    """As in scikit-learn. Rows are posts in order of time, and labels 0, 1, 2: buy, hold, sell."""

    def fit(self, posts: Matrix, labels: Labels, /, *, sample_weight: Floats) -> Any: ...

    def predict_proba(self, posts: Matrix, /) -> Floats: ...


@dataclass(frozen=True)
class Model:
    name: str
    learner: Callable[[int], Classifier] | None
    """From a seed to a classifier. None reads no posts."""
    features: Sequence[str] = ("words",)
    reads_prices: bool = False
    """Whether posts correct the odds from prices, or those from class frequencies."""
    random: bool = False
    refit_days: int = 180
    most_posts: int = 5000
    """Of the training days' posts, this many are learned from."""


class NaiveBayes:
    """Multinomial for counts, which come sparse, and Gaussian for embeddings."""

    def __init__(self, seed: int = 0) -> None:
        self.model: Any = None

    def fit(self, posts: Matrix, labels: Labels, /, *, sample_weight: Floats) -> None:
        self.model = _gaussian() if isinstance(posts, np.ndarray) else Multinomial()
        self.model.fit(posts, labels, sample_weight=sample_weight)

    def predict_proba(self, posts: Matrix, /) -> Floats:
        return np.asarray(self.model.predict_proba(posts))


class Multinomial:
    """scikit-learn's `MultinomialNB`, whose import would take a quarter of a daily call's time."""

    def fit(self, posts: Matrix, labels: Labels, /, *, sample_weight: Floats) -> None:
        classes = (labels[:, None] == np.unique(labels)) * sample_weight[:, None]
        counts = posts.T @ classes + 1
        self.slopes_ = np.log(counts / counts.sum(axis=0))
        self.prior_ = np.log(classes.sum(axis=0))

    def predict_proba(self, posts: Matrix, /) -> Floats:
        return np.asarray(softmax(posts @ self.slopes_ + self.prior_, axis=1))


def _gaussian() -> Any:
    from sklearn.naive_bayes import GaussianNB

    return GaussianNB()


def _forest(seed: int) -> Any:
    from sklearn.ensemble import RandomForestClassifier

    return RandomForestClassifier(100, n_jobs=-1, random_state=seed)


def _xgboost(seed: int) -> Any:
    from xgboost import XGBClassifier

    return XGBClassifier(n_estimators=100, max_bin=32, colsample_bytree=0.5, random_state=seed)


def _network(cell: str) -> Callable[[int], Classifier]:
    def learner(seed: int) -> Classifier:
        require("torch", extra="neural", by=f"The {cell} model")
        from crowdtape.calls.networks import Recurrent

        return Recurrent(cell, seed=seed)

    return learner


_MODELS = (
    Model("default", NaiveBayes, reads_prices=True, refit_days=90, most_posts=20_000),
    Model("prices", None, reads_prices=True),
    Model("frequencies", None),
    Model("naive-bayes", NaiveBayes, refit_days=90, most_posts=20_000),
    Model("forest", _forest, random=True),
    Model("xgboost", _xgboost, random=True),
    Model("crf", lambda seed: ChainCRF()),
    Model("rnn", _network("rnn"), random=True),
    Model("lstm", _network("lstm"), random=True),
)
MODELS = {model.name: model for model in _MODELS}


def find_model(model: str | Model | None, features: Sequence[str] | None = None) -> Model:
    """The model of that name, else the default, reading `features` in place of its own."""
    if not isinstance(model, Model):
        model = choose(MODELS, model or "default", what="model")
    if model.learner:
        model.learner(0)  # So that a missing extra is told before the long work.
    return replace(model, features=tuple(dict.fromkeys(features))) if features else model
