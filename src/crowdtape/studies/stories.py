"""Which stories are big now, and which will be by the end of their first day?"""

from dataclasses import dataclass
from datetime import datetime, timedelta

import polars as pl

from crowdtape.errors import InputError, choose
from crowdtape.news.curves import LIFE
from crowdtape.news.discount import count_mentions
from crowdtape.news.stories import OUTLET, top_of_each_story, with_headlines
from crowdtape.popularity.chances import tempered, top_chance
from crowdtape.popularity.curves import Floats, snapshot_at
from crowdtape.studies.recent import recent
from crowdtape.studies.tape import Tape

RANKINGS = {
    "discounted": "discounted",
    "forecast": "discounted_forecast",
    "authors": "authors",
    "mentions": "mentions",
}
COLUMNS = (
    "id", "title", "headline", "url", "publisher", "coins", "published_at", "timed_from_mention",
    "age_hours", "mentions", "authors", "discounted", "predicted", "lo80", "hi80", "lo95", "hi95",
    "discounted_forecast", "top_ten_chance", "crosses_outage", "first_outlet", "first_published_at",
    "other_outlets", "copies", "story_mentions", "story_articles",
)  # fmt: skip

HEARTBEAT = timedelta(minutes=15)
"""How far the record of coverage may lag behind a running collector."""


@dataclass(frozen=True)
class TopStories:
    """The leading article of each story under 24 hours old, best first."""

    table: pl.DataFrame
    """A `rank`, then `COLUMNS`. Forecasts are of raw mentions at 24 hours of age."""
    curves: pl.DataFrame
    """`id, hour, observed, mentions, lo80, hi80, lo95, hi95`: each one's path from publication."""
    as_of: datetime
    by: str
    model: str
    """Which model forecast and what it learned from, in words."""
    simulated: bool
    publishers: pl.DataFrame
    """`name, share`: each one's part of the discounted mentions of all articles that match."""
    coins: pl.DataFrame
    """The same by coin. An article may be about several, or none."""


def top_stories(
    tape: Tape,
    *,
    by: str = "discounted",
    coin: str | None = None,
    publisher: str | None = None,
    search: str | None = None,
    article: str | None = None,
    limit: int = 20,
    model: str | None = None,
) -> TopStories:
    """Rank the articles of the 24 hours up to the tape's moment, one row a story.

    A tape with no moment is read now or, on an archive, at the end of its last busy day. The
    forecast is by the model saved by then, else by one refitted on the week before. `search`
    keeps the articles whose headline or URL has all its words, and `article` the one of that id.
    """
    ranking = choose(RANKINGS, by, what="ranking")
    if limit < 1:
        raise InputError(f"The limit is {limit}. Ask for 1 story or more.")
    days = recent(tape, model=model)
    at = days.at
    articles = _counted(
        days.curves.filter(pl.col("published_at") > at - 2 * LIFE), days.mentions, at
    )
    live = articles.filter(pl.col("published_at") > at - LIFE)
    curves = live.with_columns(mentions="curve")
    known = snapshot_at(curves, at)
    forecast = days.model.predict(known)
    live = live.hstack(forecast.final).with_columns(age_hours=known["age"])
    live = _with_prospects(live, tempered(days.model, curves, known, forecast))
    ranked = live.filter(_wanted(coin, publisher, search, article)).sort(
        ranking, "discounted", "mentions", descending=True, maintain_order=True
    )
    table = top_of_each_story(articles, ranked["id"], limit=limit)
    table = table.join(live, on="id", maintain_order="left").select(COLUMNS)
    paths = table.select("id").join(forecast.table(known), on="id", maintain_order="left_right")
    shares = _shares(ranked, OUTLET), _shares(ranked, pl.col("coins"))
    return TopStories(
        table.with_row_index("rank", 1), paths, at, by, days.about_model, tape.simulated, *shares
    )


def _shares(articles: pl.DataFrame, names: pl.Expr) -> pl.DataFrame:
    share = pl.col("discounted") / pl.col("discounted").sum()
    return (
        articles.select(name=pl.concat_list(names), share=share)
        .explode("name")
        .filter(pl.col("name").is_not_null(), pl.col("share").fill_nan(0) > 0)
        .group_by("name")
        .agg(pl.col("share").sum().round(10))
        .sort(-pl.col("share"), "name")
    )


def _counted(curves: pl.DataFrame, mentions: pl.DataFrame, at: datetime) -> pl.DataFrame:
    """Add headlines, counts, and whether the counts may be short."""
    mentions = mentions.join(curves, left_on="article_id", right_on="id", how="semi")
    heard_until = pl.col("covered_until") + HEARTBEAT
    return (
        with_headlines(curves.rename({"mentions": "curve"}), mentions)
        .join(count_mentions(mentions), on="id", how="left", maintain_order="left")
        .with_columns(
            pl.col("mentions", "authors", "discounted").fill_null(0),
            crosses_outage=(heard_until < at).fill_null(True),
        )
    )


def _with_prospects(live: pl.DataFrame, finals: Floats) -> pl.DataFrame:
    """Mentions to come are discounted as those so far were, so spam does not lead the forecast."""
    kept = (live["discounted"] / live["mentions"]).fill_nan(1)
    return live.with_columns(
        discounted_forecast=live["predicted"] * kept,
        top_ten_chance=pl.Series(top_chance(finals * kept.to_numpy()[:, None])),
    )


def _wanted(
    coin: str | None, publisher: str | None, search: str | None, article: str | None
) -> pl.Expr:
    wanted = pl.col("id") == article if article else pl.lit(True)
    text = pl.concat_str("headline", "url", separator=" ", ignore_nulls=True).str.to_lowercase()
    for word in (search or "").lower().split():
        wanted &= text.str.contains(word, literal=True)
    if coin:
        wanted &= pl.col("coins").list.contains(coin.upper())
    if publisher:
        name = publisher.lower().removeprefix("www.")
        wanted &= pl.col("publisher").str.to_lowercase().str.contains(name, literal=True)
    return wanted
