"""The fields of a file -> posts and articles."""

from datetime import datetime

import polars as pl

from crowdtape.importers.rules import PLACEHOLDERS, is_vague, known_at, set_aside, stamped
from crowdtape.importers.stamps import StampReader
from crowdtape.news.links import address, article_id
from crowdtape.records import COUNTS, TIME, fingerprint

TWITTER_EPOCH_MS = 1_288_834_974_657
OWN_ID = "#"
"""Parts the id that a file gave a post of no known network from the hash that makes it unique."""
GONE = ("[deleted]", "[removed]")
DAMAGED_ID = r"^\d+([.,]\d+)?[eE]\+?\d+$"  # A long id that went through a spreadsheet.


def to_posts(
    fields: pl.DataFrame, stamps: StampReader, *, network: str | None, now: datetime
) -> pl.DataFrame:
    """A post for each row, with the `fault` of those that cannot be one."""
    own = pl.col("id").str.strip_chars().str.strip_prefix(pl.col("network").fill_null("") + ":")
    fields = fields.with_columns(id=pl.when(~own.str.contains(DAMAGED_ID)).then(own))
    rows = stamped(fields, stamps, now=now, proof=fields.select(_tweet_time()).to_series())
    text = pl.concat_str(_kept("title"), _kept("text"), separator="\n\n", ignore_nulls=True)
    twitter = pl.when("proved").then(pl.lit("twitter"))
    rows = rows.with_columns(
        pl.col(COUNTS)
        .str.replace_all(",", "")
        .cast(pl.Float64, strict=False)
        .cast(int, strict=False),
        network=pl.coalesce("network", pl.lit(network, pl.String), twitter),
        author=_kept("author"),
        known_at=_known_at(rows, is_vague(zone=stamps.timezone, least=3)),
        coins=_coins(),
        text=pl.when(text != "").then(text).otherwise(pl.coalesce("text", "title")),
    )
    rows = rows.with_columns(
        id=_post_id(rows),
        repost_of=pl.col("network") + ":" + pl.col("repost_of").str.replace("^[a-z]+:", ""),
        links=pl.col("text").fill_null("") + " " + pl.col("link"),
    )
    empty = pl.all_horizontal(pl.col("text", "link", "repost_of").is_null())
    return set_aside(rows, {"it has no text": empty})


def to_articles(fields: pl.DataFrame, stamps: StampReader, *, now: datetime) -> pl.DataFrame:
    """An article for each row, with the `fault` of those that cannot be one."""
    google = pl.col("url").str.contains("//news.google.com/", literal=True).fill_null(False)
    title = pl.col("title").str.strip_chars().replace("", None)
    signed = pl.when(google).then(title.str.extract_groups(r"(?s)^(.+) - (.+)$"))
    rows = stamped(fields, stamps, now=now)
    vague = is_vague(zone=stamps.timezone, least=3)
    vague |= google & pl.col("published_at").dt.time().is_in(PLACEHOLDERS)
    rows = rows.with_columns(
        *address(rows["url"]),
        known_at=_known_at(rows, vague),
        coins=_coins(),
        title=pl.coalesce(signed.struct[0], title),
        publisher=pl.coalesce(pl.col("publisher").str.strip_chars(), signed.struct[1]),
    )
    unlinked = pl.col("title") + "\n" + pl.col("published_at").dt.epoch().cast(pl.String)
    rows = rows.with_columns(
        id=article_id(pl.coalesce("key", unlinked)), publisher=pl.coalesce("publisher", "host")
    )
    nameless = pl.col("title").is_null() & pl.col("url").is_null()
    return set_aside(rows, {"it has neither a title nor a web address": nameless})


def _tweet_time() -> pl.Expr:
    """The second at which a tweet with this id was made."""
    number = pl.col("id").cast(pl.Int64, strict=False)
    seconds = (pl.when(number > 10**14).then(number) // 2**22 + TWITTER_EPOCH_MS) // 1000
    return (seconds * 1_000_000).cast(TIME)


def _post_id(rows: pl.DataFrame) -> pl.Expr:
    """The network's id where there is one, since a file's own may be a mere row number."""
    theirs = pl.col("network") + ":" + pl.col("id").str.replace("^t[13]_", "")
    if not rows.select(theirs.has_nulls()).item():
        return theirs
    time, own = pl.col("published_at").dt.epoch(), pl.col("id")
    ours = fingerprint(time, pl.when(own.is_null()).then("author"), pl.col("text"))
    return pl.coalesce(theirs, pl.concat_str(own, ours, separator=OWN_ID, ignore_nulls=True))


def _known_at(rows: pl.DataFrame, vague: pl.Expr) -> pl.Expr:
    """A file may say that a row was known later than its stamp implies, but never earlier."""
    if rows["known_at"].null_count() == rows.height:
        return known_at(vague)
    return pl.max_horizontal(known_at(vague), pl.lit(StampReader().read(rows["known_at"])["at"]))


def _kept(name: str) -> pl.Expr:
    return pl.when(~pl.col(name).is_in(GONE)).then(name)


def _coins() -> pl.Expr:
    return pl.col("coins").str.to_uppercase().str.extract_all(r"[A-Z0-9]+")
