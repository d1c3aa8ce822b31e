"""The agreement figures of docs/frames.md: python -m training.frames.measure."""

from pathlib import Path

import polars as pl

from benchmarks.harness import DATA
from crowdtape.cli.output import print_table
from crowdtape.frames.guided import assign
from training.sentiment.corpus import text_hash

HERE = Path(__file__).parent
STRICT = pl.col("ours") == pl.col("frame")
EITHER = STRICT | pl.col("ours").eq_missing(pl.col("also"))


def labelled(data: Path) -> pl.DataFrame:
    """Each labelled tweet's `set`, its labels `frame` and `also`, and `ours`."""
    texts = pl.read_ndjson(data / "posts/tweets-btc-2017-2021.jsonl.zst")["tweet"].unique()
    tweets = pl.DataFrame({"text": texts, "hash": [text_hash(text) for text in texts]})
    rows = pl.concat(
        pl.read_csv(HERE / f"{name}.csv", infer_schema=False).with_columns(set=pl.lit(name))
        for name in ("development", "test")
    ).join(tweets, on="hash", maintain_order="left")
    return rows.with_columns(ours=assign(rows["text"])["frame"].str.replace_all("_", " "))


def agreement(rows: pl.DataFrame, by: str) -> pl.DataFrame:
    """`strict` counts the first label alone, and `either` the second too, where there is one."""
    two_labels = pl.col("also").is_not_null().mean()
    return rows.group_by(by, maintain_order=True).agg(
        tweets=pl.len(), two_labels=two_labels, strict=STRICT.mean(), either=EITHER.mean()
    )


if __name__ == "__main__":
    rows = labelled(DATA)
    test = rows.filter(set="test")
    print_table(agreement(rows, "set"))
    print_table(agreement(test, "frame"), title="Test tweets by their first label")
    always = test.with_columns(ours=pl.lit("trading"))
    print_table(agreement(always, "set"), title="Always answering trading")
