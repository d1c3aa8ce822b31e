"""The store's tables.

Every time is UTC. `published_at` is what the source claims, `known_at` is the earliest that anyone
could have acted on the row, and `stored_at` is when it entered this store. `origin` names the file
or service that it came from. Rows are never overwritten: a late fact is a new row.
"""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta

import polars as pl
from polars._typing import PolarsDataType

TIME = pl.Datetime("us", "UTC")
DAY = timedelta(days=1)
PRICES = ("open", "high", "low", "close")


@dataclass(frozen=True, eq=False)
class Table:
    """A table's name, columns and identity."""

    name: str
    columns: Mapping[str, PolarsDataType]
    key: tuple[str, ...]
    """Rows that agree on these are one row."""
    time: str = "published_at"
    """The column that files are partitioned by, a month to a folder."""
    drift: timedelta | None = timedelta(0)
    """How far apart in `time` two copies of a row can be; None if any distance."""
    personal: tuple[str, ...] = ()
    """The columns that name a post or its author. Erasure goes by them."""

    def __reduce__(self) -> str:
        """In another process, it is that process's table of this name."""
        return self.name.upper()

    @property
    def schema(self) -> pl.Schema:
        return pl.Schema({**self.columns, "origin": pl.String, "stored_at": TIME})

    @property
    def moment(self) -> tuple[str, ...]:
        """The key without its figures. Rows that share it are versions of one fact."""
        return tuple(name for name in self.key if self.schema[name] != pl.Float64)

    def reach(self, rows: pl.DataFrame) -> tuple[datetime | None, datetime | None]:
        """The first and last time at which a copy of one of `rows` may be stored."""
        if self.drift is None:
            return None, None
        time = pl.col(self.time)
        return rows.select(first=time.min() - self.drift, last=time.max() + self.drift).row(0)

    def conform(self, rows: pl.DataFrame) -> pl.DataFrame:
        """`rows` with exactly this table's columns, null where they have none."""
        return rows.select(
            (pl.col(name) if name in rows.columns else pl.repeat(None, rows.height))
            .cast(dtype)
            .alias(name)
            for name, dtype in self.schema.items()
        )


_STAMPED: dict[str, PolarsDataType] = {"published_at": TIME, "known_at": TIME}
_READ: dict[str, PolarsDataType] = {
    "coins": pl.List(pl.String),
    "sentiment": pl.Float64,
    "scorer": pl.String,
}
COUNTS = ("likes", "reposts", "replies", "followers")

POSTS = Table(
    "posts",
    {
        "id": pl.String,
        **_STAMPED,
        "network": pl.String,
        "author": pl.String,
        "account_type": pl.String,
        "text": pl.String,
        **_READ,
        "repost_of": pl.String,
        **dict.fromkeys(COUNTS, pl.Int64),
        "counts_read_at": TIME,  # Where this is null, the counts are hindsight.
    },
    key=("id",),
    drift=2 * DAY,
    personal=("id", "author", "repost_of"),
)
ARTICLES = Table(
    "articles",
    {
        "id": pl.String,
        **_STAMPED,
        **dict.fromkeys(("url", "title", "publisher", "body"), pl.String),
        **_READ,
    },
    key=("id",),
    drift=None,
)
LINKS = Table(
    "links",
    {**dict.fromkeys(("post_id", "article_id", "url", "author"), pl.String), **_STAMPED},
    key=("post_id", "article_id"),
    drift=POSTS.drift,
    personal=("post_id", "author"),
)
RESOLVED = Table(  # From `known_at` on, links to `link_id` mean the article at `url`.
    "resolved",
    {**dict.fromkeys(("link_id", "article_id", "url"), pl.String), "known_at": TIME},
    key=("link_id",),
    time="known_at",
    drift=None,
)
SCORES = Table(  # Scores of posts and articles by another scorer than the one they came in with.
    "scores",
    {"id": pl.String, "published_at": TIME, "scorer": pl.String, "sentiment": pl.Float64},
    key=("id", "scorer"),
    personal=("id",),
)
TAGS = Table(  # Coins given to posts and articles after they were stored.
    "tags",
    {"id": pl.String, "published_at": TIME, "coin": pl.String},
    key=("id", "coin"),
    personal=("id",),
)
CANDLES = Table(
    "candles",
    {
        **dict.fromkeys(("coin", "venue", "interval"), pl.String),
        "opened_at": TIME,
        "known_at": TIME,
        **dict.fromkeys((*PRICES, "volume"), pl.Float64),
    },
    key=("coin", "venue", "interval", "opened_at", *PRICES),  # So a correction is a new row.
    time="opened_at",
)
SERIES = Table(
    "series",
    {"name": pl.String, **_STAMPED, "value": pl.Float64},
    key=("name", "published_at", "value"),
)
COVERAGE = Table(  # When each source of posts or articles was being listened to.
    "coverage",
    {"kind": pl.String, "source": pl.String, "start": TIME, "end": TIME, "known_at": TIME},
    key=("kind", "source", "start", "end", "known_at"),
    time="start",
)
REJECTS = Table(
    "rejects",
    {"reason": pl.String, "row": pl.String},
    key=("origin", "reason", "row"),
    time="stored_at",
    drift=None,
    personal=("row",),
)
IMPORTS = Table(  # `how` each file was imported, and which origins already held rows of it.
    "imports",
    {"how": pl.String, "leans_on": pl.String},
    key=("origin", "how", "leans_on"),
    time="stored_at",
    drift=None,
)
STATE = Table(
    "state",
    {"name": pl.String, "value": pl.String},
    key=("name", "stored_at"),
    time="stored_at",
)
DELETIONS = Table(  # A post's id or an author, waiting to be erased.
    "deletions",
    {"value": pl.String, "account": pl.Boolean},
    key=("value", "account", "stored_at"),
    time="stored_at",
)
TOMBSTONES = Table(  # The fingerprint of what was erased. It bars rows up to `until`, or all.
    "tombstones",
    {"mark": pl.String, "until": TIME},
    key=("mark", "until"),
    time="stored_at",
    drift=None,
)
HEALTH = Table(  # How each source and job of a running service was doing.
    "health",
    {
        **dict.fromkeys(("source", "kind", "state", "error", "remedy"), pl.String),
        **dict.fromkeys(("known_at", "started_at", "heard_at", "error_at", "retry_at"), TIME),
        "pace_seconds": pl.Float64,
        "rows": pl.Int64,  # Since the source's last row in this table.
    },
    key=("source", "known_at", "state"),
    time="known_at",
)

