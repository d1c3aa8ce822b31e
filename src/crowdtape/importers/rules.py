"""Rules that rows of every kind follow: when they became known, and why one is set aside."""

from datetime import UTC, datetime, time, timedelta

import polars as pl

from crowdtape.importers.stamps import StampReader
from crowdtape.records import DAY

EARLIEST = datetime(1995, 1, 1, tzinfo=UTC)
CLOCK_SKEW = timedelta(minutes=5)
PLACEHOLDERS = (time(0), time(7), time(8))  # Midnight, in UTC and in California.
NO_ZONE = r"^[^+]*[ T]\d\d?:\d\d(:[\d.]+)?\s*([AaPp][Mm])?\s*$"
ZONE = r"^(UTC|[A-Z]{1,4}T|(UTC|GMT)?[+-]\d\d?(:?\d\d)?)$"


def stamped(
    fields: pl.DataFrame, stamps: StampReader, *, now: datetime, proof: pl.Series | None = None
) -> pl.DataFrame:
    """Add `published_at`, `date_only`, `proved`, and the `fault` of rows with no usable time."""
    clock = pl.col("time").str.strip_chars().str.replace(r"^(\d\d?)$", "$1:00")
    is_clock = clock.str.contains(r"^\d\d?:\d\d")
    day = pl.col("date").str.strip_chars().str.replace(r"[ T]00:00:00$", "")
    together = pl.when(~day.str.contains(":", literal=True)).then(day + " " + clock)
    written = pl.coalesce(
        "published_at", pl.when(is_clock).then(together).otherwise("time"), "date"
    )
    texts = fields.select(written).to_series()
    if fields["zone"].count():
        zone = pl.col("zone").str.strip_chars()
        lacking = pl.lit(texts).str.contains(NO_ZONE) & zone.str.contains(ZONE)
        texts = fields.select(
            pl.when(lacking).then(pl.lit(texts) + " " + zone).otherwise(texts)
        ).to_series()
    read = stamps.read(texts, proof=proof).rename({"at": "published_at"})
    if proof is not None and proof.count():  # A tweet needs no stamp.
        tweet = pl.lit(fields["network"] == "twitter")
        read = read.with_columns(pl.col("published_at").fill_null(pl.when(tweet).then(proof)))
    at = pl.col("published_at")
    return set_aside(
        fields.with_columns(*read, fault=pl.lit(None, pl.String)),
        {
            "it has no time": at.is_null() & pl.lit(texts.is_null()),
            "its time cannot be read": at.is_null(),
            f"its time is before {EARLIEST.year}": at < EARLIEST,
            "its time is in the future": at > now + CLOCK_SKEW,
        },
    )


def set_aside(rows: pl.DataFrame, faults: dict[str, pl.Expr]) -> pl.DataFrame:
    """Give each row that has no `fault` yet the first of these that is true of it."""
    found = (pl.when(test).then(pl.lit(reason)) for reason, test in faults.items())
    return rows.with_columns(fault=pl.coalesce("fault", *found))


def is_vague(*, zone: str | None, least: int) -> pl.Expr:
    """Whether a stamp is only a date, or a placeholder for one.

    A time of day stands for a date if it is midnight somewhere usual, and most rows have such a
    time, on at least `least` different days.
    """
    at = pl.col("published_at")
    midnight = pl.col("midnight") | (at.dt.convert_time_zone(zone or "UTC").dt.time() == time(0))
    suspect = pl.col("date_only") | midnight | at.dt.time().is_in(PLACEHOLDERS)
    usual = (suspect.mean() > 0.5) & (at.filter(suspect).dt.date().n_unique() >= least)
    return pl.col("date_only") | (suspect & usual)


def known_at(vague: pl.Expr) -> pl.Expr:
    """When a row could first have been acted on: a day late if its stamp is `vague`."""
    return pl.when(vague).then(pl.col("published_at") + DAY).otherwise("published_at")


def later(known: pl.Expr, claimed: pl.Series) -> pl.Expr:
    """A file may say that a row was known later than its stamp implies, but never earlier."""
    if not claimed.count():
        return known
    return pl.max_horizontal(known, pl.lit(StampReader().read(claimed)["at"]))
