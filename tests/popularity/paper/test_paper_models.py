import numpy as np
import polars as pl
import pytest

from crowdtape.errors import NotEnoughDataError
from crowdtape.popularity.curves import snapshot
from crowdtape.popularity.paper.autoregression import Extrapolation, Forest, Linear
from crowdtape.popularity.paper.inputs import CONCEPTS, Flags, balanced, series

HOURS = np.arange(1, 25)


def test_the_balanced_set_has_equal_parts(curves_of):
    sample = balanced(curves_of([[n] * 24 for n in range(200)]), np.random.default_rng(0))
    assert np.histogram(sample["h24"], [0, 150, 190, 200])[0].tolist() == [10, 10, 10]
    assert sample["id"].is_unique().all()
    with pytest.raises(NotEnoughDataError, match="20 finished"):
        balanced(sample.head(19), np.random.default_rng(0))


def test_flags_mark_concepts_and_the_most_mentioned_publishers(curves_of):
    titles = ["BTC hacked", *["Ethernet"] * 10, None]
    curves = curves_of([[n] * 24 for n in range(12)], title=titles, publisher=list("abcdefghijkl"))
    flags = Flags.of(curves)
    assert flags.publishers == tuple("lkjihgfedc")
    concepts, publishers = np.hsplit(flags.features(curves), [len(CONCEPTS)])
    assert concepts.sum(axis=1).tolist() == [2] + [0] * 11
    assert publishers.sum(axis=1).tolist() == [0, 0] + [1] * 10


def test_hours_not_observed_lie_on_a_line(curves_of):
    known = snapshot(curves_of([[np.nan, np.nan, *[6] * 22]]), 3)
    np.testing.assert_array_equal(series(known)[0, :4], [2, 4, 6, np.nan])


@pytest.mark.parametrize(("age", "points"), [(1, [0, 1]), (5, [3, 4, 5])])
def test_extrapolation_agrees_with_polyfit(curves_of, age, points):
    line = np.polyfit(points, np.square(points), 1)
    paths = Extrapolation().paths(snapshot(curves_of([HOURS**2]), age))
    assert paths[0, -1] == pytest.approx(np.polyval(line, 24))


@pytest.mark.parametrize("order", [3, 5])
def test_linear_autoregression_recovers_a_recurrence(curves_of, order):
    shape = 1 - 0.8**HOURS
    model = Linear(order).fit(curves_of([size * shape for size in range(1, 101)]))
    forecast = model.predict(snapshot(curves_of([70.5 * shape]), 5))
    assert forecast.final["predicted"][0] == pytest.approx(70.5 * shape[-1])


def test_the_forest_feeds_on_its_own_forecasts(simulated):
    forest, known = Forest(10).fit(simulated), snapshot(simulated.tail(1), 22)
    lags, flags = list(known.select("h20", "h21", "h22").row(0)), forest.flags.features(known)[0]
    for hour in (22, 23):
        lags.append(forest.regressor.predict([[*lags[-3:], hour, *flags]])[0])
    assert forest.paths(known)[0, -2:].tolist() == lags[-2:]
    final = forest.predict(snapshot(simulated.filter(publisher="lasting"), 5)).final
    assert (
        final.select(pl.col("hi95") - pl.col("lo95") > pl.col("hi80") - pl.col("lo80"))
        .mean()
        .item()
        > 0.9
    )


def test_the_gru_has_the_papers_size_and_learns(simulated):
    pytest.importorskip("torch")
    from crowdtape.popularity.paper.gru import SequenceToSequence

    sample = balanced(simulated, np.random.default_rng(0))
    known, errors = snapshot(sample, 5), []
    for epochs in (0, 25):
        model = SequenceToSequence(schedule=[(epochs, 1e-3)])
        model.learn(simulated)
        errors.append(np.mean((model.paths(known)[:, -1] - sample["h24"].to_numpy()) ** 2))
    assert errors[1] < errors[0] / 3
    assert model.network.head[1].weight.shape == (200, 200 + len(CONCEPTS) + 2)
