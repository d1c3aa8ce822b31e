"""`python -m benchmarks.vader_equality` holds all four scores against vaderSentiment's.

It reads every text in the folder of real data, and takes a few minutes.
"""

import gzip
import sys
from collections.abc import Iterator
from pathlib import Path

import polars as pl
from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

from benchmarks.harness import DATA
from crowdtape.importers.tables import read_table
from crowdtape.text.vader.scorer import polarity_scores

COLUMNS = {
    "posts/reddit-comments-2022.ndjson.zst": ["body"],
    "posts/reddit-submissions-2022.ndjson.zst": ["title", "selftext"],
    "posts/tweets-btc-2017-2021.jsonl.zst": ["tweet"],
    "posts/tweets-with-links-2017-02-28.csv.gz": ["text"],
    "news/headlines-2021-2023.csv.gz": ["title"],
    "news/google-news-bitcoin-2023.jsonl.gz": ["title", "content"],
    "news/nyt-bitcoin-2012-2019.csv.gz": ["headline", "content"],
    "labels/cryptolin.csv": ["text"],
    "labels/sentfin.csv": ["Title"],
    "labels/stocktwits-crypto.csv.gz": ["text"],
    "labels/twitter-financial-news-train.csv": ["text"],
    "labels/twitter-financial-news-valid.csv": ["text"],
}
REFERENCE = SentimentIntensityAnalyzer()


def real_texts(data: Path) -> Iterator[tuple[str, pl.Series]]:
    """Each column of text, and the name of its file."""
    for name, columns in COLUMNS.items():
        read = pl.read_csv if ".csv" in name else pl.read_ndjson
        table = read(data / name, infer_schema_length=None)
        yield from ((f"{name}: {column}", table[column].drop_nulls()) for column in columns)
    rated = (data / "labels" / "vader-tweets.tsv").read_text(encoding="utf-8").splitlines()
    yield "labels/vader-tweets.tsv", pl.Series([line.split("\t", 2)[2] for line in rated])


def odd_layouts(data: Path) -> Iterator[tuple[str, pl.Series]]:
    """The texts of the files in other layouts. One has broken quotes, so its lines go in whole."""
    for path in sorted((data / "posts" / "layouts").iterdir()):
        if path.name.startswith("getoldtweets"):
            yield path.name, pl.Series(gzip.decompress(path.read_bytes()).decode().splitlines())
            continue
        table = read_table(path)
        for column in sorted({"text", "content", "title", "selftext"} & set(table.columns)):
            yield f"{path.name}: {column}", table[column].drop_nulls()


def differing(texts: pl.Series) -> list[str]:
    """The texts on which any of the four scores differs."""
    ours = polarity_scores(texts).iter_rows(named=True)
    pairs = zip(texts, ours, strict=True)
    return [text for text, scores in pairs if scores != REFERENCE.polarity_scores(text)]


if __name__ == "__main__":
    total = wrong = 0
    for source, texts in (*odd_layouts(DATA), *real_texts(DATA)):
        count = len(differing(texts))
        total, wrong = total + len(texts), wrong + count
        print(f"{source}: {count} of {len(texts):,} differ", flush=True)
    print(f"In all: {wrong} of {total:,} differ")
    sys.exit(bool(wrong))
