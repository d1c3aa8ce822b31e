"""Discovered frames: clusters of posts, found by k-means or by Deep Embedded Clustering."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count

import numpy as np
import polars as pl
from numpy.typing import NDArray
from safetensors.numpy import load, save

from crowdtape.errors import InputError, NotEnoughDataError, choose, require
from crowdtape.frames.features import FEATURES, Points, Space, learn_spaces, lengths, unit
from crowdtape.text.words import Floats, Vocabulary, stems

Labels = NDArray[np.int64]
"""Each post's cluster, or -1."""

METHODS = {"kmeans": 60_000, "dec": 20_000}
"""Each method, and the most posts that it learns from."""
MOST_CLUSTERS = 100
POSTS_PER_CLUSTER = 5
SEEDS = 2**31
STARTS = 10
POSTS_PER_START = 6000
SAME_FRAME = 0.3
"""A new cluster is an old frame if they share this much of the posts that either holds."""


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """How to discover frames. The same recipe and posts give the same frames."""

    clusters: int
    features: str = "contexts"
    method: str = "kmeans"
    seed: int = 0

    def __post_init__(self) -> None:
        choose(FEATURES, self.features, what="kind of feature")
        choose(METHODS, self.method, what="method")
        if not 2 <= self.clusters <= MOST_CLUSTERS:
            raise InputError(f"Cannot find {self.clusters} frames. Ask for 2 to {MOST_CLUSTERS}.")
        if not 0 <= self.seed < SEEDS:
            raise InputError(f"{self.seed} cannot be a seed. Give a number from 0 to {SEEDS - 1}.")
        if self.method == "dec":
            require("torch", extra="neural", by="The dec method")
        if self.features == "embeddings":
            require("torch", "transformers", extra="neural", by="Grouping by embeddings")


@dataclass(frozen=True, eq=False)
class Clusters:
    """A post belongs to the centre nearest its point, once that has passed through `layers`."""

    space: Space
    layers: Sequence[Floats]
    centres: Floats

    def assign(self, texts: pl.Series) -> tuple[Labels, Floats]:
        """Each text's cluster, and how much nearer that is than the next."""
        return self.nearest(self.space.points(texts))

    def nearest(self, points: Points) -> tuple[Labels, Floats]:
        known = lengths(points) > 0
        for depth, layer in enumerate(self.layers):
            points = (points.clip(min=0) if depth else points) @ layer[:-1] + layer[-1]
        nearness = points @ self.centres.T - np.square(self.centres).sum(axis=1) / 2
        ranked = np.sort(nearness, axis=1)
        return np.where(known, nearness.argmax(axis=1), -1), (ranked[:, -1] - ranked[:, -2]) * known

    def to_bytes(self) -> bytes:
        """A safetensors file. Of the posts it holds only single stems that several authors use."""
        arrays: dict[str, np.ndarray] = {f"layer{n}": x for n, x in enumerate(self.layers)}
        arrays["centres"] = self.centres
        if words := self.space.vocabulary:
            terms = np.frombuffer("\n".join(words.terms).encode(), np.uint8)
            arrays |= {"terms": terms, "idf": words.idf}
        if self.space.contexts is not None:
            arrays["contexts"] = self.space.contexts
        return save({name: np.ascontiguousarray(array) for name, array in arrays.items()})

    @classmethod
    def from_bytes(cls, content: bytes, features: str) -> "Clusters":
        arrays, words = load(content), None
        if "terms" in arrays:
            terms = arrays["terms"].tobytes().decode().split("\n")
            words = Vocabulary(pl.Series("term", terms), arrays["idf"])
        layers = [arrays[name] for name in sorted(arrays) if name.startswith("layer")]
        return cls(Space(features, words, arrays.get("contexts")), layers, arrays["centres"])


