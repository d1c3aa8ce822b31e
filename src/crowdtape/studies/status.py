"""How the sources were doing at the tape's moment, and what the store holds."""

from dataclasses import asdict, dataclass
from datetime import datetime, timedelta

import polars as pl

from crowdtape.records import ARTICLES, COVERAGE, DAY, HEALTH, POSTS, TABLES, TIME
from crowdtape.signals.scoring import chosen_scoring
from crowdtape.signals.texts import joined_spans
from crowdtape.studies.tape import Tape

BEAT = timedelta(seconds=10)
"""A running service writes down each source's health at least this often."""
SLACK = 12 * BEAT
"""A service that has written nothing for this long has stopped."""
MISSED_DELIVERIES = 3
STEADY = "steady"
"""The `origin` of an old beat that also stands for those up to its source's next."""
RATE_WINDOW = timedelta(hours=1)
LOOK_BACK = timedelta(days=7)
NOT_RUNNING = "The service is not running. Start it with `crowdtape run`."
SILENT = "It has sent nothing for too long. Restart `crowdtape run` if that lasts."


@dataclass(frozen=True)
class Status:
    """The health of collection at one moment."""

    at: datetime
    sources: pl.DataFrame
    """A row for each source and job (`kind` "job") of the last `crowdtape run`.

    `state` is "starting", "ok", "failing", "silent" or "stopped". `heard_at` is its last delivery,
    `silent_seconds` ago. `per_hour` counts new rows over the last hour. `error` is the last one,
    of `error_at`, and may be over; `retry_at` is the next try. `gaps` and `gap_seconds` sum up the
    table below. `dead` says that it has been silent for several times its usual pace.
    """
    gaps: pl.DataFrame
    """`source, start, end` of the last week's outages, latest first. An open one has no `end`."""

    @property
    def running(self) -> bool:
        return bool((self.sources["state"] != "stopped").any())

    @property
    def dead(self) -> list[str]:
        return self.sources.filter("dead")["source"].to_list()


def status(tape: Tape) -> Status:
    """Each source's freshness, rate, last error and gaps. Empty if nothing has ever run."""
    now = tape.now
    last = min(tape.store.extent(HEALTH).last or now, now)
    beats = tape.scan(HEALTH, start=last - DAY).sort("known_at").collect()
    sources = _judged(_latest(beats, now), now)
    gaps = _gaps(tape, sources, now)
    missed = gaps.group_by("source").agg(
        gaps=pl.len().cast(pl.Int64),
        gap_seconds=(pl.col("end").fill_null(now) - pl.col("start")).sum().dt.total_seconds(),
    )
    sources = sources.join(missed, on="source", how="left", maintain_order="left")
    return Status(now, sources.with_columns(pl.col("gaps", "gap_seconds").fill_null(0)), gaps)


def holdings(tape: Tape) -> pl.DataFrame:
    """`table, rows, bytes, first, last` of each table that has rows. No data is read for now."""
    extents = [{"table": table.name, **asdict(tape.store.extent(table))} for table in TABLES]
    if tape.as_of:
        for table, extent in zip(TABLES, extents, strict=True):
            time = pl.col(table.time)
            known = tape.scan(table).select(rows=pl.len(), first=time.min(), last=time.max())
            extent.update(known.collect().row(0, named=True), bytes=None)
    return (
        pl.DataFrame(extents)
        .cast({"bytes": pl.Int64, "first": TIME, "last": TIME})
        .filter(pl.col("rows") > 0)
    )


def scorers(tape: Tape) -> dict[str, str]:
    """The name and version of the scorer of posts, and that of articles, once they have one."""
    chosen = {table.name: chosen_scoring(tape.store, table) for table in (POSTS, ARTICLES)}
    return {kind: scoring.tag for kind, scoring in chosen.items() if scoring}


def is_dead(at: pl.Expr) -> pl.Expr:
    """Whether a beat's source, if it delivers no more, has been silent for too long `at` a time."""
    silence = (at - pl.coalesce("heard_at", "started_at")).dt.total_seconds()
    return silence > pl.col("pace_seconds") * MISSED_DELIVERIES + SLACK.total_seconds()


def _latest(beats: pl.DataFrame, now: datetime) -> pl.DataFrame:
    """The last word on each source of the last run, with what earlier runs add to it."""
    since = now - RATE_WINDOW
    watched = (now - pl.max_horizontal(pl.col("started_at").min(), since)).dt.total_seconds()
    recent = pl.col("rows").filter(pl.col("known_at") > since).sum()
    return (
        beats.group_by("source")
        .agg(
            pl.col("kind", "state", "known_at", "started_at", "retry_at", "pace_seconds").last(),
            pl.col("origin").last(),
            pl.col("heard_at", "error_at", "error", "remedy").drop_nulls().last(),
            per_hour=(recent * 3600 / watched.clip(60)).round(1),
        )
        .filter(pl.col("started_at") == pl.col("started_at").max())
        .sort(pl.col("kind") == "job", "source")
    )


def _judged(sources: pl.DataFrame, now: datetime) -> pl.DataFrame:
    at = pl.when(origin=STEADY).then("known_at").otherwise(now)
    stopped, dead = (pl.col("state") == "stopped") | (pl.col("known_at") < at - SLACK), is_dead(at)
    silent = dead & (pl.col("state") == "ok")
    return sources.select(
        "source",
        "kind",
        pl.when(stopped)
        .then(pl.lit("stopped"))
        .when(silent)
        .then(pl.lit("silent"))
        .otherwise("state")
        .alias("state"),
        dead.alias("dead"),
        "heard_at",
        (now - pl.col("heard_at")).dt.total_seconds().alias("silent_seconds"),
        "per_hour",
        "error",
        "error_at",
        pl.when(stopped)
        .then(pl.lit(NOT_RUNNING))
        .when(silent)
        .then(pl.lit(SILENT))
        .otherwise("remedy")
        .alias("remedy"),
        pl.when(~stopped).then("retry_at").alias("retry_at"),
    )


def _gaps(tape: Tape, sources: pl.DataFrame, now: datetime) -> pl.DataFrame:
    """The time between spans that were heard, and after the last span of a dead source."""
    spans = tape.scan(COVERAGE).select("source", "start", "end", "known_at")
    spans, since = spans.filter(_among(sources)), now - LOOK_BACK
    recent = spans.filter(pl.col("end") > since).collect()
    unknown = sources.remove(_among(recent.filter(pl.col("start") <= since)))
    before = spans.filter(_among(unknown), pl.col("end") <= since).group_by("source").max()
    heard = joined_spans(pl.concat([before.collect(engine="streaming"), recent]), by=["source"])
    dead = _among(sources.filter("dead"))
    return (
        heard.select("source", start="end", end=pl.col("start").shift(-1).over("source"))
        .filter(pl.col("end").is_not_null() | dead, pl.col("start") < now)
        .sort("start", "source", descending=True)
    )


def _among(sources: pl.DataFrame) -> pl.Expr:
    return pl.col("source").is_in(sources["source"].implode())
