"""Which posts speak for which day."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta

import polars as pl

from crowdtape.errors import InputError
from crowdtape.records import COUNTS, DAY, TIME
from crowdtape.signals.pieces import pieces
from crowdtape.text.words import on_topic

INFLUENCER_FOLLOWERS = 10_000
"""As in the thesis, an account of no stated type is an influencer from here on."""
COLUMNS = ("id", "day", "published_at", "author", "account_type", "text", "replies", "reposts")


@dataclass(frozen=True, kw_only=True)
class Selection:
    """The user's choice of posts. By default all of a coin's are read, except reposts."""

    account_types: Sequence[str] = ()
    min_followers: int = 0
    keywords: Sequence[str] = ()

    def __post_init__(self) -> None:
        if self.min_followers < 0:
            raise InputError(f"No account has {self.min_followers} followers. Give 0 or more.")
        if not all(word.strip() for word in self.keywords):
            raise InputError("An empty keyword would match every post. Give a word.")


def select(posts: pl.LazyFrame, wanted: Selection, *, hindsight: bool = False) -> pl.LazyFrame:
    """The `COLUMNS` of the wanted posts. `day` is the first to start after a post was known.

    A count that was read after that start, or at an unknown time, is null unless `hindsight`.
    A post that arrived more than a day late is left out.
    """
    published, known = pl.col("published_at"), pl.col("known_at")
    eve = pl.max_horizontal(published, known - timedelta(microseconds=1)).dt.truncate(DAY)
    timely = pl.lit(hindsight) | (pl.col("counts_read_at") <= (eve + DAY).cast(TIME))
    influencer = pl.when(pl.col("followers") >= INFLUENCER_FOLLOWERS).then(pl.lit("influencer"))
    posts = (
        posts.filter(known - published <= DAY, pl.col("repost_of").is_null())
        .drop_nulls("text")
        .with_columns(pl.when(timely).then(pl.col(COUNTS)).name.keep(), day=eve.dt.date() + DAY)
        .with_columns(pl.col("account_type").str.to_lowercase().fill_null(influencer))
    )
    if wanted.account_types:
        kinds = [kind.lower() for kind in wanted.account_types]
        posts = posts.filter(pl.col("account_type").is_in(kinds))
    if wanted.min_followers:
        posts = posts.filter(pl.col("followers") >= wanted.min_followers)
    if wanted.keywords:
        texts = pieces(posts.select("id", "published_at", "text"))
        ids = pl.concat(
            some["id"].filter(on_topic(some["text"], wanted.keywords)) for some in texts
        )
        posts = posts.join(ids.to_frame().lazy(), on="id", how="semi")
    return posts.select(COLUMNS)


def thinned(posts: pl.LazyFrame, most: int) -> pl.DataFrame:
    """Up to `most` posts of each day, evenly spread, in order. `heard` counts all of that day's."""
    if most < 1:
        raise InputError(f"{most} posts a day cannot be read. Give 1 or more.")
    place, heard = pl.int_range(pl.len()).over("day"), pl.col("heard")
    kept = (
        posts.select("id", "day", "published_at")
        .sort("day", "published_at", "id")
        .with_columns(heard=pl.len().over("day").cast(pl.Int64))
        .filter(place * most % heard < most)
        .select("id", "heard")
        .collect()
    )
    found = posts.join(kept.lazy(), on="id").collect(engine="streaming")
    return found.sort("day", "published_at", "id")