def discoveries(posts: pl.DataFrame, recipe: Recipe) -> Iterator[Clusters]:
    """Cluster the `text` of `posts`, or of an even sample, by each seed from the recipe's on.

    Repeats count once, so spam is small.

    Raises:
        NotEnoughDataError: If posts are too few, or one of the first clusters takes most of them.
    """
    posts = thinned(posts, METHODS[recipe.method])
    posts = posts.with_columns(stem=stems(posts["text"]))
    posts = posts.filter(pl.col("stem").list.join(" ").is_first_distinct())
    _check_count(posts.height, recipe)
    read, space_of = learn_spaces(posts, recipe.features, clusters=recipe.clusters)
    for seed in count(recipe.seed):
        found, points = _cluster(space_of(seed % SEEDS), read, recipe, seed % SEEDS)
        if seed == recipe.seed:
            _check_balance(found.nearest(points)[0], recipe)
        yield found


def discover(posts: pl.DataFrame, recipe: Recipe) -> Clusters:
    """The first of the `discoveries`."""
    return next(discoveries(posts, recipe))


def thinned(posts: pl.DataFrame, most: int) -> pl.DataFrame:
    """An even sample of up to `most` rows."""
    return posts.gather_every(max(1, -(-posts.height // most)))


def _cluster(space: Space, read: Points, recipe: Recipe, seed: int) -> tuple[Clusters, Points]:
    points = space.placed(read)
    points = points[lengths(points) > 0]
    _check_count(points.shape[0], recipe)
    if recipe.method == "dec":
        from crowdtape.frames import dec

        return Clusters(space, *dec.fit(points, recipe.clusters, seed=seed)), points
    return Clusters(space, [], kmeans(points, recipe.clusters, seed=seed)), points


def kmeans(points: Points, clusters: int, *, seed: int) -> Floats:
    """Centres by cosine, started from the consensus of several runs so that seeds matter less.

    Of many points, each run reads its own share. The last steps read them all.
    """
    from sklearn.cluster import KMeans

    def centres(of: Points, **settings: int) -> Floats:
        return np.asarray(unit(KMeans(clusters, **settings).fit(of).cluster_centers_))

    starts = np.random.default_rng(seed).integers(SEEDS, size=STARTS)
    parts = -(-points.shape[0] // POSTS_PER_START)
    runs = [
        centres(points[run % parts :: parts], random_state=start, max_iter=30)
        for run, start in enumerate(starts)
    ]
    found = centres(np.vstack(runs), random_state=seed, n_init=STARTS)
    for _ in range(30):
        members = np.eye(clusters, dtype=np.float32)[(points @ found.T).argmax(axis=1)]
        found = unit((points.T @ members).T + 1e-6 * found)
    return found.astype(np.float32)


def heirs(old: Labels, new: Labels) -> dict[int, int]:
    """For each new cluster that continues an old one, which. Both label the same posts."""
    from scipy.optimize import linear_sum_assignment

    shared = np.zeros((new.max() + 2, old.max() + 2))
    np.add.at(shared, (new + 1, old + 1), 1)
    either = shared.sum(axis=1, keepdims=True) + shared.sum(axis=0) - shared
    overlap = (shared / either.clip(min=1))[1:, 1:]
    pairs = zip(*linear_sum_assignment(overlap, maximize=True), strict=True)
    return {int(now): int(then) for now, then in pairs if overlap[now, then] >= SAME_FRAME}


def _check_count(posts: int, recipe: Recipe) -> None:
    if posts < (least := POSTS_PER_CLUSTER * recipe.clusters):
        raise NotEnoughDataError(
            f"{recipe.clusters} frames need {least} distinct posts with telling words, and there "
            f"are {posts}. Ask for fewer --clusters, or import more posts."
        )


def _check_balance(labels: Labels, recipe: Recipe) -> None:
    """One cluster is junk if it is more than halfway from a fair share to all the posts."""
    largest = np.bincount(labels).max() / len(labels)
    if largest > (1 + 1 / recipe.clusters) / 2:
        raise NotEnoughDataError(
            f"One cluster took {largest:.0%} of the posts, which is no set of frames, so nothing "
            "was saved. Try other --features or another --method, or drop --clusters."
        )
