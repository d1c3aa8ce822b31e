"""Mention curves, and what was known of them at an earlier age.

A curves frame has a row an article: `id, published_at, title, publisher, timed_from_mention` and
the cumulative counts `h1` to `h24`, null where not observed. Curves from the store also list their
`mentions`: the age in hours at which each was `posted` and `known`, and whether it came from a
`new_sharer`. A snapshot is the same frame cut at an `age`, with the `count` of mentions so far,
their distinct `sharers` and the `recent` ones of the last quarter hour.
"""

from datetime import datetime

import numpy as np
import polars as pl
from numpy.typing import ArrayLike, NDArray

from crowdtape.errors import InputError
from crowdtape.importers.layouts import plain
from crowdtape.importers.values import NumberReader, moments, numbers
from crowdtape.news.curves import HORIZON, HOUR_COLUMNS, LIFE, age_at

Floats = NDArray[np.float64]

HOURS = np.arange(1, HORIZON + 1)
RECENT_HOURS = 0.25
DESCRIPTION = ("id", "published_at", "title", "publisher", "timed_from_mention")
TOTALS = r"(?i)^\s*(grand )?(totals?|sum|mean|average):?\s*$"  # A spreadsheet's last row.


def hourly(curves: pl.DataFrame) -> Floats:
    """The cumulative counts as a matrix, NaN where not observed."""
    return curves.select(HOUR_COLUMNS).cast(pl.Float64).to_numpy(order="c")


def from_zero(counts: Floats) -> Floats:
    """`counts` with the zero of publication in front, so that column `h` is hour `h`."""
    return np.pad(counts, ((0, 0), (1, 0)))


def snapshot(
    curves: pl.DataFrame, age: ArrayLike, *, rng: np.random.Generator | None = None
) -> pl.DataFrame:
    """What was known of each curve at `age` hours. `count` is null if that was not observed.

    Hourly curves cannot tell the count between two hours. For training only, `rng` scatters each
    hour's mentions over it, some evenly and some in an early burst. That reads the hour's end,
    which no forecast may do.
    """
    ages = np.broadcast_to(np.asarray(age, dtype=np.float64), curves.height)
    listed = "mentions" in curves.columns
    counts, now = _from_mentions(curves, ages) if listed else _from_hours(curves, ages, rng)
    counts = np.where(ages[:, None] >= HOURS, counts, np.nan)
    columns = {"age": ages, **now, **dict(zip(HOUR_COLUMNS, counts.T, strict=True))}
    return curves.select(DESCRIPTION).hstack(pl.DataFrame(columns, nan_to_null=True))


def snapshot_at(curves: pl.DataFrame, moment: datetime) -> pl.DataFrame:
    """What was known at `moment` of curves from the store."""
    return snapshot(curves, curves.select(age_at(pl.lit(moment))).to_series().to_numpy())


def finished(curves: pl.DataFrame, moment: datetime) -> pl.DataFrame:
    """The curves from the store that had run 24 unbroken hours by `moment`, as known then."""
    ends_at = pl.col("published_at") + LIFE
    done = curves.filter(
        ends_at <= moment, ends_at <= pl.col("covered_until"), pl.col("known_at") <= moment
    )
    return done.with_columns(snapshot_at(done, moment).select(HOUR_COLUMNS))


def _from_mentions(curves: pl.DataFrame, ages: Floats) -> tuple[Floats, dict[str, Floats]]:
    size = curves.height
    rows = np.repeat(np.arange(size), curves["mentions"].list.len().to_numpy())
    mentions = curves["mentions"].explode().drop_nulls().struct.unnest()
    posted = mentions["posted"].to_numpy()
    known = np.maximum(posted, mentions["known"].to_numpy()) <= ages[rows]
    hour = np.ceil(posted).clip(1, HORIZON).astype(np.intp) - 1
    counts = np.bincount(rows * HORIZON + hour, known, size * HORIZON).reshape(size, HORIZON)
    kinds = {
        "count": known,
        "sharers": known & mentions["new_sharer"].to_numpy(),
        "recent": known & (posted > ages[rows] - RECENT_HOURS),
    }
    now = {name: np.bincount(rows, kind, size).astype(np.float64) for name, kind in kinds.items()}
    return counts.cumsum(axis=1, dtype=np.float64), now


def _from_hours(
    curves: pl.DataFrame, ages: Floats, rng: np.random.Generator | None
) -> tuple[Floats, dict[str, Floats]]:
    counts, rows = from_zero(hourly(curves)), np.arange(curves.height)
    ages = ages.clip(max=HORIZON)
    count, following = (counts[rows, edge(ages).astype(np.intp)] for edge in (np.floor, np.ceil))
    if rng is None:
        count = np.where(ages % 1 == 0, count, np.nan)
    else:
        share = (ages % 1) ** rng.uniform(0.1, 1, len(ages))
        arrived = rng.binomial(np.nan_to_num(following - count).astype(np.int64), share)
        count = np.where(np.isnan(following), np.nan, count + arrived)
    unknown = np.full(curves.height, np.nan)
    return counts[:, 1:], {"count": count, "sharers": unknown, "recent": unknown}


def parse_curves(table: pl.DataFrame) -> pl.DataFrame:
    """Check the text columns of a curves file, and give its curves in time order.

    Unless every row has a time, the file's own order is taken to be that of time.
    """
    table = _by_usual_names(table)
    if missing := [name for name in ("id", *HOUR_COLUMNS) if name not in table.columns]:
        raise InputError(
            f"The column {missing[0]!r} is missing. Curves need id and the counts h1 to h24, "
            "and may have published_at, title and publisher."
        )
    text = {
        name: table.get_column(name, default=pl.Series(name, [None] * table.height, pl.String))
        for name in DESCRIPTION
    }
    curves = pl.DataFrame(text).with_columns(
        *numbers(table.select(HOUR_COLUMNS), NumberReader(counting=True)),
        published_at=moments(text["published_at"]),
        timed_from_mention=pl.col("timed_from_mention").str.to_lowercase().eq_missing("true"),
    )
    blank = pl.all_horizontal(pl.col("id", *HOUR_COLUMNS).is_null())
    curves = curves.remove(blank | pl.col("id").str.contains(TOTALS))
    _check_counts(curves)
    if curves["published_at"].has_nulls():
        return curves
    return curves.sort("published_at", maintain_order=True)


def _by_usual_names(table: pl.DataFrame) -> pl.DataFrame:
    """The columns of a curves file, whatever the case and spacing of their names."""
    found = {plain(column.name): column for column in reversed(table.get_columns())}
    wanted = (name for name in (*DESCRIPTION, *HOUR_COLUMNS) if plain(name) in found)
    return pl.DataFrame({name: found[plain(name)] for name in wanted})


def _check_counts(curves: pl.DataFrame) -> None:
    counts = from_zero(hourly(curves))
    faults = (counts < np.fmax.accumulate(counts, axis=1)) | np.isinf(counts)
    if faults.any():
        row, hour = np.argwhere(faults)[0]
        raise InputError(
            f"Curve {curves['id'][int(row)]!r} has {counts[row, hour]:g} in h{hour}. Counts are "
            "cumulative, so they never fall: leave an hour that was not observed empty."
        )
