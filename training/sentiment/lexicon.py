"""Set the words of words.toml in short sentences, which teach slang, emoji and negation."""

import tomllib

import polars as pl

from training.sentiment.corpus import GRADES, HERE

# Each frame has the share of the word's own tone that the sentence keeps. Xyz stands for a name.
FRAMES = {
    "adjectives": {
        "{}": 1.0,
        "Xyz is {}": 1.0,
        "this is {}": 1.0,
        "I think Xyz is really {}": 1.0,
        "not {}": -0.6,
        "Xyz is not {}": -0.6,
        "this isn't {} at all": -0.6,
        "Xyz is no longer {}": -0.6,
        "I don't think it's {}": -0.6,
    },
    "verbs": {
        "Xyz will {}": 1.0,
        "it's going to {}": 1.0,
        "Xyz is about to {}": 1.0,
        "Xyz will not {}": -0.6,
        "it won't {}": -0.6,
        "Xyz will never {}": -0.6,
        "Xyz is unlikely to {}": -0.6,
        "Xyz did not {}": -0.6,
    },
    "moves": {"Xyz {} 20%": 1.0, "Xyz price {} 5% today": 1.0, "Xyz {} to $100": 1.0},
    "phrases": {"{}": 1.0, "Xyz {}": 1.0, "{} today, Xyz": 1.0},
}


def entries() -> list[tuple[str, str, float]]:
    """Each word or phrase, its part of speech and its tone."""
    parts = tomllib.loads((HERE / "words.toml").read_text(encoding="utf-8"))
    return [
        (word.strip(), part, GRADES[int(grade)])
        for part, grades in parts.items()
        for grade, words in grades.items()
        for word in words.split(",")
    ]


def sentences() -> pl.DataFrame:
    """Every entry in every frame for its part of speech."""
    rows = [
        (frame.format(word), tone * kept, "lexicon", False)
        for word, part, tone in entries()
        for frame, kept in FRAMES[part].items()
    ]
    return pl.DataFrame(rows, schema=["text", "target", "source", "held_out"], orient="row")
