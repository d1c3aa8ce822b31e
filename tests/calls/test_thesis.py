import numpy as np
import polars as pl
import pytest

from crowdtape.calls.features import prepare
from crowdtape.calls.models import find_model
from crowdtape.calls.thesis import Trial, balanced_sample
from crowdtape.errors import NotEnoughDataError
from tests.calls.markets import as_days, as_read, chatter, closes

PRICES = closes(200)
MOVES = as_days(PRICES).table.select("day", "move").drop_nulls()
BAYES = find_model("naive-bayes")


def labelled(foresight=0):
    return as_read(chatter(PRICES, foresight=foresight)).join(MOVES, on="day")


def trial(posts, tag=None):
    """`tag` gives each post one more word."""
    posts = posts if tag is None else posts.with_columns(text=pl.format("{} w{}", "text", tag))
    return Trial.of(prepare(balanced_sample(posts, 450), []))


def test_samples_are_balanced_and_nested():
    small, large = (balanced_sample(labelled(), size) for size in (90, 10**6))
    assert small["move"].value_counts()["count"].to_list() == [30] * 3
    assert large["move"].value_counts()["count"].n_unique() == 1
    assert set(small["id"]) < set(large["id"])
    with pytest.raises(NotEnoughDataError, match="lower --threshold"):
        balanced_sample(labelled().filter(pl.col("move") != "buy"), 90)


def test_shuffling_keeps_days_whole_and_classes_even():
    real = trial(labelled())
    shuffled = real.shuffled()
    assert len(set(zip(shuffled.days, shuffled.labels, strict=True))) == len(set(real.days))
    assert np.bincount(shuffled.labels) == pytest.approx([150] * 3, abs=6)
    assert np.mean(shuffled.labels == real.labels) < 0.45


def test_a_true_signal_survives_walking_forward_but_not_shuffling():
    real = trial(labelled(foresight=1))
    assert min(real.accuracy(BAYES), real.forward(BAYES)) > 0.95
    assert real.shuffled().accuracy(BAYES) < 0.5


def test_words_that_name_the_day_fool_folds_of_posts_alone():
    dated = trial(labelled(), pl.col("day").dt.ordinal_day())
    assert min(dated.accuracy(BAYES), dated.shuffled().accuracy(BAYES)) > 0.6
    assert max(dated.accuracy(BAYES, by_day=True), dated.forward(BAYES)) < 0.45


def test_groups_built_from_all_posts_leak_and_so_do_copies():
    noise = trial(labelled(), pl.col("id"))
    grouped = find_model("naive-bayes", ["group"])
    assert noise.accuracy(grouped) > 0.6
    assert noise.accuracy(grouped, learn_from_all=False) < 0.45
    assert noise.oversampled(0.1).accuracy(BAYES) > 0.6
