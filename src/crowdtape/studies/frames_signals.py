"""Each frame's share of each period's posts, as signals that later posts cannot change."""

from collections.abc import Iterator
from datetime import datetime, timedelta

import polars as pl

from crowdtape.frames import guided
from crowdtape.frames.catalog import Catalog
from crowdtape.signals.pieces import pieces
from crowdtape.signals.texts import summarise
from crowdtape.store.store import Store
from crowdtape.studies.framing import discovered, load_catalog

PREFIX = "frames_"
LEAST_POSTS = 10
"""A period with fewer has no shares."""


def frame_signals(
    store: Store, posts: pl.LazyFrame, coverage: pl.DataFrame, *, span: timedelta, late: bool
) -> pl.DataFrame:
    """`period_start`, `known_at`, and `frames_<id>` for each frame, timed as in `summarise`.

    A frame that learned from posts has shares only for periods that began after it had read them.
    """
    catalog, marks = load_catalog(store), pl.col(f"^{PREFIX}.*$")
    posts = posts.select("published_at", "known_at", "text")
    parts = (part for some in pieces(posts) for part in _marked(store, catalog, some, span))
    marked = pl.concat(parts, how="diagonal").lazy()
    shares = pl.when(marks.count() >= LEAST_POSTS).then(marks.mean())
    return summarise(marked, coverage, [shares], span=span, late=late)


def _marked(
    store: Store, catalog: Catalog, posts: pl.DataFrame, span: timedelta
) -> Iterator[pl.DataFrame]:
    """The posts' times, and whether each is in each frame that there was when its period began.

    Described frames are counted beside the built-in ones, so adding one changes no other signal.
    """

    def since(moment: datetime | None) -> pl.Expr:
        return pl.col("published_at").dt.truncate(span) >= moment if moment else pl.lit(True)

    texts, ours = posts["text"], guided.assign(posts["text"])["frame"]
    posts = posts.with_columns((ours == each).alias(PREFIX + each) for each in guided.frames())
    for guide in catalog.guides:
        inside = pl.when(since(guide.learned_until)).then(pl.Series(guide.holds(texts)))
        posts = posts.with_columns(inside.alias(PREFIX + guide.id))
    fits = catalog.fits if catalog.discovered else []
    for fit in reversed(fits):
        own, posts = posts.filter(since(fit.learned_until)), posts.remove(since(fit.learned_until))
        found = discovered(store, catalog, fit).assign(own["text"])["frame"]
        yield own.drop("text").with_columns(
            (found == each).alias(PREFIX + each) for each in fit.ids
        )
    yield posts.drop("text")
