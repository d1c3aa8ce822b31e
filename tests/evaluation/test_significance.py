import numpy as np
import pytest
from arch.bootstrap import CircularBlockBootstrap, optimal_block_length
from scipy import stats

from benchmarks.verdict_simulation import autoregressive
from crowdtape.evaluation.significance import block_length, bootstrap_interval, diebold_mariano


def test_diebold_mariano_follows_the_published_formula():
    gains = np.random.default_rng(0).normal(0.1, 1, 100)
    cosines = 8  # The whole part of 0.4 * 100 ** (2 / 3).
    phases = np.pi * np.outer(np.arange(1, cosines + 1), np.arange(100) + 0.5) / 100
    variance = np.mean((np.sqrt(2 / 100) * np.cos(phases) @ gains) ** 2)
    statistic = np.sqrt(100) * gains.mean() / np.sqrt(variance)
    assert diebold_mariano(gains) == pytest.approx(2 * stats.t.sf(abs(statistic), cosines))


def test_diebold_mariano_p_values_are_uniform_on_noise():
    samples = np.random.default_rng(1).normal(size=(500, 365))
    assert stats.kstest([diebold_mariano(gains) for gains in samples], "uniform").pvalue > 0.05


def test_equal_losses_are_no_evidence():
    assert diebold_mariano(np.zeros(100), block=block_length(np.zeros(100))) == 1


def test_blocks_grow_with_dependence_and_cover_the_horizon():
    rng = np.random.default_rng(0)
    independent, sticky = autoregressive(0)(rng, 730), autoregressive(0.9)(rng, 730)
    assert block_length(independent) < 5 < 20 < block_length(sticky)
    assert block_length(independent, horizon=30) == 30


@pytest.mark.parametrize("stickiness", [-0.5, 0, 0.5, 0.9, 0.99])
@pytest.mark.parametrize("days", [60, 730])
def test_block_length_matches_arch(stickiness, days):
    rng = np.random.default_rng(0)
    samples = [autoregressive(stickiness)(rng, days) for _ in range(20)]
    theirs = np.ceil(optimal_block_length(np.column_stack(samples))["circular"]).clip(1, days // 4)
    assert [block_length(values) for values in samples] == theirs.tolist()


def test_interval_matches_arch():
    values = autoregressive(0.5)(np.random.default_rng(0), 600)
    theirs = CircularBlockBootstrap(10, values, seed=0).conf_int(np.mean, 4000, "percentile")
    ours = bootstrap_interval(values, block=10, draws=4000)
    assert ours == pytest.approx(theirs.ravel(), abs=0.01)
