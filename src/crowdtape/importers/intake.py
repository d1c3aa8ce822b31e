"""The one way into the store for records, whether they come from a file or a service."""

from functools import partial

import polars as pl

from crowdtape.cluster import shares
from crowdtape.news.links import find_links
from crowdtape.records import COVERAGE, DAY, LINKS, POSTS, TAGS, Table, coverage_kind
from crowdtape.settings import Settings
from crowdtape.signals.scoring import Scoring, worded
from crowdtape.store.store import Store
from crowdtape.text.coins import tag_coins


def read_texts(
    table: Table, rows: pl.DataFrame, scoring: Scoring, settings: Settings | None = None
) -> pl.DataFrame:
    """Add `sentiment`, `scorer` and `coins` to posts or articles, and sort them by `known_at`."""
    if not rows["known_at"].is_sorted():
        rows = rows.sort("known_at", maintain_order=True)
    words, work = (
        rows[worded(table)],
        partial(_read, table, scoring, (settings or Settings()).coins),
    )
    parts = (words[share] for share in shares(rows.height, gpu=scoring.wants_gpu))
    read = pl.concat(scoring.spread(work, parts))
    coins = pl.lit(read["coins"])
    if "coins" in rows.columns and rows["coins"].count():
        coins = coins.list.set_union(pl.col("coins").fill_null([])).list.sort()
    return rows.with_columns(coins=coins, sentiment=read["sentiment"], scorer=pl.lit(scoring.tag))


def _read(
    table: Table, scoring: Scoring, coins: dict[str, list[str]], rows: pl.DataFrame
) -> pl.DataFrame:
    tags = tag_coins(rows.select(pl.coalesce(worded(table))).to_series(), extra=coins)
    return pl.DataFrame({"coins": tags, "sentiment": scoring.score(table, rows)})


def days_covered(table: Table, rows: pl.DataFrame, coin: str | None = None) -> pl.DataFrame:
    """Coverage for an archive. It speaks only for the days on which it has rows, and its `coin`."""
    source = pl.col("network").fill_null("files") if table is POSTS else pl.lit("files")
    return (
        rows.group_by("origin", source=source, start=pl.col("published_at").dt.truncate(DAY))
        .agg(pl.col("known_at").min())
        .with_columns(kind=pl.lit(coverage_kind(table, coin)), end=pl.col("start") + DAY)
    )


def add_texts(store: Store, table: Table, rows: pl.DataFrame, coverage: pl.DataFrame) -> int:
    """Commit what `read_texts` gave, and say how many rows were new.

    Links go first and coverage last, so that after a crash no post lacks its links and no day
    looks quiet. Adding the same rows again finishes the job.
    """
    if table is POSTS:
        store.append(LINKS, find_links(rows))
    added = store.append(table, rows).height
    store.append(COVERAGE, coverage)
    return added


def add_tag(store: Store, table: Table, rows: pl.DataFrame, coin: str) -> None:
    """Give `coin` to those of `rows` that the store holds without it."""
    start, end = table.reach(rows)
    stored = store.scan(table, start=start, end=end).filter(~pl.col("coins").list.contains(coin))
    lacking = stored.select("id", "published_at").join(rows.lazy().select("id", "origin"), on="id")
    store.append(TAGS, lacking.with_columns(coin=pl.lit(coin)).collect(engine="streaming"))


def corrections(store: Store, table: Table, rows: pl.DataFrame) -> pl.DataFrame:
    """`rows` with `held`, where the store has that moment, and `corrects`, where it differs."""
    start, end = table.reach(rows)
    stored = store.scan(table, start=start, end=end).select(table.key).collect()
    moments = stored.select(table.moment).unique().with_columns(held=True)
    same = stored.with_columns(same=True)
    return (
        rows.join(moments, on=table.moment, how="left", maintain_order="left")
        .join(same, on=table.key, how="left", nulls_equal=True, maintain_order="left")
        .with_columns(pl.col("held", "same").fill_null(False))
        .with_columns(corrects=pl.col("held") & ~pl.col("same"))
        .drop("same")
    )


def add_figures(store: Store, table: Table, rows: pl.DataFrame) -> tuple[int, int]:
    """Commit candles or a series, and say how many rows were new and how many of them correct.

    A correction is known from now on, so it changes no answer about the past.
    """
    with store.writing():
        rows = corrections(store, table, rows)
        known = pl.when("corrects").then(pl.max_horizontal("known_at", pl.lit(store.clock())))
        added = store.append(table, rows.with_columns(known_at=known.otherwise("known_at")))
    return added.height, rows.filter("corrects").n_unique(list(table.key))
