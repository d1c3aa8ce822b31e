import math

import numpy as np
import polars as pl
import pytest
from scipy.signal import lfilter
from statsmodels.stats.multitest import multipletests

from crowdtape.frames import quality
from crowdtape.frames.shares import change_p_value, holm, momentum_p_value
from crowdtape.text.words import tokens


def words(*texts):
    return tokens(pl.Series(texts))


def wandering(random, days, memory):
    return lfilter([1], [1, -memory], random.normal(size=days + 50))[50:]


def test_top_words_mark_a_frame_out_in_their_commonest_spelling():
    found = words("coin taxes", "coin taxes", "coin tax", "coin chart", "coin chart", "coin moon")
    best = quality.top_words(found, pl.Series(list("aaabbb")), 1).sort("frame")
    assert best.rows() == [("a", ["tax"], ["taxes"]), ("b", ["chart"], ["chart"])]


def test_coherence_by_hand():
    found = words("cat dog", "cat dog", "cat", "fish")
    npmi = math.log(0.5 / (0.75 * 0.5)) / -math.log(0.5)
    assert quality.coherence(found, 4, ["cat", "dog"]) == pytest.approx(npmi)
    assert quality.coherence(found, 4, ["cat", "dog", "fish"]) == pytest.approx((npmi - 2) / 3)


def test_stability_ignores_how_clusters_are_numbered():
    assert quality.stability([[0, 0, 1, 1], [1, 1, 0, 0]]) == 1
    assert quality.stability([[0, 0, 1, 1], [0, 1, 0, 1]]) == pytest.approx(-0.5)
    assert quality.stability([[0, 1]]) is None


def test_the_checks_tell_real_frames_from_shuffled_ones(make_posts):
    posts = make_posts(30)
    found, real = tokens(posts["text"]), posts["subject"]
    shuffled = real.gather(np.random.default_rng(1).permutation(posts.height))
    assert quality.chi_squared(found, real).p_value < 1e-9
    assert quality.chi_squared(found, shuffled).cramers_v < 0.25
    assert quality.against_topics(found, real)[1] > 0.5
    assert quality.against_topics(found, shuffled)[1] < 0.05
    places = quality.svd_map(found, posts.height).with_columns(real)
    within = places.select(pl.col("x", "y").std().over("subject").max()).row(0)
    assert max(within) < places["x"].std() / 4


def test_holm_agrees_with_statsmodels():
    p_values = [0.01, 0.04, 0.03, 0.03, 0.6]
    expected = multipletests(p_values, method="holm")[1]
    assert holm([*p_values, None]) == pytest.approx([*expected, None])


def test_a_change_is_judged_by_days_however_many_posts_there_are():
    random = np.random.default_rng(0)

    def period(share):
        shares = share + 0.02 * wandering(random, 90, 0.7)
        return np.column_stack([shares * 1e6, np.full(90, 1e6)])

    assert np.mean([change_p_value(period(0.3), period(0.3)) < 0.05 for _ in range(300)]) < 0.09
    assert np.mean([change_p_value(period(0.3), period(0.35)) < 0.05 for _ in range(50)]) > 0.9
    assert change_p_value(period(0.3)[:3], period(0.9)) is None


def test_momentum_is_not_fooled_by_runs_of_days():
    random = np.random.default_rng(0)

    def p_value(effect):
        moves = np.where(wandering(random, 400, 0.9) > 1, "buy", "hold")
        return momentum_p_value(wandering(random, 400, 0.9) + effect * (moves == "buy"), moves)

    assert np.mean([p_value(0) < 0.05 for _ in range(300)]) < 0.09
    assert np.mean([p_value(4) < 0.05 for _ in range(50)]) > 0.9
    assert momentum_p_value(np.arange(9.0), np.array(["hold"] * 9)) is None
