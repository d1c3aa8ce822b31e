"""The blog's random forest and its two XGBoost models."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from crowdtape.cluster import spread
from crowdtape.evaluation.boosters import as_matrix, grow
from crowdtape.evaluation.significance import Floats
from crowdtape.evaluation.walk_forward import walk_forward
from crowdtape.signals.texts import TEXT_PREFIXES
from crowdtape.volatility.blog import LEAST_DAYS, MOVE, Target
from crowdtape.volatility.history import History, tone
from crowdtape.volatility.protocol import Model, Prediction, Sample

if TYPE_CHECKING:
    from xgboost import Booster

LAGS = (1, 3, 7)
SCORERS = MappingProxyType({"news": "finbert", "social": "vader"})
BLOG_SEED = 42
ROUNDS = 800
BOOSTING = {"max_depth": 3, "learning_rate": 0.05, "subsample": 0.8, "colsample_bytree": 0.8}
FOREST_SPACE = {
    "n_estimators": [300, 500, 800, 1000],
    "max_depth": [3, 4, 5, 6, 7, None],
    "min_samples_leaf": [5, 10, 20, 30],
    "max_features": ["sqrt", 0.5, 1.0],
}


class Boosted(Model):
    """XGBoost on absolute returns and sentiment, 1, 3 and 7 days back.

    With a `window` it is refitted every day on that many. Without, it is the static twin,
    refitted once a year on everything before. `log_target` learns log(1 + move).
    """

    reads_text = has_trees = True
    aims_at = "abs_return"
    scorers = SCORERS

    def __init__(self, name: str, *, window: int | None, log_target: bool = False) -> None:
        self.name, self.window, self.log_target = name, window, log_target
        self.least_days, self.refit_days = (window, 1) if window else (100, 365)

    def features(self, history: History) -> pl.DataFrame:
        return history.daily.select(*_lags(MOVE, "volatility"), *_sentiment_lags(history))

    def fit(self, sample: Sample, *, seed: int) -> "Trees":
        recent = sample.last(self.window) if self.window else sample
        trees = Trees.unfitted(recent, Target.fit(sample), log_target=self.log_target)
        settings = BOOSTING | {"seed": BLOG_SEED + seed}
        lesson = as_matrix(*trees.lesson(recent))
        return replace(trees, booster=grow(lesson, settings, rounds=ROUNDS))


class Forest(Model):
    """A random forest on sentiment alone, searched for afresh each year. Else the mean move."""

    name = "forest"
    least_days = 100
    refit_days = 365
    reads_text = has_trees = True
    aims_at = "abs_return"
    scorers = SCORERS

    def __init__(self, *, candidates: int = 20, folds: int = 5) -> None:
        self.candidates, self.folds = candidates, folds

    def features(self, history: History) -> pl.DataFrame:
        # The first column only gives the frame its height where there is no text.
        empty = pl.repeat(None, pl.len(), dtype=pl.Float64).alias("nothing")
        return history.daily.select(empty, *_sentiment_lags(history))

    def fit(self, sample: Sample, *, seed: int) -> "Trees":
        trees = Trees.unfitted(sample, Target.fit(sample))
        texted = sample.take(np.flatnonzero(np.isfinite(sample.features).any(axis=1)))
        if len(texted.features) < 2 * LEAST_DAYS:
            return trees
        inputs, moves = trees.lesson(texted)
        choice = self.search(inputs, moves, horizon=sample.horizon, seed=seed)
        return replace(trees, booster=_forest(inputs, moves, choice, seed))

    def search(self, inputs: Floats, moves: Floats, *, horizon: int, seed: int) -> dict[str, Any]:
        """The blog's randomised search: the candidate with the least RMSE over later folds."""
        from sklearn.model_selection import ParameterSampler

        rows, size = np.arange(len(moves)), len(moves) // (self.folds + 1)
        first = len(moves) - self.folds * size
        folds = walk_forward(rows, rows + horizon, first_test=first, step=size)
        splits = [(fold.train, fold.test) for fold in folds if len(fold.train)]

        def error(choice: dict[str, Any]) -> float:
            misses = (
                _forest(inputs[train], moves[train], choice, seed).inplace_predict(inputs[test])
                - moves[test]
                for train, test in splits
            )
            return float(np.mean([np.sqrt(np.mean(miss**2)) for miss in misses]))

        choices: list[dict[str, Any]] = list(
            ParameterSampler(FOREST_SPACE, self.candidates, random_state=BLOG_SEED + seed)
        )
        return choices[np.argmin(list(spread(error, choices, threads=pl.thread_pool_size())))]


