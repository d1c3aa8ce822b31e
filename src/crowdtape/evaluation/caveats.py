"""Reasons to doubt a backtest of text, whatever its figures say."""

from collections.abc import Iterator
from datetime import date

import polars as pl

WELL_COVERED = 0.9
DRIFT_DAYS = 90
DRIFT_RATIO = 3


def covered_days(volume: pl.DataFrame, days: pl.Series) -> int:
    """How many of `days` any source in `volume` covers."""
    covered = volume.filter(pl.any_horizontal(False, pl.exclude("period_start").is_not_null()))
    return int(days.is_in(covered["period_start"].cast(pl.Date).implode()).sum())


def coverage_caveats(volume: pl.DataFrame, days: pl.Series) -> Iterator[str]:
    """Say where a source misses many test `days`, or its volume is not alike throughout."""
    for column in volume.drop("period_start").columns:
        if not volume[column].count():
            continue
        source = column.removesuffix("_volume")
        covered = covered_days(volume.select("period_start", column), days)
        if not covered:
            yield f"{source} covers none of the test days"
        elif covered < WELL_COVERED * len(days):
            yield f"{source} coverage drifted, reaching {covered} of the {len(days)} test days"
        if drift := _drift(volume[column].drop_nulls()):
            least, most = drift
            yield f"{source} coverage drifted between {least:,.0f} and {most:,.0f} texts a day"


def _drift(counts: pl.Series) -> tuple[float, float] | None:
    """The least and greatest 90-day median count, if they are far apart."""
    usual = counts.rolling_median(DRIFT_DAYS).drop_nulls().to_numpy()
    if len(usual) and usual.max() >= DRIFT_RATIO * max(usual.min(), 1):
        return usual.min(), usual.max()
    return None


def scorer_caveats(trained_until: date | None, days: pl.Series) -> Iterator[str]:
    """Say whether the scorer may have learned from the days on which it is tested."""
    if trained_until == date.max:
        yield "the scorer may have been trained on text from after the test days began"
    elif trained_until is not None and trained_until >= days[0]:
        yield f"the scorer was trained on text up to {trained_until}, after the test days began"
