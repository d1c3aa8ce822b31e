"""Discovery against BERTopic, on a sample of the tweets. It needs `pip install bertopic`.

`python -m benchmarks.bench_frames [POSTS]` prints the quality of both side by side.
"""

import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from importlib.util import find_spec
from itertools import combinations

import numpy as np
import polars as pl

from benchmarks.harness import DATA, Race
from crowdtape.cli.output import print_table, say
from crowdtape.frames import quality
from crowdtape.frames.discovery import Labels, Recipe, discover
from crowdtape.text.cleaning import clean
from crowdtape.text.words import STOP_WORDS, tokens

SAMPLE, WARM_UP, CLUSTERS, SEEDS = 5000, 300, 10, 3
EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"


@dataclass(frozen=True)
class Run:
    labels: Labels
    seconds: float


def ours(posts: pl.DataFrame) -> list[Run]:
    def once(seed: int) -> Labels:
        return discover(posts, Recipe(clusters=CLUSTERS, seed=seed)).assign(posts["text"])[0]

    once(0)
    return [_timed(once, seed) for seed in range(SEEDS)]


def bertopic(posts: pl.DataFrame, seeds: int = SEEDS) -> tuple[list[Run], list[Run]]:
    """Its runs with the default settings, and the same merged to `CLUSTERS` topics.

    Loading and compiling are not timed. Texts are embedded once, and each run is charged for it.
    """
    from bertopic import BERTopic
    from sentence_transformers import SentenceTransformer
    from sklearn.feature_extraction.text import CountVectorizer

    texts, embedder = posts["text"].to_list(), SentenceTransformer(EMBEDDER)
    embedded, models = _timed(embedder.encode, texts), []

    def once(seed: int, count: int | None = None) -> Labels:
        model = BERTopic(vectorizer_model=CountVectorizer(stop_words=sorted(STOP_WORDS)))
        model.umap_model.set_params(random_state=seed, force_approximation_algorithm=True)
        models.append(model.fit(texts[:count], embedded.labels[:count]))
        return np.array(model.topics_)

    once(0, WARM_UP)
    runs = [_timed(once, seed) for seed in range(seeds)]
    runs = [Run(run.labels, run.seconds + embedded.seconds) for run in runs]
    merged = (model.reduce_topics(texts, CLUSTERS + 1).topics_ for model in models[1:])
    return runs, [Run(np.array(each), run.seconds) for each, run in zip(merged, runs, strict=True)]


def judged(runs: list[Run], posts: pl.DataFrame, reference: pl.Series) -> dict[str, float]:
    """Means over the seeds. Every method's words are chosen from its clusters in the same way.

    Coherence is counted in the `reference` texts, which no method has read.
    """
    words, rows = tokens(posts["text"]), []
    unseen = tokens(reference)
    for run in runs:
        best = quality.top_words(words, pl.Series(run.labels)).filter(pl.col("frame") >= 0)
        found = (quality.coherence(unseen, len(reference), each) for each in best["stems"])
        sizes = np.bincount(run.labels[run.labels >= 0])
        rows.append(
            {
                "frames": float(len(sizes)),
                "coherence": np.mean([each for each in found if each is not None]),
                "largest_share": sizes.max() / posts.height,
                "unassigned": np.mean(run.labels < 0),
                "seconds": run.seconds,
            }
        )
    means = pl.DataFrame(rows).mean().row(0, named=True)
    labels = [run.labels for run in runs]
    pairs = (np.array(pair) for pair in combinations(labels, 2))
    assigned = [quality.stability(list(pair[:, pair.min(axis=0) >= 0])) for pair in pairs]
    return means | {"stability": quality.stability(labels), "where_assigned": np.mean(assigned)}


def tweets(count: int) -> tuple[pl.DataFrame, pl.Series]:
    """A sample of the distinct tweets, and the texts of all the others."""
    posts = pl.read_ndjson(DATA / "posts/tweets-btc-2017-2021.jsonl.zst")
    posts = posts.select(author="username", text=clean(posts["tweet"]))
    posts = posts.unique("text", keep="first", maintain_order=True)
    posts = posts[np.random.default_rng(0).permutation(posts.height)]
    return posts[:count], posts["text"][count:]


def side_by_side(count: int = SAMPLE) -> pl.DataFrame:
    posts, others = tweets(count)
    default, merged = bertopic(posts)
    methods = {
        "crowdtape": ours(posts),
        "BERTopic, merged": merged,
        "BERTopic, default": default,
    }
    return pl.DataFrame(
        {"method": name} | judged(runs, posts, others) for name, runs in methods.items()
    )


def races() -> Iterator[Race]:
    if not find_spec("bertopic"):
        say("The frames race is left out. For it, run: pip install bertopic")
        return
    posts, _ = tweets(SAMPLE)
    (their,), _ = bertopic(posts, seeds=1)
    yield Race(
        f"Discover {CLUSTERS} frames in {SAMPLE:,} tweets",
        "BERTopic",
        their.seconds,
        ours(posts)[0].seconds,
        "Loading and compiling are not timed",
    )


def _timed(job: Callable[..., Labels], *arguments: object) -> Run:
    started = time.perf_counter()
    return Run(job(*arguments), time.perf_counter() - started)


if __name__ == "__main__":
    print_table(side_by_side(*map(int, sys.argv[1:])))
