"""What the default model reads: the curve so far, and the article's context."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from crowdtape.popularity.curves import HOURS, Cut, Floats

Floats32 = NDArray[np.float32]

CURVE_FEATURES = 16
LEAST_ARTICLES = 3
MOST_PUBLISHERS = 50
MOST_WORDS = 200
FADING = 0.6

TITLE, PUBLISHED = pl.col("title"), pl.col("published_at")
DAY_ANGLE = (PUBLISHED.dt.hour() + PUBLISHED.dt.minute() / 60) * (2 * np.pi / 24)
WORDS = TITLE.str.to_lowercase().str.extract_all(r"\w\w+").list.unique()
TRAITS = {
    "day_sine": DAY_ANGLE.sin(),
    "day_cosine": DAY_ANGLE.cos(),
    "weekend": PUBLISHED.dt.weekday() > 5,
    "friday": PUBLISHED.dt.weekday() == 5,
    "timed_from_mention": pl.col("timed_from_mention"),
    "length": TITLE.str.len_chars().log1p() - 4,
    "question": TITLE.str.contains("?", literal=True),
    "exclamation": TITLE.str.contains("!", literal=True),
    "full_stop": TITLE.str.contains(r'[.”"]$'),
    "colon": TITLE.str.contains(":", literal=True),
    "lower_case": TITLE.str.contains("^[a-z]"),
    "emoji": TITLE.str.contains(r"\p{Extended_Pictographic}"),
    "short": TITLE.str.len_chars() < 25,
    "dollars": TITLE.str.contains("$", literal=True),
    "first_person": TITLE.str.contains(r"(?i)\b(i|my|me)\b"),
    "digits": TITLE.str.contains("[0-9]"),
    "capitals": 3 * TITLE.str.count_matches("[A-Z]") / TITLE.str.len_chars(),
}


def curve_features(cut: Cut) -> Floats32:
    """The size, pace and steadiness of each curve in a snapshot, roughly centred.

    Zero stands for "nothing to tell", and the share of hours not observed is a feature itself.
    """
    age, count, size = cut.age, cut.count, np.log1p(cut.count)
    counts, hours = np.vstack([np.zeros_like(count), cut.hours]), np.floor(age).clip(1)
    steps = np.fmax(np.diff(counts, axis=0), 0)
    before = [_count_at(counts, age - back) for back in (1, 2, 4, 8)]
    fading = FADING ** -HOURS[: len(steps)] @ steps * FADING**age
    features = [
        np.log(age + 0.1) - 1,
        age / 12 - 0.5,
        size - 1,
        count == 0,
        *(np.log1p(count - earlier) - 0.5 for earlier in before),
        *(size - np.log1p(earlier) for earlier in before[:2]),
        np.log1p(fading),
        np.log1p(counts[1]),
        (steps > 0).sum(axis=0, dtype=np.int8) / hours,
        (np.floor(age) + 1 - np.isfinite(counts).sum(axis=0, dtype=np.int8)) / hours,
        size - np.log1p(cut.sharers),
        np.log1p(cut.recent),
    ]
    table = np.array(np.broadcast_arrays(*features), dtype=np.float32)
    table[np.isnan(table)] = 0
    return np.ascontiguousarray(table.T)


def _count_at(counts: Floats, age: Floats) -> Floats:
    age, curves = age.clip(0), np.arange(counts.shape[1])
    early, late = (counts[edge(age).astype(np.intp), curves] for edge in (np.floor, np.ceil))
    return np.asarray(early + (late - early) * (age % 1))


@dataclass(frozen=True)
class Context:
    """The publishers and title words that were common enough in training to learn about."""

    publishers: list[str]
    words: list[str]

    @classmethod
    def of(cls, curves: pl.DataFrame) -> Self:
        words = curves.select(WORDS).to_series().explode()
        return cls(_commonest(curves["publisher"], MOST_PUBLISHERS), _commonest(words, MOST_WORDS))

    def features(self, articles: pl.DataFrame) -> Floats32:
        """A row an article: its traits, then a flag for each publisher and each word."""
        traits = articles.select(**TRAITS).cast(pl.Float32).to_numpy()
        publishers = _flags(articles, pl.concat_list("publisher"), self.publishers)
        return np.hstack([np.nan_to_num(traits), publishers, _flags(articles, WORDS, self.words)])

    def penalties(self, *, trait: float, publisher: float, word: float) -> Floats32:
        """One of the given values for each column of `features`."""
        widths = [len(TRAITS), len(self.publishers), len(self.words)]
        return np.repeat(np.array([trait, publisher, word], dtype=np.float32), widths)


def _commonest(values: pl.Series, most: int) -> list[str]:
    counts = values.drop_nulls().rename("value").value_counts()
    common = counts.filter(pl.col("count") >= LEAST_ARTICLES).sort(
        -pl.col("count").cast(int), "value"
    )
    return common["value"].head(most).to_list()


def _flags(articles: pl.DataFrame, values: pl.Expr, vocabulary: list[str]) -> Floats32:
    found = articles.select(value=values).with_row_index().explode("value")
    found = found.with_columns(pl.col("value").cast(pl.Enum(vocabulary), strict=False)).drop_nulls()
    flags = np.zeros((articles.height, len(vocabulary)), dtype=np.float32)
    flags[found["index"].to_numpy(), found["value"].to_physical().to_numpy()] = 1
    return flags
