"""What frames are made of, and how good they are: words, coherence, stability and two checks."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import polars as pl

from crowdtape.errors import NotEnoughDataError
from crowdtape.text.words import Topics, Vocabulary, listed

TOP_WORDS = 10
LEAST_POSTS = 2
EVERYWHERE = 0.25
"""A word in more of the posts than this, such as "bitcoin", would rule the map and the topics."""


@dataclass(frozen=True)
class ChiSquared:
    """Pearson's test of the frames' top words against the frames."""

    statistic: float
    degrees_of_freedom: int
    p_value: float
    cramers_v: float
    """From 0, where the words say nothing of the frame, to 1, where each belongs to one."""


def top_words(words: pl.DataFrame, frames: pl.Series, count: int = TOP_WORDS) -> pl.DataFrame:
    """The `stems` that mark each `frame` out, best first, and their commonest spellings, `words`.

    `words` are the posts' `tokens`. A stem is ranked by p log(p / q), where p is the share of the
    frame's posts that hold it and q that of all posts.
    """
    posts = frames.to_frame("frame").with_columns(size=pl.len().over("frame"))
    held = words.select("row", "stem").unique()
    inside = pl.col("len") / pl.col("size")
    overall = pl.col("len").sum().over("stem") / len(frames)
    best = (
        held.hstack(posts[held["row"]])
        .group_by("frame", "size", "stem")
        .len()
        .with_columns(score=inside * (inside / overall).log())
        .filter(pl.col("score") >= 0, pl.col("len") >= pl.min_horizontal(LEAST_POSTS, "size"))
        .sort("score", "len", "stem", descending=[True, True, False])
        .group_by("frame", maintain_order=True)
        .head(count)
    )
    spellings = (
        words.join(best, on="stem", how="semi").group_by("stem").agg(pl.col("word").mode().min())
    )
    return (
        best.join(spellings, on="stem", maintain_order="left")
        .group_by("frame", maintain_order=True)
        .agg(stems="stem", words="word")
    )


def coherence(words: pl.DataFrame, posts: int, stems: Sequence[str]) -> float | None:
    """The mean NPMI (Bouma 2009) of each pair of `stems`, over the `tokens` of that many `posts`.

    It is 1 for words that always share a post, 0 for independent ones, and -1 if they never do.
    """
    found = words.filter(pl.col("stem").is_in(list(stems))).select("row", "stem").unique()
    if len(stems) < 2 or found.is_empty():
        return None
    holds = np.zeros((posts, len(stems)), np.float32)
    holds[found["row"], found["stem"].cast(pl.Enum(stems)).to_physical()] = 1
    shares = (holds.T @ holds).astype(np.float64) / posts
    one, other = np.triu_indices(len(stems), 1)
    both, apart = shares[one, other], shares[one, one] * shares[other, other]
    with np.errstate(divide="ignore", invalid="ignore"):
        npmi = np.log(both / apart) / -np.log(both)
    return float(np.select([both == 0, both == 1], [-1, 1], npmi).mean())


def stability(runs: Sequence[Sequence[int] | np.ndarray]) -> float | None:
    """The mean adjusted Rand index between runs: 1 if they agree, about 0 if by chance alone."""
    from sklearn.metrics import adjusted_rand_score

    scores = [adjusted_rand_score(one, other) for one, other in combinations(runs, 2)]
    return float(np.mean(scores)) if scores else None


def chi_squared(words: pl.DataFrame, frames: pl.Series) -> ChiSquared | None:
    """Choose each frame's top words from the even posts, and count them in the odd ones."""
    from scipy.stats import chi2_contingency

    even = words.filter(pl.col("row") % 2 == 0).with_columns(pl.col("row") // 2)
    chosen = top_words(even, frames.gather_every(2))["stems"].explode()
    odd = words.filter(pl.col("row") % 2 == 1, pl.col("stem").is_in(chosen.implode()))
    odd = odd.select("row", "stem").unique()
    odd = odd.with_columns(frame=frames.gather(odd["row"]))
    if min(odd["frame"].n_unique(), odd["stem"].n_unique()) < 2:
        return None
    table = odd.pivot("frame", index="stem", values="row", aggregate_function="len")
    counts = table.drop("stem").fill_null(0).to_numpy()
    test = chi2_contingency(counts, correction=False)
    strength = np.sqrt(test.statistic / counts.sum() / (min(counts.shape) - 1))
    return ChiSquared(float(test.statistic), int(test.dof), float(test.pvalue), float(strength))


def svd_map(words: pl.DataFrame, posts: int) -> pl.DataFrame:
    """Each post's `x` and `y`: the two main directions of the centred TF-IDF matrix."""
    from sklearn.decomposition import PCA

    stemmed = listed(words, posts)
    matrix = Vocabulary.fit(stemmed, most_share=EVERYWHERE).tfidf(stemmed)
    if matrix.shape[1] < 3:
        raise NotEnoughDataError("These posts share too few words for a map. Widen the dates.")
    places = PCA(2, svd_solver="arpack", random_state=0).fit_transform(matrix)
    return pl.DataFrame(places, schema=["x", "y"], orient="row")


def against_topics(words: pl.DataFrame, frames: pl.Series) -> tuple[pl.DataFrame, float]:
    """Fit as many LDA topics as there are frames, and see whether the frames are merely those.

    Returns each `frame` with the `topic_words` of its commonest topic and that `topic_share`,
    and the normalised mutual information of frames and topics, from 0 to 1.
    """
    from sklearn.metrics import normalized_mutual_info_score

    stemmed = listed(words, len(frames))
    vocabulary = Vocabulary.fit(stemmed, most_share=EVERYWHERE)
    counts = vocabulary.counts(stemmed)
    lda = Topics.fit(counts, max(2, frames.n_unique()))
    topics = lda.shares(counts).argmax(axis=1)
    nearest = (
        pl.DataFrame({"frame": frames, "topic": topics})
        .group_by("frame", "topic")
        .len()
        .with_columns(topic_share=pl.col("len") / pl.col("len").sum().over("frame"))
        .sort("len", "topic", descending=True)
        .unique("frame", keep="first")
    )
    terms = pl.Series(lda.top_terms(vocabulary, 8)).gather(nearest["topic"])
    overlap = float(normalized_mutual_info_score(frames.to_numpy(), topics))
    return nearest.select("frame", topic_words=terms, topic_share="topic_share"), overlap
