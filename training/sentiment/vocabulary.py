"""Choose the words that the model may know. Names are not among them: that is how they are masked.

A name is told by its capital letter in the middle of ordinary sentences, or by names.txt.
"""

import polars as pl
from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

from crowdtape.text.crypto.tokens import HANDLE, token_table
from training.sentiment.corpus import HERE
from training.sentiment.lexicon import entries

NAME_CAPITALS = 0.4  # A word with a capital this often is a name.


def vocabulary(texts: pl.Series, dictionary: list[str]) -> pl.DataFrame:
    """The `key` and commonest spelling of each word, commonest first.

    `dictionary` vouches for words that `texts` never show in the middle of a sentence.
    """
    vader = [word for word in SentimentIntensityAnalyzer().lexicon if word.isalpha()]
    vouched = token_table(pl.Series(dictionary + vader))
    listed = token_table(pl.Series([word for word, *_ in entries()]))
    lines = (HERE / "names.txt").read_text().splitlines()
    names = token_table(pl.Series([line for line in lines if not line.startswith("#")]))
    count, capitals, word = pl.col("count"), pl.col("capitals"), pl.col("word")
    plain = (
        pl.when(word.str.contains(r"^\p{L}").not_())
        .then((count >= 4) & ~word.str.contains("[a-z]{3}"))
        .when(capitals.is_null())
        .then(_among(vouched))
        .otherwise((capitals < NAME_CAPITALS) & ((count >= 3) | _among(vouched)))
    )
    unseen = pl.concat([listed, vouched]).select("key", word.str.to_lowercase(), count=0)
    return (
        pl.concat([_usage(token_table(texts)), unseen], how="diagonal_relaxed")
        .unique("key", keep="first")
        .filter(plain | _among(listed), ~_among(names), pl.col("key") != int(HANDLE))
        .sort("count", "key", descending=True)
        .select("key", "word", "count")
    )


def _among(table: pl.DataFrame) -> pl.Expr:
    return pl.col("key").is_in(table["key"].implode())


def _usage(table: pl.DataFrame) -> pl.DataFrame:
    """Each token's count, and how often it has a capital where the writer had the choice."""
    word = pl.col("word")
    capital = word.str.contains(r"\p{Lu}")
    sentence_case = (word.str.contains(r"^\p{Ll}").mean() > 0.5) & capital.any()
    mid_sentence = word.shift().str.contains(r"^\w")
    return (
        table.with_columns(
            capitals=pl.when((sentence_case & mid_sentence).over("row")).then(capital)
        )
        .group_by("key")
        .agg(word.str.to_lowercase().mode().min(), pl.col("capitals").mean(), count=pl.len())
    )


def numbered(texts: pl.Series, words: pl.DataFrame) -> pl.DataFrame:
    """Each text as `ids` (1 for the first of `words`) and as the `masked` text for the teacher.

    A run of names and other unknown words is one 0 among the ids, and one X in the text.
    """
    known = words.select("key", id=pl.int_range(1, pl.len() + 1))
    table = token_table(texts).join(known, on="key", how="left", maintain_order="left")
    repeat = (pl.col("id") == 0) & (pl.col("id").shift() == 0) & (pl.col("row").diff() == 0)
    shown = (
        pl.when(pl.col("id") == 0).then(pl.lit("X")).otherwise(pl.col("word").str.to_lowercase())
    )
    rows = (
        table.with_columns(pl.col("id").fill_null(0))
        .filter(~repeat.fill_null(False))
        .group_by("row")
        .agg(ids="id", masked=shown.str.join(" ").str.replace_all(r" ([!?.,:;])|(\$) ", "$1$2"))
    )
    everything = pl.DataFrame({"row": pl.arange(len(texts), dtype=pl.UInt32, eager=True)})
    return everything.join(rows, on="row", how="left", maintain_order="left").drop("row")
