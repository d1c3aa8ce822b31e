"""Growing XGBoost's trees in the many small fits of a backtest."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from crowdtape.evaluation.significance import Floats

if TYPE_CHECKING:
    from xgboost import Booster, DMatrix


def as_matrix(features: Floats, outcomes: Floats | None = None) -> "DMatrix":
    """Rows as XGBoost takes them, built on one core."""
    from xgboost import DMatrix

    return DMatrix(features, outcomes, nthread=1)


def grow(lesson: "DMatrix", settings: Mapping[str, Any], *, rounds: int) -> "Booster":
    """Train on one core, leaving the others to other folds.

    On few rows `xgboost.train` spends a third of its time in Python, holding the GIL, so rounds go
    straight to the C function that it wraps.
    """
    from xgboost import Booster
    from xgboost.core import _LIB, _check_call

    booster = Booster({**settings, "nthread": 1}, [lesson])
    for round_ in range(rounds):
        _check_call(_LIB.XGBoosterUpdateOneIter(booster.handle, round_, lesson.handle))
    return booster
