"""The accuracy figures of docs/sentiment.md: python -m training.sentiment.measure [DATA]."""

import sys
from dataclasses import asdict
from pathlib import Path

import polars as pl

from benchmarks.harness import DATA
from crowdtape.cli.output import print_table
from crowdtape.evaluation.classification import agreement
from crowdtape.studies.sentiment import evaluate
from training.sentiment.corpus import headlines


def unseen_sets(data: Path) -> dict[str, pl.DataFrame]:
    """`text` and `label` of the sets that no training has read."""
    posts = pl.read_csv(data / "labels/stocktwits-crypto.csv.gz")
    ours = headlines(data).filter("held_out", source="news")
    return {
        "CryptoLin": pl.read_csv(data / "labels/cryptolin.csv"),
        "StockTwits": posts.tail(posts.height // 5),
        "Our headlines": ours.select("text", label=pl.col("target").sign().cast(pl.Int8)),
    }


def finbert(cryptolin: pl.DataFrame) -> pl.DataFrame:
    """FinBERT's likeliest class and score, from the probabilities that CryptoLin records."""
    chances = cryptolin.select(f"finbert_{tone}" for tone in ("negative", "neutral", "positive"))
    chances, labels = chances.to_numpy(), cryptolin["label"]
    by_class = agreement(labels, chances.argmax(axis=1) - 1, neutral_band=0.5)
    by_score = agreement(labels, chances[:, 2] - chances[:, 0], neutral_band=0.5)
    return pl.DataFrame([asdict(by_class) | {"spearman": by_score.spearman}])


if __name__ == "__main__":
    sets = unseen_sets(Path(sys.argv[1]) if sys.argv[1:] else DATA)
    for name, rows in sets.items():
        print_table(evaluate(rows["text"], rows["label"]), title=name)
    print_table(finbert(sets["CryptoLin"]), title="FinBERT on CryptoLin")
