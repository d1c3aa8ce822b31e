"""Reads the lexicons of the vaderSentiment package into the arrays that the kernels take."""

from collections.abc import Mapping
from functools import cache
from typing import NamedTuple

import numpy as np
import polars as pl
from vaderSentiment import vaderSentiment as reference

from crowdtape.text.buffers import Floats, buffers_of
from crowdtape.text.vader import words
from crowdtape.text.vader.rules import NAMED, Lexicon
from crowdtape.text.vader.words import Spellings, Vocabulary

LAST_CASED_PLANE_END = 0x20000
KELVIN_SIGN = "\u212a"  # The one character beyond ASCII whose lower case is within it.


class Tables(NamedTuple):
    spellings: Spellings
    vocabulary: Vocabulary
    lexicon: Lexicon


@cache
def load_tables() -> Tables:
    analyzer = reference.SentimentIntensityAnalyzer()
    boosts, negations = reference.BOOSTER_DICT, set(reference.NEGATE)
    phrases = [phrase for phrase in (*reference.SPECIAL_CASES, *boosts) if " " in phrase]
    first = dict.fromkeys(["", "n't", *NAMED.split(), *" ".join(phrases).split()])
    # The reference looks words up in lower case, so it never finds an entry with a capital.
    known = [word for word in (*analyzer.lexicon, *boosts, *negations) if word == word.lower()]
    ids = {word: index for index, word in enumerate(first | dict.fromkeys(known))}
    lexicon = Lexicon(
        valence=np.array([analyzer.lexicon.get(word, np.nan) for word in ids]),
        boost=np.array([boosts.get(word, 0.0) for word in ids]),
        negates=np.array([word in negations or "n't" in word for word in ids]),
        idioms=_phrase_rows(reference.SPECIAL_CASES, ids),
        boosting_phrases=_phrase_rows(boosts, ids),
        last_phrase_word=len(first) - 1,
    )
    vocabulary = words.index_words(*buffers_of(pl.Series(list(ids))))
    return Tables(_spellings(analyzer.emojis), vocabulary, lexicon)


def _phrase_rows(values: Mapping[str, float], ids: Mapping[str, int]) -> Floats:
    rows = [
        [-1, *(ids[word] for word in phrase.split()), value][-4:]
        for phrase, value in values.items()
        if " " in phrase
    ]
    return np.array(rows, np.float64)


def _spellings(emoji_names: Mapping[str, str]) -> Spellings:
    characters = np.arange(LAST_CASED_PLANE_END, dtype=np.uint32).view("U1")
    spellings = [words.OTHER_UNCASED, b" ", words.OTHER_UPPER, words.OTHER_LOWER, b"K"]
    kinds = [
        np.strings.isspace(characters),
        np.strings.isupper(characters),
        np.strings.islower(characters) | np.strings.istitle(characters),
    ]
    row_of = np.select(kinds, [1, 2, 3]).astype(np.uint16)
    row_of[ord(KELVIN_SIGN)] = 4
    for emoji, name in emoji_names.items():
        if len(emoji) == 1:  # The reference goes by characters, so it never finds a sequence.
            row_of[ord(emoji)] = len(spellings)
            spelled = (c.encode() if c.isascii() else spellings[row_of[ord(c)]] for c in name)
            spellings.append(b" " + b"".join(spelled))
    offsets = np.cumsum([0, *map(len, spellings)])
    return Spellings(row_of, np.frombuffer(b"".join(spellings), np.uint8), offsets)
