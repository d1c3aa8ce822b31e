import numpy as np
import pytest
from scipy.stats import spearmanr
from sklearn.metrics import accuracy_score, f1_score

from crowdtape.evaluation.classification import agreement, best_band


@pytest.mark.parametrize("classes", [[-1, 0, 1], [-1, 1]])
def test_agrees_with_scikit_learn_and_scipy(classes):
    random = np.random.default_rng(0)
    labels = random.choice(classes, 300)
    scores = (labels / 3 + random.normal(0, 0.4, 300)).round(1)
    called = np.where(abs(scores) < 0.25, 0, np.sign(scores))
    found = agreement(labels, scores, neutral_band=0.25)
    assert found.macro_f1 == pytest.approx(f1_score(labels, called, average="macro"))
    assert found.accuracy == pytest.approx(accuracy_score(labels, called))
    assert found.spearman == pytest.approx(spearmanr(labels, scores).statistic)


def test_a_constant_score_has_no_correlation():
    found = agreement([1, 0, 0, -1], [0, 0, 0, 0], neutral_band=0.1)
    assert (found.spearman, found.accuracy, found.macro_f1) == (None, 0.5, pytest.approx(2 / 9))


def test_the_best_band_parts_the_classes():
    assert best_band([-1, 0, 0, 1], [-0.5, -0.395, 0.1, 0.405]) == 0.4
