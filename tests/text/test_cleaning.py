import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from crowdtape.text.cleaning import clean

CASES = {
    "<p>Up <b>big</b>.</p><p>Buy</p>": "Up big. Buy",
    "one<br/>two<script>var good = 1 < 2</script><!-- bad -->": "one two",
    'See <a href="https://a.io/bad">this</a>!': "See this!",
    "I <3 it, and 1 < 2 > 0": "I <3 it, and 1 < 2 > 0",
    "fish &amp; chips&nbsp;&#x1F680; &lt;b&gt; AT&T &nosuch;": "fish & chips 🚀 <b> AT&T &nosuch;",
    "read https://a.io/x?y=1&z=%20#top. Then www.scam.org, now": "read. Then, now",
    "nice HTTPS://A.IO/Win🚀": "nice 🚀",
    "wowpic.twitter.com/abc123 (https://a.io/Foo_(bar))": "wow ( )",
    "[good news](https://a.io/Foo_(bar)) and [rules](/r/bad/wiki)": "good news and rules",
    "awww.that is sweet": "awww.that is sweet",
    "  a\t\tb\r\n\n&#x200B;\nc\u00a0d  ": "a b c d",
    "great ! up .5 today , ok": "great! up .5 today, ok",
    "don’t": "don't",
    "$BTC #hodl -20% :) ❤️ 👨‍👩‍👧 GOOD 比特币": "$BTC #hodl -20% :) ❤️ 👨‍👩‍👧 GOOD 比特币",
    "https://a.io": "",
    "": "",
    None: None,
}


@pytest.mark.parametrize(("text", "cleaned"), CASES.items())
def test_clean(text, cleaned):
    assert clean(pl.Series([text])).to_list() == [cleaned]


def test_the_column_that_was_given_is_left_as_it_was():
    texts = pl.Series(list(CASES))
    assert clean(texts).to_list() == list(CASES.values())
    assert texts.to_list() == list(CASES)


pieces = st.sampled_from([*filter(None, CASES), "<", ">", "&", "amp;", "&amp", "](", " "])


@given(st.lists(st.lists(pieces | st.text(max_size=3), max_size=5).map("".join), min_size=1))
def test_no_text_alters_another(texts):
    assert clean(pl.Series(texts)).to_list() == [clean(pl.Series([text]))[0] for text in texts]
