"""The frames that a store uses at one moment, and the catalog that they are kept in."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial

import polars as pl
from pydantic import ValidationError

from crowdtape.errors import StoreError
from crowdtape.frames import guided
from crowdtape.frames.catalog import Catalog, Fit
from crowdtape.frames.discovery import Clusters
from crowdtape.frames.guided import NONE
from crowdtape.store.store import Store
from crowdtape.studies.tape import Tape

CATALOG = "models/frames.json"
TEXTS_AT_ONCE = 100_000


@dataclass(frozen=True)
class Framing:
    """A set of frames."""

    kind: str
    """"guided" or "discovered"."""
    names: Mapping[str, str]
    """Each frame's name by its id. "none" comes last."""
    assign: Callable[[pl.Series], pl.DataFrame]
    """Each text's `frame` id and `fit`."""
    notes: Sequence[str] = ()

    @property
    def table(self) -> pl.DataFrame:
        return pl.DataFrame({"frame": list(self.names), "name": list(self.names.values())})

    def framed(self, posts: pl.DataFrame) -> pl.DataFrame:
        """`posts`, of which there is at least one, with `frame` and `fit`."""
        parts = (self.assign(some["text"]) for some in posts.iter_slices(TEXTS_AT_ONCE))
        return posts.hstack(pl.concat(parts))


def framing(tape: Tape) -> Framing:
    """The frames in use. Those that learned from posts after `tape.as_of` are left out."""
    catalog = load_catalog(tape.store)
    if fit := catalog.fit_at(tape.as_of):
        return discovered(tape.store, catalog, fit)
    guides = catalog.guides_at(tape.as_of)
    ids = [*guided.frames(), *(guide.id for guide in guides), NONE]
    late = "The discovered frames learned from later posts, so these are the guided ones."
    return Framing(
        "guided",
        {each: catalog.name(each) for each in ids},
        partial(guided.assign, guides=guides),
        [late] if catalog.discovered else [],
    )


def discovered(store: Store, catalog: Catalog, fit: Fit) -> Framing:
    """The frames of one discovery, in the order in which they were first found."""
    clusters, ids = load_clusters(store, fit), pl.Series([*fit.ids, NONE])

    def assign(texts: pl.Series) -> pl.DataFrame:
        labels, leads = clusters.assign(texts)
        return pl.DataFrame({"frame": ids.gather(labels), "fit": leads})

    order = [*sorted(fit.ids, key=lambda each: int(each[1:])), NONE]
    return Framing("discovered", {each: catalog.name(each) for each in order}, assign)


def load_clusters(store: Store, fit: Fit) -> Clusters:
    if not (content := store.load(fit.file)):
        raise _damaged(store, fit.file)
    return Clusters.from_bytes(content, fit.features)


def load_catalog(store: Store) -> Catalog:
    try:
        return Catalog.model_validate_json(store.load(CATALOG) or "{}")
    except ValidationError:
        raise _damaged(store, CATALOG) from None


@contextmanager
def editing(store: Store) -> Iterator[Catalog]:
    """The catalog, with other writers kept out. It is saved unless the block fails."""
    with store.writing():
        catalog = load_catalog(store)
        yield catalog
        store.save(CATALOG, catalog.model_dump_json(indent=1).encode())


def _damaged(store: Store, file: str) -> StoreError:
    return StoreError(
        f"{store.root / file} cannot be read as saved frames. Restore it, or delete "
        f"{store.root / CATALOG} to start again from the guided frames."
    )
