"""The default scorer against the loop over vaderSentiment."""

from collections.abc import Iterator

import polars as pl
from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

from benchmarks.harness import DATA, Race, seconds
from crowdtape.text.crypto.scorer import CryptoScorer


def races() -> Iterator[Race]:
    comments = pl.read_ndjson(DATA / "posts/reddit-comments-2022.ndjson.zst")["body"].drop_nulls()
    texts, reference, scorer = comments.to_list(), SentimentIntensityAnalyzer(), CryptoScorer()
    yield Race(
        f"Score {len(comments):,} Reddit comments with `crypto`",
        "A loop over vaderSentiment",
        seconds(lambda: [reference.polarity_scores(text) for text in texts]),
        seconds(lambda: scorer.score(comments), repeats=4),
        "All cores",
    )
