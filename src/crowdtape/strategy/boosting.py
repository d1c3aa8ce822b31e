"""The regression that every feature family shares, and its tuning."""

from dataclasses import dataclass
from typing import Protocol, Self

import numpy as np
import xgboost

from crowdtape.evaluation.boosters import grow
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
        data = xgboost.DMatrix(features, returns, nthread=1)
        self.boosters_ = [_grow(data, self.depth_, self.rounds_, s) for s in range(self.seeds)]
        return self

    def predict(self, features: Floats, /) -> Floats:
        return np.array([trees.inplace_predict(features) for trees in self.boosters_], np.float64)


def _tune(features: Floats, returns: Floats) -> tuple[int, int]:
    """Fewer rounds are a prefix of more, so one fit for each depth and split scores them all."""
    rows, step = np.arange(len(returns)), len(returns) // (SPLITS + 1)
    errors = dict.fromkeys([(depth, rounds) for depth in DEPTHS for rounds in ROUNDS], 0.0)
    for fold in walk_forward(rows, rows + 1, first_test=len(rows) - SPLITS * step, step=step):
        data = xgboost.DMatrix(features[fold.train], returns[fold.train], nthread=1)
        grown = {depth: _grow(data, depth, max(ROUNDS), seed=0) for depth in DEPTHS}
        for depth, rounds in errors:
            guess = grown[depth].inplace_predict(features[fold.test], iteration_range=(0, rounds))
            errors[depth, rounds] += np.square(guess - returns[fold.test]).sum()
    return min(errors, key=errors.__getitem__)


def _grow(data: xgboost.DMatrix, depth: int, rounds: int, seed: int) -> xgboost.Booster:
    return grow(data, SETTINGS | {"max_depth": depth, "seed": seed}, rounds=rounds)
