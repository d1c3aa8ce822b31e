"""The shape that every popularity model has, and the forecast it returns."""

from dataclasses import dataclass
from typing import Protocol, Self

import numpy as np
import polars as pl

from crowdtape.popularity.curves import HOURS, Floats, hourly

LEVELS = {"lo95": 0.025, "lo80": 0.1, "predicted": 0.5, "hi80": 0.9, "hi95": 0.975}
QUANTILES = np.array(list(LEVELS.values()))
MIDDLE = 2
EDGES = ("lo80", "hi80", "lo95", "hi95")


@dataclass(frozen=True)
class Forecast:
    """Cumulative mentions by article, level (as in `LEVELS`) and hour since publication.

    Hours already past hold what was observed.
    """

    paths: Floats

    @classmethod
    def continuing(cls, known: pl.DataFrame, paths: Floats) -> Self:
        """Join `paths` to a snapshot: none falls, starts below the count, or crosses another."""
        past = (known["age"].to_numpy()[:, None] >= HOURS)[:, None]
        count = known["count"].to_numpy()[:, None, None]
        paths = np.where(past, count, np.fmax(paths, count))
        paths = np.maximum.accumulate(paths, axis=2)
        for step in range(1, MIDDLE + 1):
            low, high = MIDDLE - step, MIDDLE + step
            paths[:, low] = np.minimum(paths[:, low], paths[:, low + 1])
            paths[:, high] = np.maximum(paths[:, high], paths[:, high - 1])
        return cls(np.where(past, hourly(known)[:, None], paths))

    @property
    def final(self) -> pl.DataFrame:
        """The forecast at 24 hours: `predicted, lo80, hi80, lo95, hi95`."""
        final = dict(zip(LEVELS, self.paths[:, :, -1].T, strict=True))
        return pl.DataFrame({name: final[name] for name in ("predicted", *EDGES)})

    def table(self, known: pl.DataFrame) -> pl.DataFrame:
        """A row for each article at publication, at each hour and at its present age."""
        steps = self.paths.swapaxes(0, 1).reshape(len(LEVELS), -1)
        hours = known.select("id", "age", hour=pl.lit(HOURS.tolist(), pl.List(pl.Float64)))
        hours = hours.explode("hour").hstack(pl.DataFrame(dict(zip(LEVELS, steps, strict=True))))
        now = known.select("id", "age", hour="age", **dict.fromkeys(LEVELS, "count"))
        start = now.with_columns(pl.lit(0.0).alias(name) for name in ("hour", *LEVELS))
        return (
            pl.concat([now, start, hours])
            .unique(["id", "hour"], keep="first")
            .sort("id", "hour")
            .select(
                "id",
                "hour",
                observed=pl.col("hour") <= pl.col("age"),
                mentions="predicted",
                **{name: name for name in EDGES},
            )
        )


class Model(Protocol):
    """Baselines, the paper's models, ours and a user's own all have this shape."""

    def fit(self, curves: pl.DataFrame) -> Self:
        """Learn from curves whose 24 hours are finished, oldest first."""

    def predict(self, known: pl.DataFrame) -> Forecast:
        """Forecast each row of a snapshot from that row alone."""
