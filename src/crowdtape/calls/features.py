"""The thesis's features of a post. Each is learned from training posts, then applied to any."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

from crowdtape.calls.days import Labels
from crowdtape.errors import NotEnoughDataError, choose
from crowdtape.signals.moves import MOVES
from crowdtape.text.cleaning import clean
from crowdtape.text.words import Topics, Vocabulary, stems

Matrix = Any
"""A NumPy array or a SciPy sparse one, with a row for each post."""

DISTILBERT = "distilbert/distilbert-base-uncased"
WORDS, TOPICS = 2000, 3
EMBEDDING_BLOCK = 512
Progress = Callable[[int, int], None]


def unwatched(done: int, total: int) -> None:
    """Progress that nobody is told of."""


@dataclass(frozen=True)
class Feature:
    names: Sequence[str]
    of: Callable[[pl.DataFrame], Matrix]


def prepare(
    posts: pl.DataFrame,
    features: Sequence[str],
    *,
    embedder: str = DISTILBERT,
    progress: Progress = unwatched,
) -> pl.DataFrame:
    """Add what each post gives by itself: its `stems`, and its cached `embedding` if wanted."""
    for name in features:
        choose(FEATURES, name, what="feature")
        if name in ("replies", "reposts") and posts.height and not posts[name].count():
            raise NotEnoughDataError(
                f"No post has a count of {name} that was read before its day's call, and a later "
                f"one is hindsight. Leave out the feature {name!r}."
            )
    posts = posts.with_columns(stems=stems(posts["text"]))
    if "embeddings" not in features or posts.is_empty():
        return posts
    from crowdtape.text.neural.embeddings import embed

    blocks = []
    for start in range(0, posts.height, EMBEDDING_BLOCK):
        progress(start, posts.height)
        blocks.append(embed(clean(posts["text"][start : start + EMBEDDING_BLOCK]), model=embedder))
    return posts.with_columns(embedding=pl.Series(np.concatenate(blocks)))


def words(posts: pl.DataFrame, labels: Labels) -> Feature:
    vocabulary = Vocabulary.fit(posts["stems"], size=WORDS)
    return Feature(vocabulary.terms.to_list(), lambda some: vocabulary.counts(some["stems"]))


def topics(posts: pl.DataFrame, labels: Labels, count: int = TOPICS) -> Feature:
    """Shares of LDA topics, each named by its likeliest stems."""
    vocabulary = Vocabulary.fit(posts["stems"], size=WORDS, most_share=0.5)
    lda = Topics.fit(vocabulary.counts(posts["stems"]), count)
    names = [" ".join(terms) for terms in lda.top_terms(vocabulary, 8)]
    return Feature(names, lambda some: lda.shares(vocabulary.counts(some["stems"])))


def embeddings(posts: pl.DataFrame, labels: Labels) -> Feature:
    """Centred, and scaled so that a dimension varies by about one."""
    points = posts["embedding"].to_numpy()
    centre, spread = points.mean(axis=0), points.std(axis=0).mean() + 1e-9
    names = [f"dimension {number}" for number in range(len(centre))]
    return Feature(names, lambda some: (some["embedding"].to_numpy() - centre) / spread)


def account(posts: pl.DataFrame, labels: Labels) -> Feature:
    kind = pl.col("account_type").fill_null("no type")
    kinds = posts.select(kind.unique().sort()).to_series().to_list()
    return Feature(kinds, lambda some: some.select(kind).to_numpy() == kinds)


def _count(name: str) -> Callable[[pl.DataFrame, Labels], Feature]:
    count = pl.col(name).clip(0).log1p()
    columns = (count.fill_null(0), count.is_null().alias("unknown"))
    return lambda *_: Feature([name, "unknown"], lambda some: some.select(columns).to_numpy())


def group(posts: pl.DataFrame, labels: Labels) -> Feature:
    """Which class's posts, taken together, a post is most like by cosine.

    Posts are compared by embedding if they have one, else by TF-IDF of stems and their pairs.
    """
    points = _points(posts)
    centres = (labels[:, None] == np.arange(len(MOVES))).T.astype(np.float32) @ points(posts)
    centres /= np.linalg.norm(centres, axis=1, keepdims=True).clip(1e-9)
    return Feature(
        MOVES, lambda some: np.eye(len(MOVES))[(points(some) @ centres.T).argmax(axis=1)]
    )


def _points(posts: pl.DataFrame) -> Callable[[pl.DataFrame], Matrix]:
    if "embedding" in posts.columns:
        return lambda some: some["embedding"].to_numpy()
    vocabulary = Vocabulary.fit(posts["stems"], size=10**6, least_texts=1, bigrams=True)
    return lambda some: vocabulary.tfidf(some["stems"])


FEATURES: dict[str, Callable[[pl.DataFrame, Labels], Feature]] = {
    "words": words,
    "topics": topics,
    "replies": _count("replies"),
    "reposts": _count("reposts"),
    "account": account,
    "embeddings": embeddings,
    "group": group,
}


def learn(names: Sequence[str], posts: pl.DataFrame, labels: Labels) -> dict[str, Feature]:
    return {name: FEATURES[name](posts, labels) for name in names}


def matrix(features: dict[str, Feature], posts: pl.DataFrame) -> Matrix:
    """The features side by side: dense with embeddings, and else sparse and never negative."""
    blocks = [sparse.csr_array(each.of(posts), dtype=np.float32) for each in features.values()]
    together = sparse.hstack(blocks, format="csr")
    return together.toarray() if "embeddings" in features else together
