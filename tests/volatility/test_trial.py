from datetime import date

import numpy as np
import pytest

from crowdtape.volatility.models import MODELS
from crowdtape.volatility.trial import try_text

DAYS = {"start": date(2020, 6, 1), "end": date(2021, 5, 1)}


@pytest.fixture(scope="module")
def hinted(candles, history):
    shocks = np.random.default_rng(0).normal(0, 0.5, 501)
    return history(candles(500, per_day=6, shocks=shocks[:-1]), series_hint=shocks[1:])


@pytest.mark.parametrize("name", ["default", "log-har"])
def test_a_planted_effect_is_found(name, hinted):
    verdict = try_text(MODELS[name], hinted, **DAYS)
    assert verdict.outcome == "helped"
    assert len(verdict.evidence.placebo_gains) == 19
    assert ("given to the default model" in verdict.sentence) == (name == "log-har")


def test_noise_is_not_and_trees_are_tried_with_several_seeds(candles, history, news):
    past = history(candles(300), **news(300))
    assert try_text(MODELS["default"], past, **DAYS).outcome in ("no edge", "hurt")
    evidence = try_text(MODELS["xgboost-static"], past, variants=4, **DAYS).evidence
    assert len(set(evidence.seed_gains)) == 3
    assert evidence.variants == 4


def test_no_text_and_too_little(hinted):
    assert try_text(MODELS["default"], hinted.reading([]), **DAYS).outcome == "no text"
    month = {"start": date(2020, 6, 1), "end": date(2020, 6, 30)}
    assert try_text(MODELS["ols"], hinted, **month).outcome == "too few days"
