"""The default's forecast for one day, split into a few parts that people can read."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from crowdtape.volatility.default import Default
from crowdtape.volatility.features import WEEKDAYS
from crowdtape.volatility.history import History
from crowdtape.volatility.protocol import Model
from crowdtape.volatility.shap import shap_values

TOPICS = {
    "The latest price swings": ("range_3h", "moves_3h"),
    "Price swings of recent days and months": ("level", "range_", "upheaval"),
    "It is a {day:%A}": ("weekday_habit", "weekend", *WEEKDAYS),
    "Trading volume against the usual": ("volume_",),
    "Whether the price has just fallen": ("fall",),
    "How near the price is to a breakout": ("stretch_", "edge_"),
    "News": ("news_",),
    "Social posts": ("social_",),
    "How posts are framed": ("frames_",),
    "Your own series": ("series_",),
}
"""A feature belongs to the first topic that has the start of its name."""
LEAST_EFFECT = 0.005


@dataclass(frozen=True)
class Drivers:
    """`usual`, times 1 + each `effect`, is the forecast. They describe the model, not causes."""

    usual: float
    """The annualised volatility that would be forecast with every feature at its mean."""
    table: pl.DataFrame
    """Each `driver` and its `effect` on volatility, strongest first, down to half a percent."""


def drivers(model: Model, history: History, forecast: pl.DataFrame) -> Drivers | None:
    """Explain `forecast`, the row for the day after `history`, if it is the default's for a day."""
    row = forecast.row(0, named=True)
    if not isinstance(model, Default) or row["horizon"] != 1:
        return None
    read = history if row["text_used"] else history.reading([])
    parts = shap_values(model, read, start=row["day"])
    topics = pl.Series([_topic(name).format(day=row["day"]) for name in parts["feature"]])
    logs = parts.group_by(driver=topics, maintain_order=True).agg(effect=pl.col("shap").sum() / 2)
    size = pl.col("effect").abs()
    table = logs.filter(size >= LEAST_EFFECT).sort(size, descending=True)
    usual = row["volatility"] / np.exp(logs["effect"].to_numpy().sum())
    return Drivers(float(usual), table.with_columns(pl.col("effect").exp() - 1))


def _topic(feature: str) -> str:
    return next((topic for topic, starts in TOPICS.items() if feature.startswith(starts)), feature)
