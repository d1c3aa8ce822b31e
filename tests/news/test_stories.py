import polars as pl
import pytest

from crowdtape.news.stories import group_stories


@pytest.mark.parametrize(
    ("first", "second", "same"),
    [
        (
            ("SEC approves first spot Bitcoin ETF after years of delay", "a", ["BTC"]),
            ("First spot bitcoin ETF: SEC approves after years of delay - B", "b", []),
            True,
        ),
        (("Bitcoin miners sell reserves", "a", []), ("Bitcoin ETF is delayed", "b", []), False),
        (
            ("Bitcoin price analysis: bulls defend key support", "a", ["BTC"]),
            ("Solana price analysis: bulls defend key support", "b", ["SOL"]),
            False,
        ),
        (
            ("What happened in crypto markets on Monday", "a", []),
            ("What happened in crypto markets on Tuesday", "a", []),
            False,
        ),
        (("Bitcoin news", "a", []), ("Bitcoin news", "b", []), False),
        ((None, "a", []), (None, "b", []), False),
    ],
    ids=["reworded", "one word shared", "other coin", "own series", "too short", "no words"],
)
def test_what_is_a_copy(first, second, same):
    schema = {"headline": pl.String, "publisher": pl.String, "coins": pl.List(pl.String)}
    stories = group_stories(pl.DataFrame([first, second], schema, orient="row"), [1, 0])
    assert [story.tolist() for story in stories] == ([[1, 0]] if same else [[1], [0]])
