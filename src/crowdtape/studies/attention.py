"""Which coins are talked about more than is usual for the hour?"""

from dataclasses import dataclass
from datetime import datetime, timedelta

import polars as pl

from crowdtape.errors import NotEnoughDataError
from crowdtape.records import DAY, POSTS, TIME
from crowdtape.signals.texts import LEAST_COVERAGE, joined_spans
from crowdtape.studies.tape import Tape

HOUR = timedelta(hours=1)
DAYS_COMPARED, LEAST_DAYS = 14, 3
LEAST_POSTS, LEAST_SURPRISE = 5, 3.0


@dataclass(frozen=True)
class Attention:
    """The hour up to `as_of`, against the same hour of earlier days."""

    table: pl.DataFrame
    """`coin, posts, usual, ratio, surprise, unusual`, the most surprising first.

    `surprise` is the excess over `usual` in standard deviations, counting noise included.
    """
    as_of: datetime
    networks: list[str]
    """Those counted: heard in this hour, and in the same hour of enough earlier days."""


def attention(tape: Tape) -> Attention:
    """Compare each network only with its own past, so that a new or dead one is no spike."""
    end = tape.now
    start = end - DAYS_COMPARED * DAY - HOUR
    heard = _hours_heard(tape.coverage(POSTS, start=start, end=end), end)
    if heard.is_empty():
        raise NotEnoughDataError(
            f"Attention is compared with the same hour on at least {LEAST_DAYS} earlier days, "
            "and no network has been heard in this hour and on that many."
        )
    counts = _counts(tape.tagged(POSTS, start=start, end=end), end)
    hours = heard.join(counts.select(pl.col("coin").unique()), how="cross")
    hours = hours.join(counts, on=["source", "days_ago", "coin"], how="left").fill_null(0)
    posts, now = pl.col("posts"), pl.col("days_ago") == 0
    table = (
        hours.group_by("coin", "source")
        .agg(posts.filter(now).sum(), usual=posts.filter(~now).mean(), var=posts.filter(~now).var())
        .group_by("coin")
        .agg(pl.col("posts", "usual", "var").sum())
        .filter(posts > 0)
    )
    surprise = (posts - pl.col("usual")) / (pl.max_horizontal("var", "usual") + 1).sqrt()
    table = table.select(
        *("coin", "posts", "usual"),
        ratio=pl.when(pl.col("usual") > 0).then(posts / pl.col("usual")),
        surprise=surprise,
        unusual=(surprise >= LEAST_SURPRISE) & (posts >= LEAST_POSTS),
    )
    ranked = table.sort(-pl.col("surprise"), "coin")
    return Attention(ranked, end, heard["source"].unique().sort().to_list())


def _hours_heard(coverage: pl.DataFrame, end: datetime) -> pl.DataFrame:
    """`source` and `days_ago` of each hour that was listened to, for the sources that count."""
    close = pl.lit(end, TIME) - pl.duration(days="days_ago")
    shared = pl.min_horizontal("end", close) - pl.max_horizontal("start", close - HOUR)
    return (
        joined_spans(coverage, by=["source"])
        .join(pl.DataFrame({"days_ago": range(DAYS_COMPARED + 1)}), how="cross")
        .group_by("source", "days_ago")
        .agg(heard=shared.filter(shared > timedelta(0)).sum())
        .filter(pl.col("heard") >= HOUR * LEAST_COVERAGE)
        .filter(((pl.col("days_ago").min() == 0) & (pl.len() > LEAST_DAYS)).over("source"))
        .drop("heard")
    )


def _counts(posts: pl.LazyFrame, end: datetime) -> pl.DataFrame:
    age = pl.lit(end, TIME) - pl.col("published_at")
    return (
        posts.filter(age.dt.total_hours() % 24 == 0)
        .select(
            source=pl.col("network").fill_null("files"), days_ago=age.dt.total_days(), coin="coins"
        )
        .explode("coin")
        .drop_nulls("coin")
        .group_by("source", "days_ago", "coin")
        .agg(posts=pl.len().cast(pl.Int64))
        .collect(engine="streaming")
    )
