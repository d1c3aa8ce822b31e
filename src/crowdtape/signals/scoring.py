"""Which scorer each table of a store is read with, and scores from that scorer alone."""

import json
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict, dataclass
from datetime import datetime
from pathlib import Path
from typing import TypeVar

import polars as pl

from crowdtape.cluster import spread
from crowdtape.errors import ClusterError, InputError
from crowdtape.records import ARTICLES, SCORES, Table
from crowdtape.signals.pieces import pieces
from crowdtape.store.store import Store
from crowdtape.text.scorers import DEFAULT_SCORER, load_scorer, score_articles, score_posts

R = TypeVar("R")


@dataclass(frozen=True)
class Scoring:
    """What must be known of a scorer to read its scores without loading it."""

    model: str
    """What `load_scorer` takes."""
    tag: str
    """Its name and version, as stored beside each score."""
    neutral_band: float

    @classmethod
    def load(cls, model: str) -> "Scoring":
        scorer = load_scorer(model)
        if scorer.name != model and Path(model).exists():
            model = str(Path(model).absolute())
        return cls(model, f"{scorer.name}@{scorer.version}", scorer.neutral_band)

    def renewed(self) -> "Scoring":
        """Today's version of a store's scorer."""
        try:
            return Scoring.load(self.model)
        except InputError as error:
            raise type(error)(
                f"The store's texts are scored by {self.model}; `crowdtape rescore --model "
                f"{DEFAULT_SCORER}` changes that. {error}"
            ) from error

    def score(self, table: Table, rows: pl.DataFrame) -> pl.Series:
        """The sentiment of posts or articles."""
        if rows.is_empty():
            return pl.Series(dtype=pl.Float64)
        scorer = load_scorer(self.model)
        if table is ARTICLES:
            return score_articles(scorer, rows["title"], rows["body"]).cast(pl.Float64)
        return score_posts(scorer, rows["text"]).cast(pl.Float64)

    @property
    def wants_gpu(self) -> bool:
        return hasattr(load_scorer(self.model), "runtime")

    def spread(
        self, work: Callable[[pl.DataFrame], R], batches: Iterable[pl.DataFrame]
    ) -> Iterator[R]:
        """Do `work` that scores on each batch, on a cluster's workers if there are any."""

        def checked(rows: pl.DataFrame) -> R:
            if (found := Scoring.load(self.model).tag) != self.tag:
                raise ClusterError(
                    f"A worker has the scorer {found}, not {self.tag}. Give every node the same "
                    "copy of the model."
                )
            return work(rows)

        return spread(checked, batches, gpu=self.wants_gpu)


def worded(table: Table) -> list[str]:
    """The columns of posts or articles that a scorer reads."""
    return ["title", "body"] if table is ARTICLES else ["text"]


def chosen_scoring(store: Store, table: Table) -> Scoring | None:
    """The scorer that `table` is read with. None until it has rows."""
    saved = store.get(f"scorer of {table.name}")
    return Scoring(**json.loads(saved)) if saved else None


def load_scoring(store: Store, table: Table, model: str | None = None) -> Scoring:
    """Today's version of `model`, else of the table's scorer, else of the default."""
    if model:
        return Scoring.load(model)
    chosen = chosen_scoring(store, table)
    return chosen.renewed() if chosen else Scoring.load(DEFAULT_SCORER)


def choose_scoring(store: Store, table: Table, scoring: Scoring) -> None:
    """Read `table` with this scorer from now on."""
    store.set(f"scorer of {table.name}", json.dumps(asdict(scoring)))


def unscored(
    store: Store, rows: pl.LazyFrame, tag: str, start: datetime | None, end: datetime | None
) -> pl.LazyFrame:
    """The rows that have no stored score from the scorer `tag`."""
    later = store.scan(SCORES, start=start, end=end).filter(scorer=tag)
    return rows.filter(pl.col("scorer") != tag).join(later, on="id", how="anti")


def scored(
    store: Store,
    table: Table,
    rows: pl.LazyFrame,
    *,
    model: str | None = None,
    start: datetime | None = None,
    end: datetime | None = None,
) -> tuple[pl.LazyFrame, Scoring | None]:
    """`rows` with every `sentiment` from one scorer. Scores not in the store are computed now."""
    scoring = Scoring.load(model) if model else chosen_scoring(store, table)
    if scoring is None or _all_scored_by(rows, scoring.tag):
        return rows, scoring
    if unscored(store, rows, scoring.tag, start, end).select("id").head(1).collect().height:
        scoring = scoring.renewed()  # Only now, as it may be a large transformer.
    later = store.scan(SCORES, start=start, end=end).filter(scorer=scoring.tag)
    lacking = unscored(store, rows, scoring.tag, start, end)
    fresh = (
        some.select("id", sentiment=scoring.score(table, some)).lazy()
        for some in pieces(lacking.select("id", "published_at", *worded(table)))
    )
    scores = pl.concat([later.select("id", "sentiment"), *fresh])
    others = rows.filter(pl.col("scorer") != scoring.tag).drop("sentiment").join(scores, on="id")
    together = pl.concat([rows.filter(scorer=scoring.tag), others], how="diagonal")
    return together.with_columns(scorer=pl.lit(scoring.tag)), scoring


def _all_scored_by(rows: pl.LazyFrame, tag: str) -> bool:
    """Asked this way round, the files' statistics answer it and no row is read."""
    others = rows.filter(pl.col("scorer") != tag).select(pl.len())
    return not others.collect(engine="streaming").item()
