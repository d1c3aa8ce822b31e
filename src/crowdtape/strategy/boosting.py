"""The regression that every feature family shares, and its tuning."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol, Self

import numpy as np
import xgboost

from crowdtape.evaluation.boosters import as_matrix, grow
from crowdtape.evaluation.significance import Floats
from crowdtape.evaluation.walk_forward import walk_forward

DEPTHS = (2, 4)
ROUNDS = (10, 30, 80)
SPLITS = 3
SETTINGS = {
    "learning_rate": 0.05,
    "subsample": 0.8,
    "colsample_bytree": 0.8,
    "min_child_weight": 10,
    "max_bin": 32,
    "nthread": 1,
}


class Model(Protocol):
    """A regression of the next day's log return. Missing features are NaN."""

    def fit(self, features: Floats, returns: Floats, /) -> Self:
        """Learn from rows in time order."""

    def predict(self, features: Floats, /) -> Floats:
        """A forecast for each row, or a row of them for each seed."""


@dataclass
class TunedBoosting:
    """XGBoost, with the depth and rounds that had the least squared error walking forward."""

    seeds: int = 1

    def fit(self, features: Floats, returns: Floats, /) -> Self:
        self.depth_, self.rounds_ = _tune(features, returns)
        data = as_matrix(features, returns)
        self.boosters_ = [_grow(data, self.depth_, self.rounds_, s) for s in range(self.seeds)]
        return self

    def predict(self, features: Floats, /) -> Floats:
        return np.array([trees.inplace_predict(features) for trees in self.boosters_], np.float64)


@dataclass(frozen=True)
class _Split:
    lesson: xgboost.DMatrix
    test: xgboost.DMatrix
    returns: Floats
    """Those of the test days."""

    def errors(self, depth: int, rounds: Sequence[int]) -> Floats:
        """Fewer rounds are a prefix of more, so one fit scores them all."""
        trees = _grow(self.lesson, depth, max(rounds), seed=0)
        guesses = [trees.predict(self.test, iteration_range=(0, count)) for count in rounds]
        return np.asarray(np.square(np.array(guesses) - self.returns).sum(axis=1))


def _tune(features: Floats, returns: Floats) -> tuple[int, int]:
    """It stops early: a depth is given the most rounds only if its error was still falling."""
    splits, tried = list(_splits(features, returns)), dict[tuple[int, int], float]()
    for depth in DEPTHS:
        for rounds in (ROUNDS[:-1], ROUNDS):
            errors = np.sum([split.errors(depth, rounds) for split in splits], axis=0)
            tried |= {(depth, count): error for count, error in zip(rounds, errors, strict=True)}
            if errors[-1] >= errors[-2]:
                break
    return min(tried, key=tried.__getitem__)


def _splits(features: Floats, returns: Floats) -> Iterator[_Split]:
    rows, step = np.arange(len(returns)), len(returns) // (SPLITS + 1)
    for fold in walk_forward(rows, rows + 1, first_test=len(rows) - SPLITS * step, step=step):
        lesson = as_matrix(features[fold.train], returns[fold.train])
        yield _Split(lesson, as_matrix(features[fold.test]), returns[fold.test])


def _grow(data: xgboost.DMatrix, depth: int, rounds: int, seed: int) -> xgboost.Booster:
    return grow(data, SETTINGS | {"max_depth": depth, "seed": seed}, rounds=rounds)
