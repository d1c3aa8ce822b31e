"""Copies of one story across outlets, and old articles that only look new."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import TYPE_CHECKING

import numpy as np
import polars as pl
from numpy.typing import NDArray

from crowdtape.news.curves import HORIZON, LIFE
from crowdtape.news.discount import LINK_OR_HANDLE, REPOST
from crowdtape.news.links import SHORTENERS

if TYPE_CHECKING:
    from scipy.sparse import csr_array

ALIKE = 0.5
ALIKE_IN_ONE_OUTLET = 0.9
"""An outlet's own series, such as its daily price notes, differ by few words."""
LEAST_WORDS = 3
SHORT_LINK = r"^https?://[^/]{4,9}/[\w-]{0,8}[A-Z0-9][\w-]{0,8}$"
SERIAL_NUMBER = r"-[a-z]?[0-9a-f]*\d{3}[0-9a-f]{3,}$|-[0-9a-f]{12}$"
SLUG = r"/([^/?#.]+(?:-[^/?#.-]+){3})"

_SHORTENED = pl.col("publisher").is_in(SHORTENERS) | (
    pl.col("timed_from_mention") & pl.col("url").str.contains(SHORT_LINK)
)
OUTLET = pl.when(~_SHORTENED).then("publisher")
"""The publisher, unless it is only a shortener of links."""
_URL_DAY = (
    pl.col("url")
    .str.extract(r"/(20\d\d[/-]\d\d[/-]\d\d)[/-]")
    .str.replace_all("/", "-")
    .str.to_datetime("%Y-%m-%d", time_unit="us", time_zone="UTC", strict=False)
)
_OLD_BY_URL = pl.col("timed_from_mention") & (pl.col("published_at") - _URL_DAY > 2 * LIFE)
_RESTAMPED = pl.col("mentions").list.eval(pl.element().struct["posted"]).list.min() < -HORIZON
IS_NEW = ~(_OLD_BY_URL | _RESTAMPED).fill_null(False)
"""For curves: false if the URL names a day long past, or mentions came a day before the stamp."""


def with_headlines(articles: pl.DataFrame, mentions: pl.DataFrame) -> pl.DataFrame:
    """Add a `headline`: the title, else the words of the URL, else those of the first post."""
    first = (
        mentions.sort("published_at", "post_id")
        .unique("article_id", keep="first")
        .select("text", id="article_id")
    )
    slug = pl.col("url").str.extract(r"//[^/]+([^?#]*)").str.extract(SLUG)
    post = pl.col("text").str.replace_all(f"{REPOST}:?|{LINK_OR_HANDLE}", " ")
    post = post.str.replace_all(r"[\s…]+", " ").str.strip_chars().replace("", None)
    headline = pl.coalesce(
        "title", slug.str.replace(SERIAL_NUMBER, "").str.replace_all("-", " "), post
    )
    articles = articles.join(first, on="id", how="left", maintain_order="left")
    return articles.with_columns(headline=headline).drop("text")


def group_stories(articles: pl.DataFrame, leaders: Sequence[int]) -> Iterator[NDArray[np.intp]]:
    """Each story's row numbers, its leader first. A leader already in a story starts no other.

    A copy's `headline` is like the leader's by the cosine of their rarity-weighted words, and they
    are not about different `coins`. Likeness to the leader alone keeps stories from chaining.
    """
    vectors = _word_vectors(articles["headline"])
    by_word, free = vectors.T.tocsr(), np.ones(articles.height, dtype=bool)
    publishers, coins = articles["publisher"].to_list(), articles["coins"].to_list()

    def is_copy(row: int, leader: int, likeness: float) -> bool:
        if coins[row] and coins[leader] and set(coins[row]).isdisjoint(coins[leader]):
            return False
        return publishers[row] != publishers[leader] or likeness >= ALIKE_IN_ONE_OUTLET

    for leader in leaders:
        if free[leader]:
            free[leader] = False
            likeness = (vectors[[leader]] @ by_word).toarray()[0]
            near = np.flatnonzero(free & (likeness >= ALIKE)).tolist()
            copies = [row for row in near if is_copy(row, leader, likeness[row])]
            free[copies] = False
            yield np.array([leader, *copies], dtype=np.intp)


def top_of_each_story(articles: pl.DataFrame, ranked: pl.Series, *, limit: int) -> pl.DataFrame:
    """The `id` that leads each of the first stories among `ranked`, and who else has the story."""
    rows = {name: row for row, name in enumerate(articles["id"])}
    stories = list(islice(group_stories(articles, [rows[name] for name in ranked]), limit))
    members = articles[[int(row) for story in stories for row in story]].with_columns(
        story=pl.Series(np.repeat(np.arange(len(stories)), [len(story) for story in stories])),
        outlet=OUTLET,
    )
    outlets = pl.struct("published_at", "outlet").filter(pl.col("outlet").is_not_null()).sort()
    names = outlets.struct.field("outlet").unique(maintain_order=True)
    about = members.group_by("story", maintain_order=True).agg(
        pl.col("id").first(),
        first_outlet=names.first(),
        first_published_at=outlets.struct.field("published_at").first(),
        other_outlets=names.filter(names.ne_missing(pl.col("publisher").first())),
        copies=pl.len().cast(pl.Int64) - 1,
        story_mentions=pl.col("mentions").sum(),
        story_articles="id",
    )
    return about.drop("story")


def _word_vectors(headlines: pl.Series) -> "csr_array":
    from scipy.sparse import csr_array

    words = headlines.str.to_lowercase().str.extract_all(r"\d[\d,.]*\w|\w\w+").list.unique()
    found = (
        words.to_frame("word")
        .with_row_index("row")
        .filter(pl.col("word").list.len() >= LEAST_WORDS)
        .explode("word")
        .with_columns(weight=1 + ((1 + len(words)) / (1 + pl.len().over("word"))).log())
        .with_columns(
            pl.col("word").rank("dense"),
            pl.col("weight") / pl.col("weight").pow(2).sum().over("row").sqrt(),
        )
    )
    row, word, weight = (found[name].to_numpy() for name in ("row", "word", "weight"))
    return csr_array((weight, (row, word)), shape=(len(words), word.max(initial=0) + 1))
