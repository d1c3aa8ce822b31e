"""The texts that the model may learn from, and those held back to choose between designs.

Every frame has `text`, `target` (-1 to 1, null where nobody has labelled it) and `source`.
"""

import hashlib
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.feature_extraction.text import TfidfVectorizer

HERE = Path(__file__).parent
GRADES = {-2: -1.0, -1: -0.65, 0: 0.0, 1: 0.65, 2: 1.0}  # From the scale of guide.txt.
NEAR_COPY = 0.6  # Cosine of TF-IDF vectors.


def text_hash(text: str) -> str:
    """How labels.csv names a headline."""
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def headlines(data: Path) -> pl.DataFrame:
    """Each distinct headline, with our label where there is one.

    Those whose hash begins with 0 or 1 were labelled at random and are held out. Those of `round`
    2 were chosen for words of which round 1 has few uses.
    """
    table = pl.read_csv(data / "news/headlines-2021-2023.csv.gz", try_parse_dates=True)
    labels = pl.read_csv(HERE / "labels.csv", schema_overrides={"hash": pl.String})
    tweet = pl.col("publisher").eq_missing("Twitter")
    return (
        table.drop_nulls("title")
        .unique("title", keep="first", maintain_order=True)
        .with_columns(hash=pl.col("title").map_elements(text_hash, pl.String))
        .join(labels, on="hash", how="left", maintain_order="left")
        .select(
            "published_at",
            "round",
            text="title",
            target=pl.col("label").replace_strict(GRADES, return_dtype=pl.Float64),
            source=pl.when(tweet).then(pl.lit("announcements")).otherwise(pl.lit("news")),
            held_out=pl.col("label").is_not_null() & pl.col("hash").str.contains("^[01]"),
        )
    )


def stocktwits(data: Path) -> pl.DataFrame:
    """The first four fifths of the file. The last is for measuring."""
    table = pl.read_csv(data / "labels/stocktwits-crypto.csv.gz")
    table = table.head(table.height - table.height // 5)
    return table.select("text", target="label", source=pl.lit("stocktwits"))


def stock_news(data: Path) -> pl.DataFrame:
    """Twitter Financial News, and the SEntFiN headlines whose entities all have one label."""
    tweets = pl.read_csv(data / "labels/twitter-financial-news-*.csv").select(
        "text", target=pl.col("label").replace_strict({0: -0.8, 1: 0.8, 2: 0.0})
    )
    said = pl.col("Decisions").str.extract_all("positive|negative|neutral").list.unique()
    tones = {"positive": 0.8, "negative": -0.8, "neutral": 0.0}
    sentfin = (
        pl.read_csv(data / "labels/sentfin.csv")
        .filter(said.list.len() == 1)
        .select(text="Title", target=said.list.first().replace_strict(tones))
    )
    return pl.concat([tweets, sentfin]).with_columns(source=pl.lit("stocks"))


def everyday_tweets(data: Path) -> pl.DataFrame:
    """The tweets that people rated from -4 to 4 for VADER."""
    path = data / "labels/vader-tweets.tsv"
    table = pl.read_csv(path, separator="\t", has_header=False, quote_char=None)
    return table.select(text=pl.nth(2), target=pl.nth(1) / 4, source=pl.lit("everyday"))


def near_copies(texts: pl.Series, others: pl.Series) -> pl.Series:
    """Which of `texts` open as one of `others` does, or have most of its telling words."""
    words = TfidfVectorizer(binary=True, dtype=np.float32).fit(pl.concat([texts, others]))
    ours, theirs = words.transform(texts), words.transform(others).T.tocsr()
    blocks = (ours[at : at + 5000] @ theirs for at in range(0, len(texts), 5000))
    likeness = np.concatenate([block.max(axis=1).toarray().ravel() for block in blocks])
    return pl.Series(likeness >= NEAR_COPY) | _opening(texts).is_in(_opening(others).implode())


def _opening(texts: pl.Series) -> pl.Series:
    return texts.str.to_lowercase().str.replace_all("[^a-z0-9]", "").str.slice(0, 40)


def corpus(data: Path) -> pl.DataFrame:
    """Every text, with `held_out`. None repeats a text that accuracy is measured on."""
    parts = [part(data) for part in (headlines, stocktwits, stock_news, everyday_tweets)]
    table = pl.concat(parts, how="diagonal_relaxed").drop_nulls("text")
    table = table.with_columns(pl.col("held_out").fill_null(False))
    cryptolin = pl.read_csv(data / "labels/cryptolin.csv", columns=["text"])["text"]
    posts = pl.read_csv(data / "labels/stocktwits-crypto.csv.gz", columns=["text"])["text"]
    table = table.filter(
        ~near_copies(table["text"], cryptolin),
        ~pl.col("text").is_in(posts.tail(len(posts) // 5).implode()),
    )
    held_out = table.filter("held_out")["text"]
    return table.filter(pl.col("held_out") | ~near_copies(table["text"], held_out))
