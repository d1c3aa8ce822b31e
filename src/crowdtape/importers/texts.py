"""The fields of a file -> posts and articles."""

from datetime import datetime

import polars as pl

from crowdtape.importers.ids import identified, post_ids, tweet_times
from crowdtape.importers.layouts import Layout
from crowdtape.importers.rules import PLACEHOLDERS, is_vague, known_at, later, set_aside, stamped
from crowdtape.importers.stamps import StampReader
from crowdtape.importers.values import counts
from crowdtape.news.links import address, article_id
from crowdtape.records import COUNTS

GONE = ("[deleted]", "[removed]")
SHORTENED = r"https?://t\.co/\w+(\?amp=1)?"
PRINTED_END = r"'[\])}]"  # Of a text inside a list or a dict that Python printed.
OF_TWITTER = r"https?://(t\.co|(\w+\.)?(twitter|x|twimg)\.com)/"


def to_posts(
    fields: pl.DataFrame, stamps: StampReader, *, layout: Layout, now: datetime
) -> pl.DataFrame:
    """A post for each row, with the `fault` of those that cannot be one."""
    fields = identified(fields, network=layout.source)
    rows = stamped(fields, stamps, now=now, proof=tweet_times(fields))
    twitter = pl.when("proved").then(pl.lit("twitter"))
    rows = rows.with_columns(
        *(counts(rows[name]) for name in COUNTS),
        network=pl.coalesce("network", twitter),
        author=_author(rows),
        known_at=later(known_at(is_vague(zone=stamps.timezone, least=3)), rows["known_at"]),
        counts_read_at=StampReader("UTC", "dmy").read(rows["counts_read_at"])["at"],
        coins=_coins(),
        text=_text(rows, no_title=layout.no_title),
    )
    rows = post_ids(rows).with_columns(links=_links(rows, listed=layout.lists_links))
    faults = {
        "it has no text, link, author or id": pl.all_horizontal(
            pl.col("text", "link", "repost_of", "author", "own_id").is_null()
        )
    }
    if rows["id"].n_unique() < rows.height:
        facts = (pl.col("published_at"), pl.col("text"))
        differs = pl.all_horizontal(fact != fact.first().over("id", "fault") for fact in facts)
        faults["an earlier row has this id, but another time and text"] = differs
    return set_aside(rows, faults)


def to_articles(fields: pl.DataFrame, stamps: StampReader, *, now: datetime) -> pl.DataFrame:
    """An article for each row, with the `fault` of those that cannot be one."""
    google = pl.col("url").str.contains("//news.google.com/", literal=True).fill_null(False)
    title, publisher = (
        pl.col(name).str.strip_chars().replace("", None) for name in ("title", "publisher")
    )
    unsigned = publisher.is_null() | title.str.ends_with(" - " + publisher)
    signed = pl.when(google & unsigned).then(title).str.extract_groups(r"(?s)^(.+) - (.+)$")
    rows = stamped(fields, stamps, now=now)
    vague = is_vague(zone=stamps.timezone, least=3)
    vague |= google & pl.col("published_at").dt.time().is_in(PLACEHOLDERS)
    rows = rows.with_columns(
        *address(rows["url"]),
        known_at=later(known_at(vague), rows["known_at"]),
        coins=_coins(),
        title=pl.coalesce(signed.struct[0], title),
        publisher=pl.coalesce(publisher, signed.struct[1]),
    )
    unlinked = pl.col("title") + "\n" + pl.col("published_at").dt.epoch().cast(pl.String)
    rows = rows.with_columns(
        id=article_id(pl.coalesce("key", unlinked)), publisher=pl.coalesce("publisher", "host")
    )
    nameless = pl.col("title").is_null() & pl.col("url").is_null()
    return set_aside(rows, {"it has neither a title nor a web address": nameless})


def _author(rows: pl.DataFrame) -> pl.Expr:
    author = _kept(pl.col("author").str.strip_chars().str.normalize("NFC"))
    if not rows["permalink"].count():
        return author
    return author.fill_null(pl.col("permalink").str.extract(r"(?:\.com|^)/(\w+)/status/\d"))


def _text(rows: pl.DataFrame, *, no_title: str) -> pl.Expr:
    """The title and the text together. "[deleted]" stays only where there is nothing else."""
    if not rows["title"].count():
        return pl.col("text")
    title = pl.when(pl.col("title") != no_title).then("title")
    both = pl.concat_str(_kept(title), _kept(pl.col("text")), separator="\n\n", ignore_nulls=True)
    return pl.when(both != "").then(both).otherwise(pl.coalesce("text", title))


def _links(rows: pl.DataFrame, *, listed: bool) -> pl.Expr:
    """Text that holds a post's links. Where t.co links are given in full too, they count once."""
    if listed or not rows["link"].count():
        return pl.col("link")
    link = pl.col("link").str.replace_all(PRINTED_END, " ")
    both = pl.col("text").fill_null("") + " " + link
    in_full = link.str.count_matches("://", literal=True) > link.str.count_matches(OF_TWITTER)
    return pl.when(in_full).then(both.str.replace_all(SHORTENED, " ")).otherwise(both)


def _kept(text: pl.Expr) -> pl.Expr:
    return pl.when(~text.is_in(GONE)).then(text)


def _coins() -> pl.Expr:
    """Symbols parted by anything, or the `code` of each in a list of objects."""
    text = pl.col("coins").str.to_uppercase()
    codes = text.str.extract_all(r"""(CODE|SYMBOL|TICKER)["']: ?["'][A-Z0-9]+""").list.join(" ")
    symbols = pl.when(text.str.contains("{", literal=True)).then(codes).otherwise(text)
    noise = r"""(CODE|SYMBOL|TICKER)["']:|[-/]USD[TC]?\b|^(NAN|NA|N/A|NULL|NONE)$"""
    return symbols.str.replace_all(noise, " ").str.extract_all(r"[A-Z0-9]+")
