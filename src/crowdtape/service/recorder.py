"""Deliveries -> the store, with the place to resume from."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta

import polars as pl
from pydantic import BaseModel, ValidationError

from crowdtape.errors import StoreError
from crowdtape.importers import intake
from crowdtape.records import ARTICLES, CANDLES, COVERAGE, DELETIONS, POSTS, RESOLVED, TIME, Table
from crowdtape.service.memory import StoreMemory
from crowdtape.service.spans import gaps, joined
from crowdtape.settings import Settings
from crowdtape.signals.scoring import Scoring, choose_scoring, load_scoring
from crowdtape.sources.source import Delivery, Span
from crowdtape.store.erasure import note_deleted
from crowdtape.store.store import Store
from crowdtape.studies.erasing import erase_deleted

COVERAGE_LAG = timedelta(seconds=30)
"""Spans wait in the bookmark for up to this long, so that a year of coverage stays small."""
MOST_DELETIONS = 30_000
"""Every read filters by those that wait, and a firehose that catches up brings millions."""


class Bookmark(BaseModel):
    """How far one pass through a source has got."""

    cursor: str | None = None
    since: datetime | None = None
    """The first moment that it heard."""
    waiting: list[Span] = []
    """What it has heard and the coverage table does not say yet."""
    asked: Span | None = None
    """What a backfill is to fetch. It is None once that is finished."""
    heard: list[Span] = []
    """All that a backfill has covered."""
    rows: int = 0


@dataclass
class Recorder:
    """Commits what one source delivers when following, or in the backfill of that name.

    The bookmark is written last, and the store drops repeats. So wherever a commit is cut short,
    the source resumes at or before it, and nothing is lost or doubled.
    """

    store: Store
    settings: Settings
    source: str
    kind: str
    backfill: str | None = None
    bookmark: Bookmark = field(init=False)
    _covered_at: datetime | None = field(init=False, default=None)
    _scorings: dict[str, Scoring] = field(init=False, default_factory=dict)

    def __post_init__(self) -> None:
        try:
            self.bookmark = Bookmark.model_validate_json(self.store.load(self._file) or "{}")
        except ValidationError:
            raise StoreError(
                f"{self.store.root / self._file} is damaged. Delete it, and {self.source} starts "
                "afresh without storing anything twice."
            ) from None

    def commit(self, deliveries: Sequence[Delivery], *, last: bool = False) -> int:
        """Store the deliveries and count the new rows. The `last` leaves no span waiting."""
        texts = {
            POSTS: self._read(POSTS, self._rows(each.posts for each in deliveries)),
            ARTICLES: self._read(ARTICLES, self._rows(each.articles for each in deliveries)),
        }
        with self.store.writing():
            note_deleted(
                self.store,
                posts=[post for each in deliveries for post in each.deleted_posts],
                accounts=[name for each in deliveries for name in each.deleted_accounts],
            )
            added = sum(self._add(table, rows) for table, rows in texts.items() if rows.height)
            added += self._add_candles(self._rows(each.candles for each in deliveries))
            self.store.append(RESOLVED, self._rows(each.resolved for each in deliveries))
            notes = {name: value for each in deliveries for name, value in each.notes.items()}
            for name, value in notes.items():
                StoreMemory(self.store).remember(name, value)
            self.place(self._cover(self._advance(deliveries, added), last))
        if self.store.extent(DELETIONS).rows >= MOST_DELETIONS:
            erase_deleted(self.store, at_once=False)
        return added

    def place(self, bookmark: Bookmark) -> None:
        """Resume from `bookmark` from now on."""
        if bookmark != self.bookmark:
            self.store.save(self._file, bookmark.model_dump_json().encode())
            self.bookmark = bookmark

    @property
    def origin(self) -> str:
        return f"{self.source} backfill" if self.backfill else self.source

    @property
    def _file(self) -> str:
        return f"cursors/{'.'.join(filter(None, (self.source, self.backfill)))}.json"

    def _rows(self, frames: Iterable[pl.DataFrame]) -> pl.DataFrame:
        filled = [frame for frame in frames if frame.height]
        if not filled:
            return pl.DataFrame()
        return pl.concat(filled, how="diagonal_relaxed").with_columns(origin=pl.lit(self.origin))

    def _read(self, table: Table, rows: pl.DataFrame) -> pl.DataFrame:
        if rows.is_empty():
            return rows
        if table.name not in self._scorings:
            self._scorings[table.name] = load_scoring(self.store, table)
            choose_scoring(self.store, table, self._scorings[table.name])
        return intake.read_texts(table, rows, self._scorings[table.name], self.settings)

    def _add(self, table: Table, rows: pl.DataFrame) -> int:
        return intake.add_texts(self.store, table, rows, pl.DataFrame())

    def _add_candles(self, rows: pl.DataFrame) -> int:
        return intake.add_figures(self.store, CANDLES, rows)[0] if rows.height else 0

    def _advance(self, deliveries: Sequence[Delivery], added: int) -> Bookmark:
        old = self.bookmark
        spans = joined(each.span for each in deliveries if each.span)
        cursors = [each.cursor for each in deliveries if each.cursor is not None]
        first = spans[0].start if spans else None
        return Bookmark(
            cursor=cursors[-1] if cursors else old.cursor,
            since=old.since or first,
            waiting=joined([*old.waiting, *spans]),
            asked=old.asked,
            heard=joined([*old.heard, *spans]) if self.backfill else [],
            rows=old.rows + added,
        )

    def _cover(self, bookmark: Bookmark, last: bool) -> Bookmark:
        """Move waiting spans to the coverage table. Like its rows, a backfill's were known then."""
        now = self.store.clock()
        due = last or not self._covered_at or now - self._covered_at >= COVERAGE_LAG
        if not (due and bookmark.waiting):
            return bookmark
        fresh = self._uncovered(bookmark.waiting) if self.backfill else bookmark.waiting
        spans = pl.DataFrame(fresh, {"start": TIME, "end": TIME}, orient="row").with_columns(
            kind=pl.lit(self.kind),
            source=pl.lit(self.source),
            origin=pl.lit(self.origin),
            known_at=pl.col("start") if self.backfill else pl.lit(now),
        )
        self.store.append(COVERAGE, spans)
        self._covered_at = now
        return bookmark.model_copy(update={"waiting": []})

    def _uncovered(self, spans: list[Span]) -> list[Span]:
        """Rows that came late keep their `known_at`, so their hours must not seem heard in time."""
        held = self.store.scan(COVERAGE, end=spans[-1].end).filter(
            pl.col("end") > spans[0].start, kind=self.kind, source=self.source
        )
        covered = [Span(*row) for row in held.select("start", "end").collect().rows()]
        return [gap for span in spans for gap in gaps(covered, span)]
