from datetime import UTC, date, datetime
from itertools import product

import numpy as np
import pandas as pd
import polars as pl
import pytest
from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

from crowdtape.errors import InputError, NotEnoughDataError
from crowdtape.studies.sentiment import evaluate, explain, score, score_table, train

GOOD, BAD = "Bitcoin soars to a record", "Exchange hacked, funds stolen"


def test_scores_come_back_in_the_form_of_the_texts():
    good, bad = score(GOOD), score(BAD)
    assert good > 0 > bad
    assert score([GOOD, None, BAD, np.nan]) == [good, None, bad, None]
    assert score(text for text in (GOOD, BAD)) == score(np.array([GOOD, BAD])) == [good, bad]
    assert score(pl.Series([GOOD, None], dtype=pl.Categorical)).to_list() == [good, None]
    assert score([]) == []


@pytest.mark.parametrize("dtype", ["str", "string", "object", "category"])
def test_a_pandas_column_keeps_its_index(dtype):
    found = score(pd.Series([BAD, None], index=[7, 3], dtype=dtype))
    assert found[7] == score(BAD)
    assert np.isnan(found[3])


@pytest.mark.parametrize("texts", [5, [1, 2], {"a": "b"}, pl.DataFrame({"text": ["a"]}), [b"up"]])
def test_refuses_what_is_not_text(texts):
    with pytest.raises(InputError):
        score(texts)


def test_half_an_emoji_does_no_harm():
    assert score(GOOD + "\ud83d") > 0


def test_scores_the_text_as_given_unless_asked_to_clean():
    text, reference = "<b>great</b> news", SentimentIntensityAnalyzer().polarity_scores
    assert score(text, model="vader") == reference(text)["compound"] == 0
    assert score(text, model="vader", clean=True) == reference("great news")["compound"]


def test_a_table_loses_none_of_its_columns():
    table = pl.DataFrame({"sentiment": ["a", "b"], "sentiment_original": 1, "text": [BAD, None]})
    scored = score_table(table)
    assert scored[:, :3].rows() == table.rows()
    assert scored["sentiment", "sentiment_label"].rows() == [(score(BAD), -1), (None, None)]


def test_only_crypto_explains():
    assert explain(BAD).sentiment == score(BAD)
    with pytest.raises(InputError, match="cannot explain"):
        explain(BAD, model="vader")


def test_evaluates_by_hand():
    table = evaluate(["good", "bad", "table", "chair"], [1, -1, 0, 1], models=["vader"])
    assert table["scorer", "accuracy"].rows() == [("vader", 0.75), ("commonest label", 0.5)]
    assert table["macro_f1"].to_list() == pytest.approx([(1 + 2 / 3 + 2 / 3) / 3, 2 / 9])


def test_without_neutral_labels_only_the_sign_counts():
    faint = "not quite good or bad, meh"
    sign = "positive" if score(faint) > 0 else "negative"
    assert evaluate([faint, GOOD, BAD], [sign, "positive", "negative"])["accuracy"][0] == 1


@pytest.fixture(scope="module")
def dialect():
    """Made-up slang, in which two names happen to go with the label too."""
    words = {"glorpy": 1, "zwunked": -1, "plain": 0, "Qxzv": -1, "solana": 1}
    frames = product(["this is", "it looks", "feels", "all"], ["today", "now", "here", "again"])
    return pl.DataFrame(
        {"text": f"{before} {word} {after}", "label": label}
        for (before, after), (word, label) in product(frames, words.items())
    )


def test_training_learns_new_words_but_no_names(dialect, tmp_path):
    adapted, path = train(dialect["text"], dialect["label"]), tmp_path / "mine.safetensors"
    adapted.save(path)
    glorpy, zwunked, *names = score(["so glorpy", "so zwunked", "so Qxzv", "so solana"], model=path)
    assert glorpy > 0.3 > -0.3 > zwunked
    assert names[0] == names[1]
    assert adapted.trial["accuracy"][1] > adapted.trial["accuracy"][0]
    assert score(GOOD, model=path) > 0 > score(BAD, model=path)
    assert adapted.scorer.trained_until == datetime.now(UTC).date()


def test_a_model_is_never_dated_before_its_parent(dialect):
    adapted = train(dialect["text"], dialect["label"], until=date(2020, 1, 1))
    assert adapted.scorer.trained_until == date(2023, 12, 31)


def test_the_trial_cannot_be_won_by_memory():
    random = np.random.default_rng(0)
    words = "one two three four five six red blue cat dog up down"
    texts = [" ".join(random.choice(words.split(), 7)) for _ in range(400)]
    trial = train(texts * 3, list(random.choice([-1, 1], 400)) * 3).trial
    assert trial["texts"][1] == 80
    assert trial["accuracy"][1] < 0.65


def test_training_needs_enough_labels():
    with pytest.raises(NotEnoughDataError, match="50 distinct texts"):
        train([GOOD, BAD] * 50, [1, -1] * 50)
