"""Guided frames: each is a list of weighted cues, so a post is assigned by its own words alone."""

import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from importlib.resources import files

import numpy as np
import polars as pl
from numpy.typing import NDArray

from crowdtape.errors import InputError
from crowdtape.text.cleaning import clean
from crowdtape.text.words import on_topic, tokens

NONE = "none"
LEAST_WEIGHT = 2
"""With less evidence than this for every built-in frame, a post fits none."""
COMMON = 0.005
"""A word of an example that stands in more than this share of posts says nothing of a frame."""

TAGS = r"(?:[#$][a-z]\w*[\s,|]*){5,}"
MARKS = {  # Tried in this order, each on the texts as the ones before have left them.
    TAGS: " _tags ",
    r"\$ ?[0-9][0-9,.]*[0-9k]|(?-u:\b)[0-9][0-9,.]*k(?-u:\b)|[0-9],?[0-9]{3} ?\$": " _price ",
    r"(?-u:\b)(?:[3-9]|1[0-9])[0-9][05]0(?-u:\b)": " _price ",
    r"[0-9]%": " _percent ",
    r"\$([a-z])": " _cashtag $1",
    r"tag [0-9]+": "tag _number",
    r"\p{Extended_Pictographic}": " $0 ",
}
SIGNS = {"'": "", "!": " _shout "}
TEXT = pl.col("text")
WORDS = TEXT.str.count_matches(" ", literal=True) + 1
SHAPES = {
    "_remark": (WORDS <= 16) & TEXT.str.contains(r"(?i)bitcoin|btc|crypto|ethereum"),
    "_long": WORDS > 30,
    "_headline": (WORDS > 4) & (TEXT.str.count_matches(r" [A-Z][a-z]") > WORDS / 2),
    "_hashtags": TEXT.str.count_matches("#", literal=True) >= 3,
    "_link": pl.col("link"),
}
BETWEEN_WORDS = r"[^\p{L}\p{N}_\p{Extended_Pictographic} ]+"


@dataclass(frozen=True)
class Guide:
    """A frame that a user described. A post is in it if its distinct cues add up to one."""

    id: str
    cues: Mapping[str, float]
    learned_until: datetime | None = None
    """When the last post was known that helped to choose the cues, if any did."""

    def holds(self, texts: pl.Series) -> NDArray[np.bool_]:
        return weigh(texts, [self.cues])[:, 0] >= 1


@cache
def built_in() -> dict[str, dict[str, float]]:
    """Each built-in frame's cues and their weights. Those of "none" mark promotions and notices."""
    listing = tomllib.loads(files(__package__).joinpath("cues.toml").read_text(encoding="utf-8"))
    return {
        frame: {cue.strip(): float(weight) for weight in tiers for cue in tiers[weight].split(",")}
        for frame, tiers in listing.items()
    }


def frames() -> list[str]:
    """The ids of the built-in frames."""
    return [each for each in built_in() if each != NONE]


def assign(texts: pl.Series, guides: Sequence[Guide] = ()) -> pl.DataFrame:
    """Each text's `frame`, and its `fit`: its lead over the next frame. `guides` come first."""
    ids = [*built_in(), *(guide.id for guide in guides)]
    weights = weigh(texts, [*built_in().values(), *(guide.cues for guide in guides)])
    ours, theirs = np.split(weights, [len(built_in())], axis=1)
    ours[:, ids.index(NONE)] = ours[:, ids.index(NONE)].clip(min=LEAST_WEIGHT - 0.5)
    theirs[:] = np.where(theirs >= 1, theirs + ours.max(axis=1, keepdims=True, initial=0), 0)
    ranked = np.sort(weights, axis=1)
    chosen = pl.Series(ids).gather(weights.argmax(axis=1))
    return pl.DataFrame({"frame": chosen, "fit": ranked[:, -1] - ranked[:, -2]})


def weigh(texts: pl.Series, frames: Sequence[Mapping[str, float]]) -> NDArray[np.float64]:
    """The weight of the distinct cues in each text: a row for a text, a column for a frame."""
    patterns = [{_pattern(cue): weight for cue, weight in cues.items()} for cues in frames]
    known = pl.Enum(sorted({pattern for cues in patterns for pattern in cues}))
    table = np.array([[cues.get(each, 0.0) for each in known.categories] for cues in patterns])
    hits = (
        _spelt_out(texts)
        .select(cue=pl.col("text").str.extract_many(known.categories.implode(), overlapping=True))
        .with_row_index("row")
        .explode("cue")
        .drop_nulls()
        .with_columns(pl.col("cue").cast(known).to_physical())
        .unique()
        .collect()
    )
    rows, cues = hits["row"].to_numpy(), hits["cue"].to_numpy()
    sums = [np.bincount(rows, weights[cues], minlength=len(texts)) for weights in table]
    return np.column_stack(sums).astype(np.float64)


def word_cues(words: Sequence[str]) -> dict[str, float]:
    """Cues for a user's words or phrases, and their plurals. A last * stands for any ending."""
    plain = _spelt_out(pl.Series(words, dtype=pl.String)).collect()["text"]
    cues: dict[str, float] = {}
    for word, spelt in zip(words, plain, strict=True):
        cue = " ".join(part for part in spelt.split() if not part.startswith("_"))
        if not cue:
            raise InputError(f"{word!r} cannot describe a frame. Give a word or a phrase.")
        endings = ["*"] if word.rstrip().endswith("*") else ["", "s", "es"]
        cues |= {cue + ending: 1.0 for ending in endings}
    return cues


def example_cues(examples: Sequence[str], background: pl.Series) -> dict[str, float]:
    """Cues for the words of `examples` that are rare among the `background` texts.

    One word that two examples share puts a post in the frame. Of the others it takes three.
    """
    usual = tokens(background).group_by("stem").agg(posts=pl.col("row").n_unique())
    common = usual.filter(pl.col("posts") > max(COMMON * len(background), 20))
    words = tokens(pl.Series(examples, dtype=pl.String)).join(common, on="stem", how="anti")
    words = words.filter(~on_topic(words["word"]))
    weight = pl.when(pl.col("row").n_unique().over("stem") > 1).then(1.0).otherwise(0.375)
    return dict(words.select("word", weight).sort("word").iter_rows())


def _pattern(cue: str) -> str:
    return f" {cue[:-1]}" if cue.endswith("*") else f" {cue} "


def _spelt_out(texts: pl.Series) -> pl.LazyFrame:
    """Each `text` as lower-case words, emoji and marks, with a space on both sides of each."""
    texts = texts.cast(pl.String).fill_null("")
    text = TEXT.str.to_lowercase()
    for pattern, mark in MARKS.items():
        text = text.str.replace_all(pattern, mark)
    text = text.str.replace_many(SIGNS).str.replace_all(BETWEEN_WORDS, " ")
    shapes = (pl.when(holds).then(pl.lit(mark)) for mark, holds in SHAPES.items())
    spelt = pl.concat_str(pl.lit(""), text, *shapes, pl.lit(""), separator=" ", ignore_nulls=True)
    rows = pl.LazyFrame({"text": clean(texts), "link": texts.str.contains("://", literal=True)})
    return rows.select(text=spelt.str.replace_all("  +", " "))
