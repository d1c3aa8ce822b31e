import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from crowdtape.text.crypto.tokens import token_table


def tokens(text):
    return token_table(pl.Series([text]))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Bitcoin’s NOT dead!!!", ["Bitcoin’s", "NOT", "dead", "!!!"]),
        ("down -20.5% (+3) to $20,000k", ["down", "-", "20.5%", "+", "3", "to", "$", "20,000k"]),
        ("sell-off 10-20", ["sell", "off", "10", "20"]),
        ("see https://a.example/crash?x=1 now", ["see", "now"]),
        ("@a_b: $BTC #bullish", ["@a_b", ":", "$BTC", "bullish"]),
        ("ups &amp; downs, S&P", ["ups", "downs", ",", "S", "P"]),
        ("up🚀🚀👍🏽⬆️ :)", ["up", "🚀", "🚀", "👍", "⬆", ":)"]),
        ("“café” 比特币 'quoted'", ["café", "比特币", "quoted"]),
        (" \n…—", []),
    ],
)
def test_cuts(text, words):
    assert tokens(text)["word"].to_list() == words


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("MOON", "mooooon", True),
        ("don't", "DON’T", True),
        ("2017", "2022.5", True),
        ("15%", "99.9%", True),
        ("$HOPE", "@crash", True),
        ("5%", "50%", False),
        ("20k", "20x", False),
        ("$hope", "hope", False),
        ("god", "good", False),
        ("📈", "📉", False),
    ],
)
def test_which_spellings_are_one_token(one, other, same):
    assert (tokens(one)["key"].item() == tokens(other)["key"].item()) is same


@given(st.lists(st.text() | st.text("ab1.,%$@&;:/'’-( 🚀é"), min_size=1, max_size=5))
def test_tokens_are_whole_characters_and_never_reach_into_the_next_text(texts):
    together = token_table(pl.Series(texts))
    for row, text in enumerate(texts):
        alone = tokens(text).drop("row")
        assert together.filter(row=row).drop("row").equals(alone)
        assert all(word and word in text for word in alone["word"])