@dataclass(frozen=True)
class Trees:
    """Fitted trees. They read only the `columns` that had a value, so later text moves no seed."""

    target: Target
    columns: NDArray[np.intp]
    is_move: NDArray[np.bool_]
    log_target: bool
    mean: float
    booster: "Booster | None" = None

    @classmethod
    def unfitted(cls, sample: Sample, target: Target, *, log_target: bool = False) -> "Trees":
        seen = np.flatnonzero(np.isfinite(sample.features).any(axis=0))
        is_move = np.array([not name.startswith(TEXT_PREFIXES) for name in sample.names])
        return cls(target, seen, is_move, log_target, target.winsorise(sample.abs_return).mean())

    def lesson(self, sample: Sample) -> tuple[Floats, Floats]:
        moves = self.target.winsorise(sample.abs_return)
        return self._inputs(sample.features), np.log1p(moves) if self.log_target else moves

    def predict(self, features: Floats) -> Prediction:
        moves = np.full(len(features), self.mean)
        if self.booster:
            inputs = self._inputs(features)
            raw = self.booster.inplace_predict(inputs).astype(np.float64)
            fed = np.isfinite(inputs).any(axis=1)
            moves[fed] = (np.expm1(raw) if self.log_target else raw)[fed]
        return self.target.prediction(moves)

    def shap(self, features: Floats) -> Floats:
        """TreeSHAP: each feature's part in how far the forecast is from the trees' usual one."""
        parts = np.zeros_like(features)
        if self.booster:
            inputs = self._inputs(features)
            found = self.booster.predict(as_matrix(inputs), pred_contribs=True)[:, :-1]
            parts[:, self.columns] = found * np.isfinite(inputs).any(axis=1, keepdims=True)
        return parts

    def _inputs(self, features: Floats) -> Floats:
        moves = self.target.winsorise_daily(features)
        moves = np.log1p(moves) if self.log_target else moves
        return np.where(self.is_move, moves, features)[:, self.columns]


def _lags(values: pl.Expr, name: str) -> Iterator[pl.Expr]:
    """Counted from the day forecast, so a lag of one is the row's own day."""
    return (values.shift(lag - 1).alias(f"{name}_lag{lag}") for lag in LAGS)


def _sentiment_lags(history: History) -> Iterator[pl.Expr]:
    for source in history.sources:
        yield from _lags(tone(source), tone(source).meta.output_name())


def _forest(inputs: Floats, moves: Floats, choice: dict[str, Any], seed: int) -> "Booster":
    """scikit-learn's settings in XGBoost's forest mode, which is quicker and has TreeSHAP."""
    share = inputs.shape[1] ** -0.5 if choice["max_features"] == "sqrt" else choice["max_features"]
    settings = {
        "num_parallel_tree": choice["n_estimators"],
        "max_depth": choice["max_depth"] or 0,
        "min_child_weight": choice["min_samples_leaf"],
        "colsample_bynode": share,
        "subsample": 0.632,  # The share of rows that a bootstrap draws.
        "learning_rate": 1,
        "reg_lambda": 0,
        "max_bin": 64,
        "seed": BLOG_SEED + seed,
    }
    return grow(as_matrix(inputs, moves), settings, rounds=1)
