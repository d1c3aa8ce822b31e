"""Articles and the posts that mention them, as known at the tape's moment."""

from dataclasses import dataclass
from datetime import datetime, timedelta

import polars as pl

from crowdtape.news.articles import (
    COLUMNS,
    all_articles,
    mentions_of,
    merge_pages,
    with_reposts,
)
from crowdtape.records import ARTICLES, LINKS, POSTS, RESOLVED
from crowdtape.signals.texts import joined_spans
from crowdtape.studies.tape import Tape

PAUSE = timedelta(minutes=15)
"""One source may be silent this long without a break, if another is heard meanwhile."""


@dataclass(frozen=True)
class Linked:
    """Articles, their mentions, and when mentions were being collected."""

    articles: pl.DataFrame
    """`id, url, title, publisher, coins, published_at, known_at, timed_from_mention`, by time."""
    mentions: pl.DataFrame
    """`article_id, post_id, author, published_at, known_at` and perhaps `text`, by time."""
    coverage: pl.DataFrame
    """`start` and `end` of each span in which posts were collected and no source dropped out."""


def linked_articles(
    tape: Tape, *, start: datetime | None = None, end: datetime | None = None, texts: bool = True
) -> Linked:
    """The mentions from `start` to `end`, and the articles mentioned or published then.

    An article's own time comes from all history, so an old one that is shared again is not new.
    With `texts`, mentions carry their post's text, and an article whose page is unknown has the
    coins of the first post that linked to it.
    """
    recent = pl.col("published_at") >= start if start else pl.lit(True)
    published = recent & (pl.col("published_at") <= end) if end else recent
    reposts = tape.scan(POSTS, start=start, end=end).filter(pl.col("repost_of").is_not_null())
    reposted = reposts.select("repost_of").collect()["repost_of"]
    links = _links(tape, recent | _among("post_id", reposted), end)
    links = with_reposts(links, reposts).filter(recent).collect().lazy()
    pages = _pages(tape, published | _among("id", _articles_of(links)))
    merged = merge_pages(pages)
    mentions = mentions_of(links, merged).drop("url").collect()
    mentioned = _articles_of(mentions.lazy())
    pages = pages.filter(published | _among("id", mentioned), ~_among("id", merged["page_id"]))
    if start:
        unfetched = mentioned.filter(~mentioned.is_in(pages["id"].implode()))
        links = pl.concat([links, _links_to(tape, unfetched, start)])
    articles = all_articles(pages, links.filter(_among("article_id", mentioned)))
    if texts:
        articles, mentions = _with_posts(
            articles, mentions, tape.tagged(POSTS, start=start, end=end)
        )
    coverage = tape.coverage(POSTS, start=start, end=end)
    return Linked(articles, mentions, _unbroken(coverage))


def _unbroken(coverage: pl.DataFrame) -> pl.DataFrame:
    """Spans in which some source was heard, cut wherever one fell silent while others went on."""
    start, end = pl.col("start"), pl.col("end")
    spans = joined_spans(coverage, by=[]).select(start, end)
    patient = joined_spans(coverage.with_columns(end + PAUSE), by=["source"])
    stops = patient.select(cut=(end - PAUSE).unique()).sort("cut")
    cuts = stops.join_asof(spans, left_on="cut", right_on="start").filter(
        end - pl.col("cut") > PAUSE
    )
    return pl.DataFrame(pl.concat([edges, cuts["cut"]]).sort() for edges in spans)


def _among(column: str, values: pl.Series) -> pl.Expr:
    return pl.col(column).is_in(values.implode())


def _articles_of(links: pl.LazyFrame) -> pl.Series:
    return links.select(pl.col("article_id").unique()).collect()["article_id"]


def _pages(tape: Tape, wanted: pl.Expr) -> pl.DataFrame:
    """The wanted pages, and all that could be their twins."""
    times = tape.scan(ARTICLES).filter(wanted).select("published_at").collect(engine="streaming")
    pages = tape.tagged(ARTICLES).filter(_among("published_at", times["published_at"]))
    return pages.select(COLUMNS).collect(engine="streaming")


def _links_to(tape: Tape, articles: pl.Series, end: datetime) -> pl.LazyFrame:
    """The links up to `end` that name these articles, or lead to them."""
    short = tape.scan(RESOLVED).filter(_among("article_id", articles)).select("link_id").collect()
    return _links(tape, _among("article_id", pl.concat([articles, short["link_id"]])), end)


def _links(tape: Tape, wanted: pl.Expr, end: datetime | None) -> pl.LazyFrame:
    """Links, pointed at where they turned out to lead. Such a mention is known once both are.

    History is only sifted, in a stream, so that memory does not grow with the store.
    """
    stored = tape.scan(LINKS, end=end).filter(wanted).select(*LINKS.columns)
    links = stored.collect(engine="streaming").lazy()
    leads = (
        tape.scan(RESOLVED)
        .filter(_among("link_id", _articles_of(links)), pl.col("link_id") != pl.col("article_id"))
        .select(to_id="article_id", to_url="url", resolved_at="known_at", article_id="link_id")
    )
    return (
        links.join(leads, on="article_id", how="left")
        .with_columns(
            article_id=pl.coalesce("to_id", "article_id"),
            url=pl.coalesce("to_url", "url"),
            known_at=pl.max_horizontal("known_at", "resolved_at"),
        )
        .drop("to_id", "to_url", "resolved_at")
    )


def _with_posts(
    articles: pl.DataFrame, mentions: pl.DataFrame, posts: pl.LazyFrame
) -> tuple[pl.DataFrame, pl.DataFrame]:
    posts = posts.select("text", "coins", post_id="id").join(
        mentions.lazy(), on="post_id", how="semi"
    )
    mentions = mentions.join(
        posts.collect(engine="streaming"), on="post_id", how="left", maintain_order="left"
    )
    first = mentions.group_by(id="article_id").agg(told=pl.col("coins").first())
    coins = pl.coalesce(pl.when("timed_from_mention").then("told"), "coins")
    articles = articles.join(first, on="id", how="left", maintain_order="left")
    return articles.with_columns(coins=coins).drop("told"), mentions.drop("coins")
