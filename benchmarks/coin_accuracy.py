"""`python -m benchmarks.coin_accuracy` holds our coin tags against those of the headlines."""

from pathlib import Path

import polars as pl

from benchmarks.harness import DATA
from crowdtape.text.coin_names import load_names
from crowdtape.text.coins import tag_coins

HELD_OUT_FROM = "2022-07-01"  # The list and its rules were written with earlier headlines in view.


def coin_accuracy(data: Path) -> pl.DataFrame:
    """Precision and recall over pairs of a held-out headline and a listed coin."""
    headlines = pl.read_csv(data / "news" / "headlines-2021-2023.csv.gz")
    headlines = headlines.filter(pl.col("published_at") >= HELD_OUT_FROM).drop_nulls("coins")
    theirs = pl.col("coins").str.replace("MIOTA", "IOTA").str.split(" ")
    tagged = headlines.with_columns(
        ours=tag_coins(headlines["title"]),
        theirs=theirs.list.set_intersection(pl.lit(load_names(())[0])),
    )
    groups = {
        "all": tagged,
        "from a named site other than Twitter": tagged.filter(pl.col("publisher") != "Twitter"),
    }
    return pl.concat(_accuracy(name, group) for name, group in groups.items())


def _accuracy(name: str, tagged: pl.DataFrame) -> pl.DataFrame:
    ours, theirs = pl.col("ours").list, pl.col("theirs").list
    agreed = ours.set_intersection("theirs").list.len().sum()
    return tagged.select(
        headlines=pl.lit(name),
        count=pl.len(),
        precision=agreed / ours.len().sum(),
        recall=agreed / theirs.len().sum(),
    )


if __name__ == "__main__":
    print(coin_accuracy(DATA))
