import math

import polars as pl
import pytest

from crowdtape.news.discount import count_mentions

WORDS = ["big", "odd", "sad", "good", "late"]


@pytest.mark.parametrize(
    ("posts", "expected"),
    [
        ([(f"u{n}", f"This is {word}") for n, word in enumerate(WORDS)], (5, 5, 5)),
        ([("bot", f"This is {word}") for word in WORDS], (5, 1, 1)),
        ([(None, f"This is {word}") for word in WORDS], (5, 5, 5)),
        ([(f"u{n}", "RT @desk: Big news") for n in range(5)], (5, 5, 5)),
        ([(f"u{n}", text) for n, text in enumerate(["https://a.example/1", None] * 2)], (4, 4, 4)),
        (
            [(w, f"@{w} Free COINS {n}! #{w} https://a.example/{w}") for n, w in enumerate(WORDS)],
            (5, 5, 1 + math.log(5)),
        ),
    ],
    ids=["crowd", "one account", "no authors", "reposts", "bare links", "ring"],
)
def test_counts(posts, expected):
    mentions = pl.DataFrame(posts, {"author": pl.String, "text": pl.String}, orient="row")
    mentions = mentions.with_columns(article_id=pl.lit("a"), published_at=0)
    counted = count_mentions(mentions.with_row_index("post_id").cast({"post_id": pl.String}))
    assert counted.select("mentions", "authors", "discounted").row(0) == pytest.approx(expected)
