"""Does a feature function read the future? Cut the future off, and see if the past changes."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import polars as pl

from crowdtape.errors import InputError, NotEnoughDataError

LEAST_ROWS = 50
TOLERANCE = 1e-9


@dataclass(frozen=True)
class LookAhead:
    """What cutting off the future showed."""

    features: tuple[str, ...]
    cuts: int
    leaks: pl.DataFrame
    """A row for each feature that changed: at how many `cuts`, the most `rows` in one, and an
    example, its value `at` a time, `with_future` and with the data `cut_after` another."""

    @property
    def sentence(self) -> str:
        count = f"{self.leaks.height} of {len(self.features)} features changed"
        if self.leaks.is_empty():
            return (
                f"No look-ahead was found: {count} when the future was cut at {self.cuts} points."
            )
        return f"The function looks ahead: {count} when the future was cut off."


def check_lookahead(
    function: Callable[[Any], Any], table: pl.DataFrame, *, cuts: int = 50, polars: bool = False
) -> LookAhead:
    """Compare `function` on all of `table` with `function` on its first rows alone.

    Args:
        function: Takes a pandas DataFrame, indexed by time, and gives a frame, series, dict or
            array. Results are matched by a `date` column, else a time index, else by position.
        table: Ascending in `date`.
        cuts: How many evenly spread cuts to make. More are made where a leak can hide from those:
            in the first rows, inside gaps, and where a feature changes.
        polars: Pass a Polars DataFrame instead.
    """
    if table.height < LEAST_ROWS:
        raise NotEnoughDataError(f"The check needs {LEAST_ROWS} rows, and has {table.height}.")
    whole = _run(function, table, polars)
    if _differences(whole, _run(function, table, polars)).to_numpy().any():
        raise InputError("The function gives new results each time it runs. Seed its randomness.")
    dates, made, leaks = table["date"], 0, []
    for row in _cut_rows(table, whole, cuts):
        try:
            part = _run(function, table.head(row + 1), polars)
        except InputError:
            if row >= table.height // 2:
                raise
            continue  # Indicators may refuse a history shorter than their window.
        made += 1
        leaks += _leaks(whole.loc[: dates[row]], part, dates[row])
    return LookAhead(tuple(whole.columns), made, _by_feature(leaks))


def _run(function: Callable[[Any], Any], table: pl.DataFrame, polars: bool) -> pd.DataFrame:
    times = pd.DatetimeIndex(table["date"].to_pandas()).rename(None)
    try:
        result = function(table.clone() if polars else table.to_pandas().set_axis(times))
        result = result.collect() if isinstance(result, pl.LazyFrame) else result
        frame = pd.DataFrame(result.to_pandas() if hasattr(result, "to_pandas") else result)
    except Exception as error:
        raise InputError(f"The function failed on {table.height} rows: {error!r}.") from error
    if frame.columns.drop("date", errors="ignore").empty or not frame.columns.is_unique:
        raise InputError("The function must return its features, each with a name of its own.")
    frame = frame.set_axis(_times(frame, times)).drop(columns="date", errors="ignore")
    return frame.set_axis([str(name) for name in frame.columns], axis=1).sort_index()


def _times(frame: pd.DataFrame, given: pd.DatetimeIndex) -> pd.DatetimeIndex:
    stamps = frame.get("date", frame.index)
    if pd.api.types.is_datetime64_any_dtype(stamps) and stamps.is_unique:
        return pd.DatetimeIndex(pd.to_datetime(stamps, utc=True))
    if len(frame) == len(given):
        return given
    raise InputError(
        f"The function gave {len(frame)} rows for {len(given)}, and no time for each. "
        "Keep the index or the date column."
    )


def _cut_rows(table: pl.DataFrame, whole: pd.DataFrame, cuts: int) -> list[int]:
    last = table.height - 2
    spread = [*np.linspace(last, 0, cuts, dtype=int), *np.geomspace(1, last, 10, dtype=int)]
    gaps = [np.flatnonzero(column.is_null().cast(pl.Int8).diff() == 1) for column in table]
    features = whole.reindex(table["date"].to_pandas())
    changes = [np.flatnonzero(moved) for moved in _differences(features, features.shift()).T.values]
    rng = np.random.default_rng(0)
    picked = [row for rows in gaps + changes for row in rng.permutation(rows[rows > 0])[:3]]
    return sorted({int(row) for row in spread + picked if row <= last})


def _differences(one: pd.DataFrame, other: pd.DataFrame) -> pd.DataFrame:
    """Where `other` disagrees with `one`. A row or column that it lacks is missing."""
    other = other.reindex(index=one.index, columns=one.columns)
    return pd.DataFrame({name: _differs(one[name], other[name]) for name in one}, index=one.index)


def _differs(one: pd.Series, other: pd.Series) -> np.ndarray:
    if all(pd.api.types.is_any_real_numeric_dtype(values) for values in (one, other)):
        ours, theirs = (values.to_numpy(float, na_value=np.nan) for values in (one, other))
        noise = 1e-3 * TOLERANCE * np.median(np.abs(ours[np.isfinite(ours)]).tolist() or 0)
        return np.asarray(~np.isclose(ours, theirs, TOLERANCE, noise, equal_nan=True))
    ours, theirs = (values.astype(object).where(values.notna(), None) for values in (one, other))
    return np.asarray(ours.to_numpy() != theirs.to_numpy())


def _leaks(whole: pd.DataFrame, part: pd.DataFrame, cut: Any) -> list[dict[str, Any]]:
    rows = whole.index.union(part.loc[:cut].index)
    whole, part = whole.reindex(rows), part.reindex(index=rows, columns=whole.columns)
    changed = _differences(whole, part)
    return [
        {
            "feature": name,
            "rows": int(changed[name].sum()),
            "at": (at := changed[name].idxmax()).to_pydatetime(),
            "with_future": str(whole.at[at, name]),
            "without": str(part.at[at, name]),
            "cut_after": cut,
        }
        for name in changed.columns[changed.any()]
    ]


def _by_feature(leaks: list[dict[str, Any]]) -> pl.DataFrame:
    if not leaks:
        return pl.DataFrame()
    example = pl.exclude("rows").last()
    by_feature = pl.DataFrame(leaks).group_by("feature", maintain_order=True)
    return by_feature.agg(pl.len().alias("cuts"), pl.col("rows").max(), example)
