"""The import of posts and of articles."""

from collections.abc import Iterable, Iterator
from functools import cached_property

import polars as pl

from crowdtape.importers import intake
from crowdtape.importers.batch import Batch
from crowdtape.importers.jobs.base import Job
from crowdtape.importers.ordering import Split, in_time_order
from crowdtape.importers.texts import to_articles, to_posts
from crowdtape.records import ARTICLES, COVERAGE, POSTS, TAGS
from crowdtape.signals.scoring import Scoring, choose_scoring, load_scoring


class TextJob(Job):
    """What posts and articles share."""

    @cached_property
    def scoring(self) -> Scoring:
        return load_scoring(self.store, self.table, self.options.model)

    def splits(self, batches: Iterable[Batch]) -> Iterator[Split]:
        return in_time_order(super().splits(batches), scratch=self.store.scratch)

    def prepare(self, split: Split) -> Split:
        rows, rejects = split
        return intake.read_texts(self.table, rows, self.scoring) if rows.height else rows, rejects

    def _complete(self, rows: pl.DataFrame) -> pl.DataFrame:
        rows = rows.select(name for name in (*self.table.schema, "links") if name in rows.columns)
        if not self.coin:
            return rows
        return rows.with_columns(pl.col("coins").fill_null([]).list.concat(pl.lit(self.coin)))

    def _add(self, rows: pl.DataFrame) -> int:
        choose_scoring(self.store, self.table, self.scoring)
        coverage = intake.days_covered(self.table, rows, self.coin)
        added = intake.add_texts(self.store, self.table, rows, coverage)
        self._overlap(COVERAGE, coverage)
        if added < rows.height:
            self._overlap(self.table, rows)
        if added < rows.height and self.coin:
            intake.add_tag(self.store, self.table, rows, self.coin)
            self._overlap(TAGS, rows.with_columns(coin=pl.lit(self.coin)))
        return added


class PostJob(TextJob):
    table, shown = POSTS, "id published_at known_at author text"

    def _records(self, fields: pl.DataFrame) -> pl.DataFrame:
        rows = to_posts(fields, self.stamps, layout=self.reading.layout, now=self.store.clock())
        if rows["rounded"].any():
            self.result.note("ids were rounded in a spreadsheet or a float, so new ones were made")
        return rows


class ArticleJob(TextJob):
    table, shown = ARTICLES, "published_at known_at publisher title url"

    def _records(self, fields: pl.DataFrame) -> pl.DataFrame:
        return to_articles(fields, self.stamps, now=self.store.clock())
