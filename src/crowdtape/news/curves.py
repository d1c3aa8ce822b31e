"""Articles and their mentions -> when in its first 24 hours each article was mentioned."""

from datetime import timedelta

import polars as pl

HORIZON = 24
LIFE = timedelta(hours=HORIZON)
HOUR_COLUMNS = [f"h{hour}" for hour in range(1, HORIZON + 1)]
SHARER = pl.coalesce("author", "post_id").alias("sharer")
"""A post with no author stands for an account of its own."""


def age_at(moment: pl.Expr) -> pl.Expr:
    """Hours from an article's publication to `moment`."""
    return (moment - pl.col("published_at")).dt.total_microseconds() / 3_600_000_000


def mention_curves(
    articles: pl.DataFrame, mentions: pl.DataFrame, coverage: pl.DataFrame
) -> pl.DataFrame:
    """`articles`, oldest first, with two more columns.

    `mentions` lists those of the first 24 hours: the article's age when each was `posted` and
    `known`, and whether it came from a `new_sharer`. `covered_until` is when the collection of
    posts first broke off after publication, and null if it was not running then.
    `coverage` has the `start` and `end` of each unbroken span of collection.
    """
    mention = pl.struct(
        posted=age_at(pl.col("posted_at")),
        known=age_at(pl.col("known_at")),
        new_sharer=pl.struct("id", "sharer").is_first_distinct(),
    )
    lists = (
        mentions.select(SHARER, "known_at", id="article_id", posted_at="published_at")
        .join(articles.select("id", "published_at"), on="id")
        .filter(pl.col("posted_at") <= pl.col("published_at") + LIFE)
        .sort("known_at", "posted_at", "sharer")
        .select("id", mentions=mention)
        .group_by("id")
        .agg("mentions")
    )
    return (
        articles.join(lists, on="id", how="left")
        .sort("published_at", "id")
        .join_asof(coverage.sort("start"), left_on="published_at", right_on="start")
        .with_columns(
            pl.col("mentions").fill_null([]),
            covered_until=pl.when(pl.col("end") > pl.col("published_at")).then("end"),
        )
        .drop("start", "end")
    )
