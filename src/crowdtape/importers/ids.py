"""The identity of posts: their network's id where a file has it whole, else one made from them."""

import polars as pl

from crowdtape.formats.twitter import EPOCH_MS, FIRST_TIMED_ID
from crowdtape.importers.layouts import NETWORKS
from crowdtape.importers.values import BLANKS
from crowdtape.records import TIME, fingerprint

OWN_ID = "#"
"""Parts the id that a file gave a post of no known network from the hash that makes it unique."""
NO_ID = (*BLANKS, "NA", "N/A", "#N/A", "NaN", "None", "NULL", "<NA>")
FLOAT = r"^(\d[.,]\d+[eE]\+?\d+|\d[eE]\+\d+|\d{16,}[.,]0+)$"  # 6e1234 is an id on Reddit.
STATUS = r"(?:twitter\.com|x\.com|^)/(?:\w+|i/web)/status(?:es)?/(\d+)"
SPACING = r"\s{2,}|[^\S ]"
ENOUGH_TO_TELL = 6


def identified(fields: pl.DataFrame, *, network: str | None) -> pl.DataFrame:
    """Set `network`, the file's `own_id`, and `rounded` where that id went through a float.

    A tweet's permalink gives back an id that is rounded or missing.
    """
    fields = fields.with_columns(
        own_id=_tidy("id"), network=pl.lit(network, pl.String).fill_null(_network(fields))
    )
    own = pl.col("own_id")
    fields = fields.with_columns(
        own.str.strip_prefix(pl.col("network").fill_null("") + ":"),
        exported=pl.col("known_at").is_not_null(),
    )
    fields = fields.with_columns(
        rounded=own.str.contains(FLOAT).fill_null(False) | _all_end_in_zero(fields["own_id"])
    )
    if not fields["permalink"].count():
        return fields
    whole = pl.when(own.is_null() | pl.col("rounded")).then("permalink").str.extract(STATUS)
    return fields.with_columns(
        own_id=whole.fill_null(own), rounded=pl.col("rounded") & whole.is_null()
    )


def tweet_times(fields: pl.DataFrame) -> pl.Series:
    """The second at which a tweet with each id was made. Fifteen digits are enough to tell."""
    own = pl.col("own_id")
    number = own.cast(pl.Int64, strict=False)
    if fields["rounded"].any():
        precise = pl.when(own.str.contains(r"^[\d.,]{15}")).then(own).str.replace(",", ".")
        number = number.fill_null(
            precise.cast(pl.Float64, strict=False).cast(pl.Int64, strict=False)
        )
    timed = (number > FIRST_TIMED_ID) & (pl.col("network").fill_null("twitter") == "twitter")
    seconds = (pl.when(timed).then(number) // 2**22 + EPOCH_MS) // 1000
    return fields.select((seconds * 1_000_000).cast(TIME)).to_series()


def post_ids(rows: pl.DataFrame) -> pl.DataFrame:
    """Set `id` and `repost_of`. A file's own id may be a mere row number, so it is not enough."""
    own = pl.when(~pl.col("rounded")).then("own_id")
    original = pl.when(~_tidy("repost_of").str.contains(f"{FLOAT}|^(0|-1)$")).then(
        _tidy("repost_of")
    )
    rows = rows.with_columns(
        id=_prefixed(own), repost_of=_prefixed(original.str.replace("^[a-z]+:", ""))
    )
    if not rows["id"].has_nulls():
        return rows
    exported = pl.col("own_id").str.contains("^[0-9a-f]{20}$") & pl.col("exported")
    own = pl.when(~exported).then(own)  # An id that was made here is made again.
    time = pl.col("published_at").dt.epoch()
    # Exports of one post may differ in line ends and in how they compose accents.
    words = pl.when(own.is_null()).then("text").str.normalize("NFKC").str.replace_all(SPACING, " ")
    author = pl.when(own.is_null()).then("author")
    ours = fingerprint(time, author, words.str.strip_chars().fill_null(pl.col("text")))
    made = pl.concat_str(own, ours, separator=OWN_ID, ignore_nulls=True)
    return rows.with_columns(pl.col("id").fill_null(made))


def _tidy(name: str) -> pl.Expr:
    """Without spaces, the marks that keep it text in a spreadsheet, or a whole number's .0."""
    text = pl.col(name).str.strip_chars(" \t\xa0'\"=")
    whole = text.str.ends_with(".0") & (text.str.len_bytes() < 18)
    return pl.when(whole).then(text.str.strip_suffix(".0")).when(~text.is_in(NO_ID)).then(text)


def _network(fields: pl.DataFrame) -> pl.Expr:
    """What a column or the id's prefix says."""
    named = pl.col("network").str.strip_chars().str.to_lowercase()
    if not fields["id"].str.contains(":", literal=True).any():
        return named
    return named.fill_null(pl.col("id").str.extract(f"^({'|'.join(NETWORKS)}):"))


def _all_end_in_zero(ids: pl.Series) -> pl.Expr:
    """Long ids that all end in zero were rounded by a spreadsheet or by JavaScript."""
    long = ids.filter(ids.str.len_bytes() >= 18)
    rounded = long.str.ends_with("0").all() and long.n_unique() >= ENOUGH_TO_TELL
    return (
        pl.col("own_id").str.contains(r"^\d{18,}$").fill_null(False) if rounded else pl.lit(False)
    )


def _prefixed(own: pl.Expr) -> pl.Expr:
    """With the network in front, and without the kind that Reddit's full names start with."""
    return pl.col("network") + ":" + own.str.strip_prefix("t1_").str.strip_prefix("t3_")
