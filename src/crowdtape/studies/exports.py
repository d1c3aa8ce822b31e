"""Each table as users get it, from the command line and from Python alike."""

from datetime import date

import polars as pl

from crowdtape.importers.ids import OWN_ID
from crowdtape.records import ARTICLES, COUNTS, COVERAGE, LINKS, POSTS, PRICES, REJECTS, Table
from crowdtape.studies.articles import linked_articles
from crowdtape.studies.markets import choose_market
from crowdtape.studies.signals import day_bounds
from crowdtape.studies.tape import Market, Tape


def posts(
    tape: Tape, *, coin: str | None = None, start: date | None = None, end: date | None = None
) -> pl.LazyFrame:
    """Posts by time."""
    first, last = day_bounds(start, end)
    return (
        tape.posts(coin=coin and coin.upper(), start=first, end=last)
        .sort("published_at", "id")
        .select(
            shown("id"),
            *("published_at", "known_at", "author", "text", "coins", "sentiment", "scorer"),
            *("network", "account_type", "repost_of", *COUNTS, "counts_read_at"),
        )
    )


def articles(
    tape: Tape, *, coin: str | None = None, start: date | None = None, end: date | None = None
) -> pl.DataFrame:
    """Merged articles by time, each with the count of all posts known to link to it."""
    first, last = day_bounds(start, end)
    linked = linked_articles(tape)
    counts = linked.mentions.group_by(id="article_id").agg(
        mentions=pl.len().cast(pl.Int64),
        authors=pl.coalesce("author", "post_id").n_unique().cast(pl.Int64),
    )
    scores = tape.pages(start=first, end=last).select("id", "sentiment", "scorer").collect()
    rows = linked.articles.filter(pl.col("published_at") >= first) if first else linked.articles
    rows = rows.filter(pl.col("published_at") <= last) if last else rows
    rows = rows.filter(pl.col("coins").list.contains(coin.upper())) if coin else rows
    return (
        rows.join(counts, on="id", how="left", maintain_order="left")
        .join(scores, on="id", how="left", maintain_order="left")
        .select(
            *("id", "published_at", "known_at", "title", "url", "publisher"),
            pl.col("mentions", "authors").fill_null(0),
            *("coins", "sentiment", "scorer", "timed_from_mention"),
        )
    )


def is_named(tape: Tape, coin: str) -> bool:
    """Whether any known post or article is about `coin`."""
    about = pl.col("coins").list.contains(coin.upper()).any()
    return any(tape.tagged(table).select(about).collect().item() for table in (POSTS, ARTICLES))


def links(tape: Tape) -> pl.LazyFrame:
    """Each link in each post, by time."""
    rows = tape.scan(LINKS).sort("published_at", "post_id", "article_id")
    return rows.select(*LINKS.columns).with_columns(shown("post_id"))


def candles(
    tape: Tape,
    coin: str,
    *,
    venue: str | None = None,
    interval: str | None = None,
    start: date | None = None,
    end: date | None = None,
) -> tuple[pl.DataFrame, Market]:
    """One venue's candles as they stand after any corrections, and which they are."""
    first, last = day_bounds(start, end)
    market = choose_market(tape, coin, venue=venue, interval=interval, start=first, end=last)
    rows = tape.candles(market, corrected=True).select("opened_at", *PRICES, "volume", "known_at")
    rows = rows.filter(pl.col("opened_at") >= first) if first else rows
    return rows.filter(pl.col("opened_at") <= last) if last else rows, market


def coverage(tape: Tape) -> pl.LazyFrame:
    """The spans in which each source was listened to."""
    return _as_stored(tape, COVERAGE)


def rejects(tape: Tape) -> pl.LazyFrame:
    """The rows that imports set aside, with their reasons."""
    return _as_stored(tape, REJECTS)


def _as_stored(tape: Tape, table: Table) -> pl.LazyFrame:
    return tape.scan(table).select("origin", *table.columns).sort(table.key)


def shown(name: str) -> pl.Expr:
    """A column of posts' ids, as users know them."""
    return pl.col(name).str.replace(f"{OWN_ID}[0-9a-f]{{20}}$", "")
