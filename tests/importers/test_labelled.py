import polars as pl
import pytest

from crowdtape.errors import InputError
from crowdtape.importers.labelled import labelled_texts, text_column


@pytest.mark.parametrize(
    ("columns", "found"),
    [(["id", "Full Text"], "Full Text"), (["body", "Title"], "Title"), (["words"], "words")],
)
def test_finds_the_text(columns, found):
    assert text_column(pl.DataFrame(schema=columns)) == found


def test_lists_the_columns_when_it_cannot_tell():
    table = pl.DataFrame(schema=["a", "b"])
    with pytest.raises(InputError, match="--column: a, b"):
        text_column(table)
    with pytest.raises(InputError, match="no column named 'c'"):
        text_column(table, "c")


def read(labels, **options):
    table = pl.DataFrame({"text": "words", "label": labels})
    return labelled_texts(table, **options)["label"].to_list()


def test_reads_words_and_signed_numbers_and_skips_blanks():
    assert read(["Bullish", " neg", "neutral", None, ""]) == [1, -1, 0]
    assert read(["-1.0", "+1", "0"]) == [-1, 1, 0]
    assert read(["−1", "1.00e+00", "0e+00"]) == [-1, 1, 0]


@pytest.mark.parametrize("labels", [["0", "1"], ["0", "1", "2"], ["good", "bad"]])
def test_guesses_no_other_meaning(labels):
    with pytest.raises(InputError, match="--labels"):
        read(labels)


def test_takes_the_users_meanings():
    meanings = {"0": "negative", "1": "Positive", "2": "neutral"}
    assert read(["0", "1", "2"], meanings=meanings) == [-1, 1, 0]
    with pytest.raises(InputError, match="mean: 3"):
        read(["0", "3"], meanings=meanings)
