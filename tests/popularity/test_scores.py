import numpy as np
import polars as pl
import pytest
from sklearn.metrics import ndcg_score

from crowdtape.popularity.chances import top_chance
from crowdtape.popularity.exploration import explore
from crowdtape.popularity.scores import bootstrap, ndcg, summarize, top_mape


def test_top_mape_is_over_the_highest_true_counts():
    assert top_mape(np.array([99, 15, 5.0]), np.array([1, 10, 20.0]), 2) == (0.5 + 0.75) / 2
    assert np.isnan(top_mape(np.ones(2), np.zeros(2), 2))


def test_ndcg_agrees_with_scikit_learn_on_ties_too():
    predicted, actual = np.random.default_rng(0).poisson(3, (2, 200)).astype(float)
    assert ndcg(predicted, actual, 20) == pytest.approx(ndcg_score([actual], [predicted], k=20))


def test_the_summary_by_hand():
    edges = {"lo80": 1.0, "hi80": 3.0, "lo95": 0.0, "hi95": 7.0}
    forecasts = pl.DataFrame({"hour": 1, "predicted": 3.0, "actual": [3.0, 7.0], **edges})
    half = np.log(2) / 2
    assert summarize(forecasts).row(0) == pytest.approx(
        (1, 2, half, 4 / 7, 0.5, 1, 2 * half, 6 * half)
    )


def test_the_bootstrap_brackets_the_whole_samples_figure():
    rng = np.random.default_rng(0)
    actual = rng.lognormal(2, 1, 2000)
    predicted = actual * rng.uniform(0.5, 1.5, 2000)
    (row,) = bootstrap(
        pl.DataFrame({"hour": 5, "predicted": predicted, "actual": actual})
    ).to_dicts()
    assert row["mape_low"] < top_mape(predicted, actual, 100) < row["mape_high"]
    assert row["ndcg_low"] < ndcg(predicted, actual, 100) < row["ndcg_high"]


def test_ten_places_are_shared_out_by_merit():
    sure, even, hopeless = [900.0] * 5, [5, 10, 20, 40, 80.0], [0.0] * 5
    chances = top_chance(np.array([sure] * 5 + [even] * 10 + [hopeless] * 20))
    assert chances.sum() == pytest.approx(10)
    assert chances == pytest.approx([1] * 5 + [0.5] * 10 + [0] * 20, abs=0.1)


def test_exploration_by_hand(curves_of):
    curves = curves_of(
        [[6] * 24, [0] * 11 + [4] * 13],
        published_at=["2022-05-02T10:00Z", "2022-05-07T10:00Z"],
        publisher=["a", "b"],
    )
    found = explore(curves.with_columns(coins=pl.Series([["BTC"], ["BTC", "ETH"]])))
    assert (found.hours_until(0.5), found.hours_until(0.9)) == (1, 12)
    assert found.weekdays.select("weekday", "mean").rows() == [("Monday", 6), ("Saturday", 4)]
    assert found.publishers["publisher"].to_list() == ["a", "b"]
    assert found.coins.select("coin", "mentions").rows() == [("BTC", 10), ("ETH", 4)]
