"""Stored articles and links -> merged articles and their mentions.

The rules are those of section 3 of "Sensing Social Media Signals for Cryptocurrency News".
"""

import polars as pl

from crowdtape.news.links import address

COLUMNS = ("id", "url", "title", "publisher", "coins", "published_at", "known_at")


def merge_pages(pages: pl.DataFrame) -> pl.DataFrame:
    """Map each `page_id` to the `id` of the first known with its host, path, title and time."""
    twins = pages.filter(pl.col("url", "title").is_not_null().pipe(pl.all_horizontal))
    twins = twins.filter(pl.len().over("title", "published_at") > 1).sort("known_at", "id")
    return (
        twins.with_columns(address(twins["url"]).select("host", "path"))
        .select(page_id="id", id=pl.col("id").first().over("host", "path", "title", "published_at"))
        .filter(pl.col("page_id") != pl.col("id"))
    )


def with_reposts(links: pl.LazyFrame, reposts: pl.LazyFrame) -> pl.LazyFrame:
    """Add a link for each repost of a post that has one, known once both are."""
    inherited = reposts.join(
        links.select("article_id", "url", repost_of="post_id", link_known_at="known_at"),
        on="repost_of",
    ).with_columns(post_id="id", known_at=pl.max_horizontal("known_at", "link_known_at"))
    return pl.concat([links, inherited.select(links.collect_schema().names())])


def mentions_of(links: pl.LazyFrame, merged: pl.DataFrame) -> pl.LazyFrame:
    """Point links at merged articles, so that each post mentions each article once."""
    return (
        links.with_columns(pl.col("article_id").replace(merged["page_id"], merged["id"]))
        .sort("published_at", "post_id", "known_at", "article_id", "url")
        .unique(["article_id", "post_id"], keep="first", maintain_order=True)
    )


def all_articles(pages: pl.DataFrame, links: pl.LazyFrame) -> pl.DataFrame:
    """The pages, and an article timed from its first mention for each link that has no page."""
    unfetched = (
        links.join(pages.lazy(), left_on="article_id", right_on="id", how="anti")
        .group_by(id="article_id")
        .agg(
            pl.col("url").sort_by("published_at", "url").first(),
            pl.col("published_at", "known_at").min(),
        )
        .collect()
    )
    unfetched = unfetched.with_columns(
        publisher=address(unfetched["url"])["host"],
        coins=pl.lit([], pl.List(pl.String)),
        timed_from_mention=True,
    )
    fetched = pages.select(COLUMNS).with_columns(timed_from_mention=False)
    return pl.concat([fetched, unfetched], how="diagonal").sort("published_at", "id")
