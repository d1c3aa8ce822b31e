"""Reading posts as a backtest of calls does: walking forward, with a new vocabulary each fold."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl
import Stemmer
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import MultinomialNB

from benchmarks.harness import DATA, Race, seconds
from crowdtape.calls.days import Days
from crowdtape.calls.features import WORDS, prepare
from crowdtape.calls.leans import post_folds, post_leans, weights
from crowdtape.calls.models import MODELS
from crowdtape.calls.posts import thinned
from crowdtape.importers.importing import import_file
from crowdtape.importers.request import ImportOptions
from crowdtape.store.store import Store
from crowdtape.studies.calls_inputs import ALL_INPUTS, POSTS_A_DAY, coin_posts, load_days
from crowdtape.studies.tape import Tape

FILES = ("prices/coinmarketcap-2017-2021/btc.csv", "posts/tweets-btc-2017-2021.jsonl.zst")
MODEL = MODELS["default"]


def with_scikit_learn(days: Days, posts: pl.DataFrame) -> list[np.ndarray]:
    split, stem = CountVectorizer(stop_words="english").build_analyzer(), Stemmer.Stemmer("english")
    texts, chances = posts["text"], []
    for fold, labels in post_folds(MODEL, days, posts):
        words = CountVectorizer(
            analyzer=lambda text: stem.stemWords(split(text)), max_features=WORDS
        )
        counts = words.fit_transform(texts[fold.train])
        bayes = MultinomialNB().fit(counts, labels, weights(posts[fold.train], labels))
        chances.append(bayes.predict_proba(words.transform(texts[fold.test])))
    return chances


def races() -> Iterator[Race]:
    with TemporaryDirectory() as folder:
        tape = Tape(Store(Path(folder)))
        for file in FILES:
            import_file(tape.store, DATA / file, ImportOptions(coin="BTC", model="vader"))
        days, _ = load_days(tape, "BTC", ALL_INPUTS, None, None)
        posts = thinned(coin_posts(tape, "BTC", ALL_INPUTS, days.table["day"]), POSTS_A_DAY)
    yield Race(
        f"Walk Naive Bayes through {posts.height:,} tweets",
        "scikit-learn's CountVectorizer with the same stemmer",
        seconds(lambda: with_scikit_learn(days, posts)),
        seconds(lambda: post_leans(MODEL, days, prepare(posts, MODEL.features)), repeats=2),
        "The same folds, posts and classifier",
    )
