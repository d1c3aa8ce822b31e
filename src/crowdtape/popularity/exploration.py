"""How long attention lasts, and who and what gets it."""

import calendar
from dataclasses import dataclass

import numpy as np
import polars as pl

from crowdtape.errors import NotEnoughDataError
from crowdtape.popularity.curves import HOURS, hourly


@dataclass(frozen=True)
class Exploration:
    """Tables about finished curves. Mentions are those of an article's first 24 hours."""

    attention: pl.DataFrame
    """By `hour`: the `share` of all mentions that had come, and that of the `median` article."""
    weekdays: pl.DataFrame
    publishers: pl.DataFrame
    coins: pl.DataFrame

    def hours_until(self, share: float) -> int:
        """The first hour by which that share of the mentions had come."""
        return int(self.attention.filter(pl.col("share") >= share)["hour"][0])


def explore(curves: pl.DataFrame, *, limit: int = 10) -> Exploration:
    """Describe finished curves that also have `coins`."""
    weekdays = _totals(curves, pl.col("published_at").dt.weekday().alias("weekday")).sort("weekday")
    names = dict(enumerate(calendar.day_name, start=1))
    return Exploration(
        attention=_attention(curves),
        weekdays=weekdays.with_columns(pl.col("weekday").replace_strict(names)),
        publishers=_totals(curves, pl.col("publisher")).head(limit),
        coins=_totals(curves.explode("coins"), pl.col("coins").alias("coin")).head(limit),
    )


def _attention(curves: pl.DataFrame) -> pl.DataFrame:
    counts = hourly(curves)
    counts = counts[np.isfinite(counts).all(axis=1) & (counts[:, -1] > 0)]
    if not len(counts):
        raise NotEnoughDataError(
            "No mentioned article was observed through its first 24 hours. "
            "Import or collect posts that run without a break for over a day."
        )
    share, median = counts.sum(axis=0) / counts[:, -1].sum(), np.median(counts / counts[:, -1:], 0)
    return pl.DataFrame({"hour": HOURS, "share": share, "median": median})


def _totals(curves: pl.DataFrame, key: pl.Expr) -> pl.DataFrame:
    final, name = pl.col("h24"), key.meta.output_name()
    totals = curves.group_by(key).agg(
        articles=pl.len(),
        mentions=final.sum().cast(pl.Int64),
        mean=final.mean(),
        median=final.median(),
    )
    return totals.drop_nulls(name).sort(-pl.col("mentions"), name)
