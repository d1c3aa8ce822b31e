import numpy as np
import pytest
from arch.bootstrap import CircularBlockBootstrap
from scipy import stats

from benchmarks.verdict_simulation import autoregressive
from crowdtape.evaluation.significance import block_length, bootstrap_interval, diebold_mariano


def test_diebold_mariano_follows_the_published_formula():
    gains = np.random.default_rng(0).normal(0.1, 1, 200)
    cosines = 13  # The whole part of 0.4 * 200 ** (2 / 3).
    phases = np.pi * np.outer(np.arange(1, cosines + 1), np.arange(200) + 0.5) / 200
    variance = np.mean((np.sqrt(2 / 200) * np.cos(phases) @ gains) ** 2)
    statistic = np.sqrt(200) * gains.mean() / np.sqrt(variance)
    assert diebold_mariano(gains) == pytest.approx(2 * stats.t.sf(abs(statistic), cosines))


def test_diebold_mariano_is_near_the_t_test_on_independent_days():
    gains = np.random.default_rng(1).normal(0.01, 1, 20_000)
    assert diebold_mariano(gains) == pytest.approx(stats.ttest_1samp(gains, 0).pvalue, abs=0.05)


def test_equal_losses_are_no_evidence():
    assert diebold_mariano(np.zeros(100), block=block_length(np.zeros(100))) == 1


def test_blocks_grow_with_dependence_and_cover_the_horizon():
    rng = np.random.default_rng(0)
    independent, sticky = autoregressive(0)(rng, 730), autoregressive(0.9)(rng, 730)
    assert block_length(independent) < 5 < 20 < block_length(sticky)
    assert block_length(independent, horizon=30) == 30


def test_interval_matches_arch():
    values = autoregressive(0.5)(np.random.default_rng(0), 600)
    theirs = CircularBlockBootstrap(10, values, seed=0).conf_int(np.mean, 4000, "percentile")
    ours = bootstrap_interval(values, block=10, draws=4000)
    assert ours == pytest.approx(theirs.ravel(), abs=0.01)
