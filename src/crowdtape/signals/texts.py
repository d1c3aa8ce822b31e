"""Scored posts or articles -> volume and sentiment, a row for each covered period."""

from collections.abc import Sequence
from datetime import timedelta

import polars as pl

from crowdtape.records import DAY
from crowdtape.signals.periods import period_known

LEAST_COVERAGE = 0.9
"""The share of a period for which one source must have been listened to."""
TEXT_PREFIXES = ("news_", "social_", "series_", "frames_")
"""How the names of a daily table's text columns begin."""
MEASURES = (
    "volume",
    "sentiment",
    "sentiment_std",
    "positive_share",
    "negative_share",
    "positive_mean",
    "negative_mean",
)


def text_signals(
    texts: pl.LazyFrame,
    coverage: pl.DataFrame,
    *,
    span: timedelta,
    neutral_band: float,
    late: bool = False,
) -> pl.DataFrame:
    """Give `period_start`, `known_at` and `MEASURES` for each period that was listened to.

    Args:
        texts: `published_at`, `known_at` and `sentiment`.
        coverage: `source`, `start`, `end` and `known_at` of the spans listened to.
        span: The length of a period.
        neutral_band: Scores at least this far from zero are positive or negative.
        late: Whether a period takes in texts that became known after it ended, and is then itself
            known that much later. Without them a row holds what was known at its end, for good,
            which is what a backtest needs. A text that has only a date then counts in the period
            in which it became known.
    """
    table = summarise(texts, coverage, _measures(neutral_band), span=span, late=late)
    return table.with_columns(pl.col("volume").fill_null(0))


def summarise(
    texts: pl.LazyFrame,
    coverage: pl.DataFrame,
    measures: Sequence[pl.Expr],
    *,
    span: timedelta,
    late: bool,
) -> pl.DataFrame:
    """`text_signals` with any `measures` of a period's texts."""
    published, known = pl.col("published_at"), pl.col("known_at")
    moved = pl.lit(not late) & (known - published == DAY)
    period = pl.when(moved).then(period_known(span)).otherwise(published.dt.truncate(span))
    texts = texts.with_columns(period_start=period, moved=moved)
    if not late:
        texts = texts.filter(known <= pl.col("period_start") + span)
    counted = (
        texts.group_by("period_start")
        .agg(*measures, pl.col("moved").any(), last_known=known.max())
        .collect(engine="streaming")
    )
    covered = _covered(coverage, span=span, late=late)
    return (
        counted.join(covered, on="period_start", how="full", coalesce=True)
        .filter(pl.col("moved") | pl.col("covered_at").is_not_null())
        .with_columns(
            # Sums run in no fixed order, which shows in the last bits.
            pl.col(pl.Float64).round(10),
            known_at=pl.max_horizontal(pl.col("period_start") + span, "last_known", "covered_at"),
        )
        .select("period_start", "known_at", *counted.columns[1:-2])
        .sort("period_start")
    )


def joined_spans(spans: pl.DataFrame, *, by: list[str]) -> pl.DataFrame:
    """Merge the spans from `start` to `end` that touch or overlap, within each group."""
    reach = pl.col("end").cum_max().shift()
    run = (pl.col("start") > reach).fill_null(False).cum_sum()
    return (
        spans.sort("start")
        .with_columns(run=run.over(by) if by else run)
        .group_by(*by, "run", maintain_order=True)
        .agg(pl.col("start").min(), pl.col("end").max(), pl.col("known_at").min())
        .drop("run")
    )


def _measures(band: float) -> list[pl.Expr]:
    score = pl.col("sentiment")
    positive, negative = score >= band, score <= -band
    return [
        pl.len().cast(pl.Int64).alias("volume"),
        score.mean(),
        score.std().alias("sentiment_std"),
        positive.mean().alias("positive_share"),
        negative.mean().alias("negative_share"),
        pl.when(positive).then(score).mean().alias("positive_mean"),
        pl.when(negative).then(score).mean().alias("negative_mean"),
    ]


def _covered(coverage: pl.DataFrame, *, span: timedelta, late: bool) -> pl.DataFrame:
    """The periods that some source covers, and when that was known."""
    start, end, period = pl.col("start"), pl.col("end"), pl.col("period_start")
    starts = pl.datetime_ranges(start.dt.truncate(span), end, span, closed="left")
    parts = (
        coverage.filter(end > start)
        .with_columns(period_start=starts)
        .explode("period_start")
        .with_columns(
            start=pl.max_horizontal(start, period), end=pl.min_horizontal(end, period + span)
        )
    )
    if not late:
        parts = parts.filter(pl.col("known_at") <= period + span)
    return (
        joined_spans(parts, by=["source", "period_start"])
        .group_by("source", "period_start")
        .agg(heard=(end - start).sum(), covered_at=pl.col("known_at").max())
        .filter(pl.col("heard") >= span * LEAST_COVERAGE)
        .group_by("period_start")
        .agg(pl.col("covered_at").min())
    )
