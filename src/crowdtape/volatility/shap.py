"""Why a model forecast what it did: each day's SHAP values, from the model of that day."""

from datetime import date
from typing import Protocol, runtime_checkable

import polars as pl

from crowdtape.errors import InputError
from crowdtape.evaluation.significance import Floats
from crowdtape.volatility.history import History
from crowdtape.volatility.protocol import Fitted, Model
from crowdtape.volatility.walk import apply


@runtime_checkable
class Explains(Protocol):
    def shap(self, features: Floats) -> Floats:
        """Each feature's part in each row's forecast."""


def shap_values(model: Model, history: History, *, start: date = date.min) -> pl.DataFrame:
    """`day`, `feature`, its `value` and its `shap`, for the features that played any part."""

    def explain(fitted: Fitted, features: Floats) -> Floats:
        if not isinstance(fitted, Explains):
            raise InputError(
                f"The {model.name} model has no SHAP values. Choose default, forest or an xgboost."
            )
        return fitted.shap(features)

    features = model.features(history).cast(pl.Float64)
    made, parts = apply(model, history, features, explain, 1, (start, date.max), 0)
    values = features.with_columns(history.days).join(made, on="day", how="semi").sort("day")
    return (
        values.unpivot(index="day", variable_name="feature")
        .with_columns(shap=pl.Series(parts.T.ravel()))
        .filter((pl.col("shap") != 0).any().over("feature"))
    )


def importance(values: pl.DataFrame) -> pl.DataFrame:
    """Features by their mean absolute SHAP value, largest first."""
    sizes = values.group_by("feature").agg(mean_abs_shap=pl.col("shap").abs().mean())
    return sizes.sort("mean_abs_shap", "feature", descending=[True, False])
