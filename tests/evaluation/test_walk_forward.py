import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from crowdtape.evaluation.walk_forward import walk_forward

DAYS = np.arange("2024-01-01", "2024-01-08", dtype="datetime64[D]")


@pytest.mark.parametrize(
    ("horizon", "options", "expected"),
    [
        (1, {}, [([0, 1, 2, 3], [4, 5, 6])]),
        (1, {"step": 2}, [([0, 1, 2, 3], [4, 5]), ([0, 1, 2, 3, 4, 5], [6])]),
        (1, {"step": 2, "window": 2}, [([2, 3], [4, 5]), ([4, 5], [6])]),
        (3, {"step": 2}, [([0, 1], [4, 5]), ([0, 1, 2, 3], [6])]),
    ],
)
def test_boundaries(horizon, options, expected):
    folds = walk_forward(DAYS, DAYS + horizon, first_test=4, **options)
    assert [(f.train.tolist(), f.test.tolist()) for f in folds] == expected


def test_a_row_that_never_settles_is_never_learned_from():
    (fold,) = walk_forward([0.0, 1, 2], [np.nan, 2, 3], first_test=2)
    assert fold.train.tolist() == [1]


@pytest.mark.parametrize(("made", "settled"), [([1, 0], [2, 2]), ([0, 1], [1, 1])])
def test_impossible_times_are_refused(made, settled):
    with pytest.raises(ValueError, match="must"):
        list(walk_forward(made, settled, first_test=1))


@given(
    st.lists(st.tuples(st.integers(0, 50), st.integers(1, 20)), min_size=2),
    st.integers(1, 5),
)
def test_training_outcomes_precede_every_forecast_of_the_fold(rows, step):
    made, wait = np.array(sorted(rows)).T
    folds = list(walk_forward(made, made + wait, first_test=1, step=step))
    assert np.concatenate([f.test for f in folds]).tolist() == list(range(1, len(rows)))
    for fold in folds:
        assert np.all((made + wait)[fold.train] <= made[fold.test].min())
