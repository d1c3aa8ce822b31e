"""What the parsers return, and the same as tables."""

from collections.abc import Iterable
from datetime import datetime
from typing import NamedTuple

import polars as pl

from crowdtape.records import COUNTS, PRICES, TIME


class Post(NamedTuple):
    """A post on any network. Each id is the network's own, prefixed like "twitter:"."""

    id: str
    network: str
    published_at: datetime
    author: str | None
    text: str | None
    """Plain text. None for a repost that carries none."""
    links: str = ""
    """Its links in full, parted by spaces."""
    card: str | None = None
    """The title and summary of its link's preview."""
    repost_of: str | None = None
    quote_of: str | None = None
    witnessed_at: datetime | None = None
    """When the network saw it, if `published_at` is only the author's claim."""
    likes: int | None = None
    reposts: int | None = None
    replies: int | None = None
    followers: int | None = None
    account_type: str | None = None


class Article(NamedTuple):
    """An article in a feed, or on its own page."""

    url: str | None
    title: str | None
    published_at: datetime | None
    publisher: str | None = None
    body: str | None = None
    date_only: bool = False
    """Whether `published_at` stands for a day, so that the article may be up to a day younger."""


class Candle(NamedTuple):
    opened_at: datetime
    open: float
    high: float | None
    low: float | None
    close: float
    volume: float | None


POST = pl.Schema(
    dict.fromkeys(Post._fields, pl.String)
    | dict.fromkeys(("published_at", "witnessed_at"), TIME)
    | dict.fromkeys(COUNTS, pl.Int64)
)
ARTICLE = pl.Schema(
    dict.fromkeys(Article._fields, pl.String) | {"published_at": TIME, "date_only": pl.Boolean}
)
CANDLE = pl.Schema({"opened_at": TIME} | dict.fromkeys((*PRICES, "volume"), pl.Float64))


def as_frame(rows: Iterable[tuple[object, ...]], schema: pl.Schema) -> pl.DataFrame:
    """Posts, articles or candles as a table; `schema` is `POST`, `ARTICLE` or `CANDLE`."""
    columns = zip(*rows, strict=True)
    return pl.DataFrame(dict(zip(schema, columns, strict=False)), schema=schema)
