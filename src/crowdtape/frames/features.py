"""Posts as points: bag of words, TF-IDF, word contexts, or a transformer's embeddings."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from crowdtape.errors import NotEnoughDataError, require
from crowdtape.text.cleaning import clean
from crowdtape.text.words import Floats, Vocabulary, listed, stems

Points = Any
"""A row for each post: a NumPy array, or a SciPy sparse one."""

FEATURES = {"contexts": 5000, "bow": 2000, "tfidf": 2000, "embeddings": 0}
"""Each kind of feature, and how many words it reads."""
LEAST_AUTHORS = 3
"""A word that fewer use is one person's, which makes no frame and must not be kept."""
DIMENSIONS = 16


@dataclass(frozen=True, eq=False)
class Space:
    """Turns texts into points of length one, or zero for a text with no word that it knows."""

    features: str
    vocabulary: Vocabulary | None = None
    contexts: Floats | None = None
    """A vector for each term, and in the last row the average post's."""

    def points(self, texts: pl.Series) -> Points:
        return self.placed(self.read(texts))

    def read(self, texts: pl.Series) -> Points:
        """The slow half of `points`, which is the same whatever the seed."""
        if self.vocabulary is None:
            by = "Placing posts in frames of embeddings (`crowdtape frames fit` replaces them)"
            require("torch", "transformers", extra="neural", by=by)
            from crowdtape.text.neural.embeddings import embed

            return np.nan_to_num(embed(clean(texts).replace("", None)))
        return _weights(self.vocabulary, stems(texts), self.features)

    def placed(self, read: Points) -> Points:
        """The points of what was `read`."""
        if self.contexts is None:
            return read
        points = unit(read @ self.contexts[:-1])
        return unit(points - self.contexts[-1] * points.any(axis=1, keepdims=True))


def learn_spaces(
    posts: pl.DataFrame, features: str, *, clusters: int
) -> tuple[Points, Callable[[int], Space]]:
    """The posts as `read`, and the space of each seed, from their `text`, `stem` and `author`."""
    if features == "embeddings":
        return Space(features).read(posts["text"]), lambda _: Space(features)
    words = posts.select("stem").with_row_index("row").explode("stem").drop_nulls()
    stemmed = listed(shared_words(words, posts["author"]), posts.height)
    # A word in more posts than a frame could hold, such as "bitcoin", tells no frames apart.
    most_share = min(0.9, max(0.1, 2 / clusters))
    vocabulary = Vocabulary.fit(stemmed, size=FEATURES[features], most_share=most_share)
    space, read = Space(features, vocabulary), _weights(vocabulary, stemmed, features)
    if features != "contexts":
        return read, lambda _: space
    company, size = _company(read), max(DIMENSIONS, clusters)
    return read, lambda seed: replace(space, contexts=_contexts(company, read, size, seed))


def unit(points: Points) -> Points:
    """Each row scaled to length one. A row of zeros stays."""
    scaled = points * (1 / lengths(points).clip(min=1e-12))[:, None]
    return scaled if isinstance(scaled, np.ndarray) else scaled.tocsr()


def lengths(points: Points) -> Floats:
    return np.asarray(np.sqrt((points * points).sum(axis=1)))


def shared_words(words: pl.DataFrame, authors: pl.Series) -> pl.DataFrame:
    """The `tokens` that three authors use, or all of fewer. A post with no author has its own."""
    author = authors.to_frame("author").select(pl.coalesce("author", pl.row_index().cast(str)))
    words = words.with_columns(author=author.to_series().rank("dense").gather(words["row"]))
    least = min(LEAST_AUTHORS, words["author"].n_unique())
    shared = words.filter(pl.col("author").n_unique().over("stem") >= least)
    if shared.is_empty():
        raise NotEnoughDataError(
            "The authors of these posts share no word, so there are no frames to discover. "
            "Import more posts, or drop --clusters."
        )
    return shared


def _weights(vocabulary: Vocabulary, stemmed: pl.Series, features: str) -> Points:
    return unit(vocabulary.counts(stemmed)) if features == "bow" else vocabulary.tfidf(stemmed)


def _company(weights: Points) -> Points:
    """The positive pointwise mutual information of each pair of terms."""
    holds = weights.sign()
    pairs = (holds.T @ holds).tocoo()
    totals = pairs.sum(axis=1)
    lift = pairs.data * totals.sum() / (totals[pairs.row] * totals[pairs.col])
    pairs.data = np.log(lift).clip(min=0)
    pairs.eliminate_zeros()
    return pairs.tocsr()


def _contexts(company: Points, weights: Points, size: int, seed: int) -> Floats:
    """Word vectors from the SVD of `company` (Levy and Goldberg 2014).

    Two short posts on one subject seldom share a word, but their words keep the same company.
    """
    from sklearn.utils.extmath import randomized_svd

    left, strengths, _ = randomized_svd(company, size, n_iter=10, random_state=seed)
    vectors = unit(left * np.sqrt(strengths))
    return np.vstack([vectors, unit(weights @ vectors).mean(axis=0)]).astype(np.float32)
