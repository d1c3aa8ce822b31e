"""The `vader` scorer."""

from datetime import date

import numpy as np
import polars as pl

from crowdtape.text.buffers import Bytes, Floats, Integers, map_chunks, with_nulls_of
from crowdtape.text.vader.rules import apply_but, word_valences
from crowdtape.text.vader.tables import load_tables
from crowdtape.text.vader.totals import SCORES, total_scores
from crowdtape.text.vader.words import spell_out, split_words


class VaderScorer:
    """VADER's compound score, for the text as given."""

    name = "vader"
    version = "3.3.2"
    neutral_band = 0.05
    trained_until: date | None = date(2014, 6, 1)  # The lexicon was rated for the 2014 paper.

    def score(self, texts: pl.Series) -> pl.Series:
        return polarity_scores(texts)["compound"].rename("sentiment")


def polarity_scores(texts: pl.Series) -> pl.DataFrame:
    """`neg, neu, pos, compound` of each text, as vaderSentiment 3.3.2 gives them; null for null."""
    spellings, vocabulary, lexicon = load_tables()

    def score_chunk(data: Bytes, offsets: Integers) -> Floats:
        words = split_words(*spell_out(data, offsets, spellings), vocabulary)
        valences = word_valences(words, lexicon)
        apply_but(words, valences)
        return total_scores(words, valences)

    columns = np.concatenate(map_chunks(score_chunk, texts)).T
    return pl.DataFrame(
        with_nulls_of(texts, pl.Series(name, column))
        for name, column in zip(SCORES, columns, strict=True)
    )
