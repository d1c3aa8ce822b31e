"""What a source gives the service that runs it, and what it asks of the store.

A source never writes. It yields deliveries, and is asked for the next only when the last has been
taken. After an error it is called again with the last cursor that was committed.
"""

from collections.abc import AsyncGenerator, Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import NamedTuple, Protocol

import polars as pl

from crowdtape.errors import CrowdtapeError


class Span(NamedTuple):
    """From `start` up to, but not including, `end`."""

    start: datetime
    end: datetime


@dataclass(frozen=True, eq=False)
class Delivery:
    """Rows to commit together with a cursor. Any part may be empty, and rows may come twice.

    Rows have their table's columns except `origin`, `stored_at`, `sentiment` and `scorer`.
    `known_at` is the time of receipt when following, and the time of publication in a backfill.
    """

    posts: pl.DataFrame = field(default_factory=pl.DataFrame)
    """These also have `links`, for `find_links`. Their `coins` include those on link cards."""
    articles: pl.DataFrame = field(default_factory=pl.DataFrame)
    candles: pl.DataFrame = field(default_factory=pl.DataFrame)
    """Finished ones only, known at their close. The latest come again, in case they changed."""
    resolved: pl.DataFrame = field(default_factory=pl.DataFrame)
    """Where short links lead."""
    deleted_posts: tuple[str, ...] = ()
    """Values of `id`. A firehose tells of every deletion, so most were never stored."""
    deleted_accounts: tuple[str, ...] = ()
    """Values of `author`, likewise."""
    cursor: str | None = None
    """Where to resume once this is committed. None leaves the cursor as it is."""
    span: Span | None = None
    """The time that has been heard in full. What no delivery spans is a gap."""
    notes: Mapping[str, str] = field(default_factory=dict)
    """Facts for `Memory.note` to give back, such as learned feeds and spending so far."""
    trouble: "SourceError | None" = None
    """A fault to show that did not stop the source, such as one dead feed of many."""


class Source(Protocol):
    """One service. Making a source contacts nothing.

    Its class also has `Options`, its section of the settings, which extends `Default` or `OptIn`.
    """

    name: str
    kind: str
    """The table that its spans speak for: "posts", "articles" or "candles"."""

    @property
    def pace(self) -> timedelta:
        """A healthy `follow` delivers about this often, with rows or without."""

    @property
    def first_backfill(self) -> timedelta | None:
        """How much recent history a first run should backfill, beside following."""

    def follow(self, cursor: str | None) -> AsyncGenerator[Delivery, None]:
        """Everything after `cursor`, or from now on, until cancelled or a `SourceError`."""

    def backfill(self, span: Span, cursor: str | None = None) -> AsyncGenerator[Delivery, None]:
        """What the service still has of `span`; the deliveries' spans say how much that is.

        Their cursors resume a backfill of the same span, and mean nothing to `follow`.
        A source that has no history raises `NoHistoryError`.
        """


class Memory(Protocol):
    """What sources read from the store. They call it seldom, from a worker thread."""

    def articles(self, since: datetime) -> pl.Series:
        """The `id` of articles, and the `link_id` of resolved links, stored from `since` on."""

    def posts(self, since: datetime) -> pl.Series:
        """The `id` of posts published from `since` on."""

    def links(self, since: datetime) -> pl.DataFrame:
        """`article_id, url, author, known_at` of the links published from `since` on."""

    def note(self, name: str) -> str | None:
        """The latest value that a delivery gave for `name` in its `notes`."""


class Backoff(NamedTuple):
    """Seconds to wait: `first`, then twice as long each time (or `step` more), up to `longest`."""

    first: float
    longest: float
    step: float | None = None

    def after(self, failures: int) -> float:
        repeats = min(max(failures - 1, 0), 1000)
        grown = self.first * 2.0**repeats if self.step is None else self.first + self.step * repeats
        return min(grown, self.longest)


class SourceError(CrowdtapeError):
    """A service failed. Neither `cause` nor `remedy` ever holds a key."""

    backoff = Backoff(1, 300)
    remedy = "It is tried again by itself."

    def __init__(
        self,
        cause: str,
        *,
        remedy: str | None = None,
        asked: float = 0,
        backoff: Backoff | None = None,
    ) -> None:
        self.cause = cause
        self.remedy = remedy or self.remedy
        self.asked = asked
        """The seconds that the service itself asked us to wait."""
        self.backoff = backoff or self.backoff
        super().__init__(f"{cause} {self.remedy}")

    def wait(self, failures: int) -> float:
        """Seconds until the next try, after that many failures in a row, this one included."""
        return max(self.asked, self.backoff.after(failures))


class UnreachableError(SourceError):
    """No connection, a dropped or silent one, or a fault of the server."""

    remedy = "It is tried again by itself. If it lasts, check this machine's network."


class RateLimitedError(SourceError):
    """The service asked for fewer requests."""

    backoff = Backoff(5, 900)
    remedy = "It is tried again when the service allows. If it lasts, poll less often."


class BadReplyError(SourceError):
    """The reply is not in the service's format."""

    backoff = Backoff(5, 900)
    remedy = "It is tried again by itself. If it lasts, check the source's address."


class RefusedError(SourceError):
    """Trying again will not help until the user acts: a key, a bill, a cap or a block."""

    backoff = Backoff(900, 3600)
    remedy = "Check the source's settings, or turn it off."


class NoHistoryError(RefusedError):
    """The source cannot be backfilled."""

    remedy = "Collect it with `crowdtape run`."
