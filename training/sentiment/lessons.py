"""What the small model learns from: the texts, the words and the teacher's view of both."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.decomposition import PCA

from training.sentiment import lexicon, teacher
from training.sentiment.corpus import corpus
from training.sentiment.vocabulary import numbered, vocabulary

VECTOR_SIZE = 256


@dataclass(frozen=True)
class Lessons:
    """`texts` has the corpus's columns, `ids` and `taught`. `words` has `key` and `vector`."""

    texts: pl.DataFrame
    words: pl.DataFrame

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.texts.write_parquet(folder / "texts.parquet")
        self.words.write_parquet(folder / "words.parquet")

    @classmethod
    def load(cls, folder: Path) -> "Lessons":
        return cls(*(pl.read_parquet(folder / f"{name}.parquet") for name in ("texts", "words")))


def prepare(data: Path, model: teacher.Teacher) -> Lessons:
    """Mask the texts, train the teacher, and have it read the headlines and each word."""
    real = corpus(data)
    words = vocabulary(real.filter(~pl.col("held_out"))["text"], teacher.dictionary())
    texts = pl.concat([real, lexicon.sentences()], how="diagonal_relaxed")
    texts = texts.hstack(numbered(texts["text"], words)).drop_nulls("ids")
    source, target = pl.col("source"), pl.col("target")
    lesson = texts.filter((pl.col("round") == 1) | (source == "lexicon"), ~pl.col("held_out"))
    model.fit(lesson["masked"], lesson["target"])
    unread = texts.filter(source == "news", pl.col("held_out") | target.is_null())
    unread = unread.select(pl.col("masked").unique(maintain_order=True))
    taught = unread.with_columns(taught=model.read(unread["masked"])[0])
    vectors = PCA(VECTOR_SIZE, random_state=0).fit_transform(model.read(words["word"])[1])
    return Lessons(
        texts.join(taught, on="masked", how="left", maintain_order="left"),
        words.with_columns(vector=vectors.astype(np.float32)),
    )
