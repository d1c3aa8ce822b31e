import numpy as np
import pytest
import statsmodels.api as sm
from sklearn import metrics

from crowdtape.calls import scores
from crowdtape.calls.odds import frequencies, logistic, to_chances, to_odds


def test_odds_by_hand():
    chances = np.array([[0.15, 0.8, 0.05]])
    assert np.exp(to_odds(chances)) == pytest.approx(np.array([[0.25, 3]]))
    assert to_chances(to_odds(chances)) == pytest.approx(chances)


def test_frequencies_count_only_earlier_known_days():
    expected = np.array([[1, 1, 1], [1, 2, 1], [1, 2, 1], [2, 2, 1]]) / [[3], [4], [4], [5]]
    assert frequencies(np.array([1, -1, 0, 2])) == pytest.approx(expected)


def test_logistic_matches_statsmodels_and_yields_to_its_prior():
    rng = np.random.default_rng(0)
    inputs, offset, weights = rng.normal(size=(300, 3)), rng.normal(size=300), rng.random(300)
    outcomes = (inputs[:, 0] + offset + rng.logistic(size=300) > 0).astype(float)
    theirs = sm.GLM(outcomes, inputs, sm.families.Binomial(), offset, var_weights=weights).fit()
    given = {"prior": np.full(3, 2), "weights": weights, "offset": offset}
    assert logistic(inputs, outcomes, penalty=np.zeros(3), **given) == pytest.approx(theirs.params)
    assert logistic(inputs, outcomes, penalty=np.full(3, 1e9), **given) == pytest.approx([2] * 3)


def test_scores_match_scikit_learn():
    rng = np.random.default_rng(0)
    labels, calls = rng.integers(3, size=(2, 200))
    chances = rng.dirichlet([2, 5, 2], 20)[rng.integers(20, size=200)]  # With ties.
    found = scores.of_calls(labels, calls)
    found |= scores.of_chances(labels, chances, np.full((200, 3), 1 / 3))
    moved, loss = labels != 1, metrics.log_loss(labels, chances)
    rise = chances[moved, 0] / chances[moved, 2]
    assert found == pytest.approx(
        {
            "accuracy": metrics.accuracy_score(labels, calls),
            "balanced_accuracy": metrics.balanced_accuracy_score(labels, calls),
            "log_loss": loss,
            "skill": 1 - loss / np.log(3),
            "move_auc": metrics.roc_auc_score(moved, 1 - chances[:, 1]),
            "direction_auc": metrics.roc_auc_score(labels[moved] == 0, rise),
        }
    )


def test_without_a_move_there_is_no_auc():
    chances = np.full((2, 3), 1 / 3)
    assert scores.of_chances(np.array([1, 1]), chances, chances)["move_auc"] is None


def test_reliability_by_hand():
    chances = np.array([[said / 2, 1 - said, said / 2] for said in (0.01, 0.03, 0.4)])
    table = scores.reliability(np.array([1, 2, 0]), chances)
    assert table.to_numpy() == pytest.approx(np.array([[0.02, 0.5, 2], [0.4, 1, 1]]))
