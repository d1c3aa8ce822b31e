"""Mention curves, and what was known of them at an earlier age.

A curves frame has a row an article: `id, published_at, title, publisher, timed_from_mention` and
the cumulative counts `h1` to `h24`, null where not observed. Curves from the store also list their
`mentions`: the age in hours at which each was `posted` and `known`, and whether it came from a
`new_sharer`. A snapshot is the same frame cut at an `age`, with the `count` of mentions so far,
their distinct `sharers` and the `recent` ones of the last quarter hour.
"""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import Self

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
_RUNNING_SUM = np.tri(HORIZON)  # Several times faster than cumsum down the rows.
DESCRIPTION = ("id", "published_at", "title", "publisher", "timed_from_mention")
NOW = ("age", "count", "sharers", "recent")
TOTALS = r"(?i)^\s*(grand )?(totals?|sum|mean|average):?\s*$"  # A spreadsheet's last row.


@dataclass(frozen=True)
class Cut:
    """The numbers of a snapshot, NaN where not observed."""

    age: Floats
    """One for each curve, or one for all."""
    count: Floats
    sharers: Floats
    recent: Floats
    hours: Floats
    """The cumulative counts: a column for each curve, a row for each hour that any has reached."""

    @classmethod
    def of(cls, known: pl.DataFrame) -> Self:
        age, count, sharers, recent = (known[name].to_numpy() for name in NOW)
        return cls(age, count, sharers, recent, hourly(known).T[: _reached(age)])


def hourly(curves: pl.DataFrame) -> Floats:
    """The cumulative counts as a matrix, NaN where not observed."""
    return np.array([curves[name].to_numpy() for name in HOUR_COLUMNS], dtype=np.float64).T


def from_zero(counts: Floats) -> Floats:
    """`counts` with the zero of publication in front, so that column `h` is hour `h`."""
    return np.pad(counts, ((0, 0), (1, 0)))


def snapshot(
    curves: pl.DataFrame, age: ArrayLike, *, rng: np.random.Generator | None = None
) -> pl.DataFrame:
    """What was known of each curve at `age` hours. `count` is null if that was not observed.

    `rng` is for training only: see `cutter`.
    """
    cut = cutter(curves, rng)(np.full(curves.height, age, dtype=np.float64))
    named = {name: getattr(cut, name) for name in NOW}
    named |= dict(zip(HOUR_COLUMNS, cut.hours, strict=False))
    columns = [pl.Series(name, values, nan_to_null=True) for name, values in named.items()]
    columns += map(columns[0].clear(curves.height).alias, HOUR_COLUMNS[len(cut.hours) :])
    return pl.DataFrame([*map(curves.get_column, DESCRIPTION), *columns])


def cutter(curves: pl.DataFrame, rng: np.random.Generator | None = None) -> Callable[[Floats], Cut]:
    """Read `curves` once, to cut them at many ages.

    Hourly curves cannot tell the count between two hours. For training only, `rng` scatters each
    hour's mentions over it, some evenly and some in an early burst. That reads the hour's end,
    which no forecast may do.
    """
    if "mentions" in curves.columns:
        return _from_mentions(curves["mentions"])
    return partial(_from_hours, from_zero(hourly(curves)), rng)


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


def _from_mentions(lists: pl.Series) -> Callable[[Floats], Cut]:
    size, mentions = len(lists), lists.explode().drop_nulls().struct.unnest()
    rows = np.repeat(np.arange(size), lists.list.len().to_numpy())
    posted, new_sharer = mentions["posted"].to_numpy(), mentions["new_sharer"].to_numpy()
    arrived = np.maximum(posted, mentions["known"].to_numpy())
    cells = (np.ceil(posted).clip(1, HORIZON).astype(np.intp) - 1) * size + rows

    def cut(age: Floats) -> Cut:
        ages = np.broadcast_to(age, size)[rows]
        known = arrived <= ages
        kinds = known, known & new_sharer, known & (posted > ages - RECENT_HOURS)
        count, sharers, recent = (np.bincount(rows, kind, size).astype(float) for kind in kinds)
        steps = np.bincount(cells, known, HORIZON * size).reshape(HORIZON, size)
        hours = _RUNNING_SUM[: _reached(age)] @ steps
        return Cut(age, count, sharers, recent, _until(age, hours))

    return cut


def _from_hours(counts: Floats, rng: np.random.Generator | None, age: Floats) -> Cut:
    ages, rows = age.clip(max=HORIZON), np.arange(len(counts))
    count, following = (counts[rows, edge(ages).astype(np.intp)] for edge in (np.floor, np.ceil))
    if rng is None:
        count = np.where(ages % 1 == 0, count, np.nan)
    else:
        share = (ages % 1) ** rng.uniform(0.1, 1, len(rows))
        arrived = rng.binomial(np.nan_to_num(following - count).astype(np.int64), share)
        count = np.where(np.isnan(following), np.nan, count + arrived)
    unknown = np.full(len(rows), np.nan)
    return Cut(age, count, unknown, unknown, _until(age, counts.T[1 : _reached(age) + 1]))


def _reached(age: Floats) -> int:
    return min(int(age.max(initial=1)), HORIZON)


def _until(age: Floats, hours: Floats) -> Floats:
    return np.asarray(hours + np.where(age >= HOURS[: len(hours), None], 0, np.nan))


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
