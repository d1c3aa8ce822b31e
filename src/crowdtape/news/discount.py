"""Mentions, with repeats by one account and copies by many counted down."""

import polars as pl

from crowdtape.news.curves import SHARER

REPOST = r"^RT @\w+"
LINK_OR_HANDLE = r"(https?://|pic\.twitter\.com/)\S*|@\w+"


def words_of(text: pl.Expr) -> pl.Expr:
    """A post's own words, without the links, handles and tags that a bot varies."""
    return (
        text.str.replace_all(rf"{LINK_OR_HANDLE}|[#$]\w+", " ")
        .str.to_lowercase()
        .str.extract_all(r"\w+")
    )


def count_mentions(mentions: pl.DataFrame) -> pl.DataFrame:
    """For each article `id`: its `mentions`, distinct `authors` and `discounted` mentions.

    An account counts once, by its first post. Then n accounts that wrote the same words count as
    1 + ln n. Reposts and bare links claim no words of their own, so each of them counts in full.
    """
    text = pl.col("text")
    wording = words_of(text).list.eval(pl.element().filter(~pl.element().str.contains(r"\d")))
    wording = pl.when(~text.str.contains(REPOST)).then(wording.list.sort().list.join(" "))
    alike = pl.len().over("id", "wording")
    voices = (
        mentions.sort("published_at", "post_id")
        .group_by(SHARER, id="article_id", maintain_order=True)
        .agg(text.first(), posts=pl.len())
        .with_columns(wording=wording)
        .with_columns(
            weight=pl.when(pl.col("wording") != "").then((1 + alike.log()) / alike).otherwise(1)
        )
    )
    return voices.group_by("id").agg(
        mentions=pl.col("posts").sum().cast(pl.Int64),
        authors=pl.len().cast(pl.Int64),
        discounted=pl.col("weight").sum().round(6),
    )
