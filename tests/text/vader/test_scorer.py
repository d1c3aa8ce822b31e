import random

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from vaderSentiment import vaderSentiment as reference

from benchmarks.vader_equality import REFERENCE, differing, real_texts
from crowdtape.text.vader.scorer import VaderScorer, polarity_scores
from crowdtape.text.vader.totals import _round

RULE_WORDS = [
    *"no or nor never so this without doubt least at very but but kind of not isn't".split(),  # noqa: SIM905
    *reference.SPECIAL_CASES,
    *["kind of", "sort of", "just enough", "barely", "extremely", "good", "bad", "love", "table"],
]
EMOJI = list(REFERENCE.emojis)

word = st.one_of(
    st.sampled_from(RULE_WORDS),
    st.sampled_from(list(REFERENCE.lexicon)),
    st.sampled_from(EMOJI),
    st.text(max_size=4),
)
casing = st.sampled_from([str, str.upper, str.title, str.swapcase])
edge = st.sampled_from(["", "", " ", " ", "!", "? ", "... ", "(", "\n", "\u00a0", "\x1c", "'"])
piece = st.builds(lambda word, case, edge: case(word) + edge + " ", word, casing, edge)


@settings(max_examples=200)
@given(st.lists(st.lists(piece, max_size=12).map("".join), min_size=1, max_size=4))
def test_equals_the_reference_on_made_up_sentences(texts):
    assert differing(pl.Series(texts)) == []


@given(st.lists(st.text(), min_size=1))
def test_equals_the_reference_on_any_unicode(texts):
    assert differing(pl.Series(texts)) == []


def test_equals_the_reference_where_its_rules_collide():
    pick = random.Random(0)
    words = [*RULE_WORDS, *map(str.upper, RULE_WORDS[::3])]
    texts = [" ".join(pick.choices(words, k=pick.randint(1, 9))) for _ in range(20_000)]
    assert differing(pl.Series(texts)) == []


def test_but_rescales_the_same_wrong_words_as_the_reference():
    pick = random.Random(0)
    by_valence = {valence: word for word, valence in REFERENCE.lexicon.items() if word.isalpha()}
    words = [by_valence[valence] for valence in (0.5, 1.0, 1.5, 2.0, 3.0, -1.0, -2.0, -3.0)]
    texts = [" ".join(pick.choices([*words, "but"], k=pick.randint(2, 40))) for _ in range(3000)]
    assert differing(pl.Series(texts)) == []


def test_every_entry_of_the_lexicons_is_found():
    entries = [*REFERENCE.lexicon, *EMOJI, *reference.BOOSTER_DICT, *reference.NEGATE]
    assert differing(pl.Series([f"it {entry} good" for entry in entries])) == []


def test_every_character_with_a_case_or_a_space_is_read_as_the_reference_reads_it():
    characters = map(chr, range(0x110000))
    special = [c for c in characters if c.islower() or c.istitle() or c.isspace()]
    assert differing(pl.Series([f"{c} GOOD" for c in special] + ["\u212aILL it", "İLL"])) == []


def test_equals_the_reference_on_a_sample_of_each_real_file(data):
    for source, texts in real_texts(data):
        count = min(len(texts), int(150_000 / texts.str.len_bytes().mean()))
        assert differing(texts.sample(count, seed=0)) == [], source


def test_long_texts_that_would_take_the_reference_hours():
    scores = polarity_scores(pl.Series(["😀" * 200_000, "good but bad " * 100_000]))
    assert scores.row(0) == (0.0, 0.286, 0.714, 1.0)  # "grinning face": 1.5 + 1 against 1.
    assert scores["compound"][1] == -1.0


@given(st.integers(-10_000, 10_000))
def test_near_ties_round_as_in_python(whole):
    assert _round((whole + 0.5) / 1e4, 1e4) == round((whole + 0.5) / 1e4, 4)


@pytest.mark.parametrize(
    ("texts", "scores"), [([], []), ([None], [None]), (["good", None, ""], [0.4404, None, 0.0])]
)
def test_a_null_is_not_scored(texts, scores):
    assert VaderScorer().score(pl.Series(texts, dtype=pl.String)).to_list() == scores