BOUNDS = ("lo80", "hi80", "lo95", "hi95")
_ENTRY: dict[str, PolarsDataType] = {
    "family": pl.String,
    "subject": pl.String,
    "step": pl.Int64,  # Tells apart forecasts of one outcome, such as those at 1 and at 5 hours.
    "due_at": TIME,
}
LEDGER = Table(  # Live forecasts. `known_at` is when each was made.
    "ledger",
    {
        **_ENTRY,
        "known_at": TIME,
        **dict.fromkeys(("label", "model", "version", "baseline", "details"), pl.String),
        **dict.fromkeys(("forecast", "baseline_forecast", *BOUNDS), pl.Float64),
    },
    key=tuple(_ENTRY),
    time="known_at",
    drift=2 * DAY,
)
OUTCOMES = Table(  # What then happened. `actual` is null where a gap hides it for good.
    "outcomes",
    {
        **_ENTRY,
        "known_at": TIME,
        **dict.fromkeys(("actual", "loss", "baseline_loss"), pl.Float64),
        **dict.fromkeys(("in80", "in95", "hit"), pl.Boolean),
    },
    key=tuple(_ENTRY),
    time="due_at",
)
ALERTS = Table(  # Events that a rule found worth telling.
    "alerts",
    {**dict.fromkeys(("id", "rule", "name", "text"), pl.String), "known_at": TIME},
    key=("id",),
    time="known_at",
)
DELIVERIES = Table(  # Which alert has reached which webhook, by the fingerprint of its address.
    "deliveries",
    {"id": pl.String, "webhook": pl.String},
    key=("id", "webhook"),
    time="stored_at",
)
TABLES = tuple(value for value in list(globals().values()) if isinstance(value, Table))


def fingerprint(*parts: pl.Expr) -> pl.Expr:
    """A hash of `parts` that is the same on every machine and in every release."""

    def digest(texts: pl.Series) -> pl.Series:
        hashes = [hashlib.blake2b(text, digest_size=10).hexdigest() for text in texts.to_list()]
        return pl.Series(hashes, dtype=pl.String)

    joined = pl.concat_str((part.cast(pl.String).fill_null("") for part in parts), separator="\n")
    return joined.cast(pl.Binary).map_batches(digest, pl.String, is_elementwise=True)


def coverage_kind(table: Table, coin: str | None = None) -> str:
    """The `kind` of the coverage of posts or articles on every coin, or on `coin` alone."""
    return f"{table.name} on {coin}" if coin else table.name
