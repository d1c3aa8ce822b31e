"""Thins out the old rows of the health table, which say the same every few seconds.

`studies.status` gives the same state and error for any moment afterwards. Only the rate and the
time of the last delivery become coarser.
"""

from datetime import timedelta

import polars as pl

from crowdtape.records import DAY, HEALTH, TIME
from crowdtape.store.store import Store
from crowdtape.studies.status import SLACK, STEADY, is_dead

KEPT_WHOLE = 7 * DAY
EVERY = timedelta(minutes=10)
THINNED = "thinned"


def thin_health(store: Store) -> int:
    """Thin the days that have grown old since the last call, and count the rows that went."""
    before = pl.lit(store.clock() - KEPT_WHOLE, TIME).dt.truncate(DAY)
    old = (pl.col("known_at") < before) & pl.col("origin").is_null()

    def thin(rows: pl.LazyFrame) -> pl.LazyFrame:
        names = rows.filter(old).select("source").unique().collect(engine="streaming")["source"]
        thinned = [_thinned(rows.filter(old, source=name)).collect().lazy() for name in names]
        return pl.concat([*thinned, rows.remove(old)])

    return store.rewrite(HEALTH, old, thin)


def _thinned(beats: pl.LazyFrame) -> pl.LazyFrame:
    """Of one source's beats, those on both sides of each change, and one in `EVERY` between."""
    at, following = pl.col("known_at"), pl.col("known_at").shift(-1)
    said = [*map(pl.col, ("state", "error", "remedy", "started_at")), is_dead(at)]
    changes = pl.any_horizontal(
        *(each.ne_missing(each.shift(-1)) for each in said),
        is_dead(following) != is_dead(at),
        following - at > SLACK,
    )
    kept = changes | changes.shift(fill_value=True) | at.dt.truncate(EVERY).is_first_distinct()
    return (
        beats.sort("known_at", maintain_order=True)
        .with_columns(
            rows=pl.col("rows").cum_sum(),
            origin=pl.when(changes).then(pl.lit(THINNED)).otherwise(pl.lit(STEADY)),
        )
        .filter(kept)
        .with_columns(rows=pl.col("rows") - pl.col("rows").shift(fill_value=0))
    )
