import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crowdtape.errors import InputError
from crowdtape.popularity import network
from crowdtape.popularity.conformal import margins
from crowdtape.popularity.curves import Cut, cutter, snapshot
from crowdtape.popularity.default import _draw
from crowdtape.popularity.features import curve_features
from crowdtape.popularity.models import PRIORS, WITH_PRIOR, new_model
from crowdtape.popularity.saving import load_model, save_model
from crowdtape.studies.popularity import read_curves
from training.popularity.priors import priors

STEPS = st.lists(st.integers(0, 5000), min_size=24, max_size=24)
NAMES = ["default", "szabo-huberman", "count", "extrapolation", "linear-3"]


@pytest.fixture(scope="module")
def fitted(simulated):
    return {name: new_model(name).fit(simulated.head(400)) for name in NAMES}


@pytest.mark.parametrize("name", NAMES)
@settings(max_examples=20)
@given(steps=STEPS, later=STEPS, age=st.integers(0, 23))
def test_paths_are_sound_and_blind_to_the_future(fitted, curves_of, name, steps, later, age):
    counts = np.cumsum([steps, steps[:age] + later[age:]], axis=1)
    known = snapshot(curves_of(counts), age)
    paths, other = fitted[name].predict(known).paths
    np.testing.assert_allclose(paths, other)
    assert (paths[:, :age] == counts[0, :age]).all()
    assert (paths[:, age:] >= known["count"][0]).all()
    assert (np.diff(paths, axis=0) >= 0).all()
    assert (np.diff(paths, axis=1) >= 0).all()


@pytest.mark.parametrize("name", NAMES)
def test_no_articles_give_no_forecasts(fitted, simulated, name):
    assert fitted[name].predict(snapshot(simulated.clear(), 1)).final.shape == (0, 5)


def test_szabo_huberman_multiplies_by_the_geometric_mean_growth(curves_of):
    history = curves_of([[1] * 23 + [2], [2] * 23 + [16], [0] * 23 + [99]] * 10)
    model = new_model("szabo-huberman").fit(history)
    forecast = model.predict(snapshot(curves_of([[5] * 24, [0] * 24]), 1))
    assert forecast.final["predicted"].to_list() == pytest.approx([20, 0])


@pytest.mark.parametrize("name", WITH_PRIOR)
def test_an_empty_history_leaves_the_prior(simulated, name):
    known = snapshot(simulated.filter(pl.col("h1") > 3), 1)
    prior = new_model(name).predict(known).final
    assert (prior["predicted"] > known["count"]).all()
    assert new_model(name).fit(simulated.clear()).predict(known).final.equals(prior)


def test_the_default_learns_which_publisher_lasts(fitted, curves_of):
    known = snapshot(curves_of([[6] * 24] * 2, publisher=["brief", "lasting"]), 1)
    brief, lasting = fitted["default"].predict(known).final["predicted"]
    assert brief < 15
    assert lasting > 45


def test_the_defaults_bands_cover_new_curves_all_along_the_path(fitted, simulated):
    test = simulated.tail(200)
    paths = fitted["default"].predict(snapshot(test, 2)).paths
    for hour in (3, 8, 24):
        lo95, lo80, _, hi80, hi95 = paths[:, :, hour - 1].T
        actual = test[f"h{hour}"].to_numpy()
        assert 0.75 <= np.mean((lo80 <= actual) & (actual <= hi80)) < 0.99
        assert np.mean((lo95 <= actual) & (actual <= hi95)) >= 0.92


def test_the_default_tells_many_sharers_from_one(curves_of):
    def mentions(crowd):
        ages = [0.1, 0.2, 0.3, 0.4, 0.5, *([6.0] * 20 if crowd else [])]
        return [{"posted": age, "known": age, "new_sharer": crowd or age == 0.1} for age in ages]

    counts = [[5] * 24, [5] * 5 + [25] * 19] * 100
    curves = curves_of(counts).with_columns(
        mentions=pl.Series([mentions(False), mentions(True)] * 100)
    )
    forecast = new_model().fit(curves).predict(snapshot(curves.head(2), 0.6))
    assert forecast.final["predicted"].to_list() == pytest.approx([5, 25], abs=3)


def test_the_mention_that_starts_the_clock_is_no_sign_of_pace(curves_of):
    curves = curves_of([[1] * 24, [0] * 24], timed_from_mention=[True, False])
    opened, unmentioned = new_model().predict(snapshot(curves, 1)).paths
    assert (opened == unmentioned + 1).all()


def test_forecasts_stop_at_a_sources_cap_and_only_there(fitted, simulated, curves_of):
    capped = simulated.with_columns(pl.col(r"^h\d+$").clip(upper_bound=100))
    known = snapshot(curves_of([[90] * 24], publisher=["lasting"]), 1)
    assert new_model().fit(capped).predict(known).final["hi95"][0] == 100
    assert fitted["default"].predict(known).final["hi95"][0] > simulated["h24"].max()


def test_margins_are_the_conformal_order_statistics():
    errors = np.arange(1.0, 40)[:, None, None] * np.ones((1, 5, 1))
    assert margins(errors)[:, 0].tolist() == [1, 4, 0, 36, 39]
    errors[0] = np.nan
    assert np.isnan(margins(errors)).all()


@pytest.mark.parametrize("name", NAMES)
def test_a_forecast_does_not_depend_on_the_ages_of_other_articles(fitted, simulated, name):
    known = snapshot(simulated.tail(5), [0, 0.3, 2.5, 7, 23.5], rng=np.random.default_rng(0))
    alone = [fitted[name].predict(row).paths[0] for row in known.iter_slices(1)]
    np.testing.assert_allclose(alone, fitted[name].predict(known).paths, rtol=1e-6)


@pytest.mark.parametrize("age", [0, 1, 9, 23])
def test_training_reads_the_features_that_a_forecast_does(simulated, age):
    trained = curve_features(cutter(simulated)(np.array([float(age)])))
    np.testing.assert_allclose(trained, curve_features(Cut.of(snapshot(simulated, age))))


def test_draws_agree_with_numpy():
    weights = np.arange(50.0) % 7
    theirs = np.random.default_rng(0).choice(50, 1000, p=weights / weights.sum())
    assert (_draw(weights, 1000, np.random.default_rng(0)) == theirs).all()


def test_gradients_agree_with_pytorch():
    torch = pytest.importorskip("torch")
    rng = np.random.default_rng(0)
    weights = network.random_weights(3, rng)
    batch = [rng.random((5, 7, *last), np.float32) for last in ((3,), ())]
    tensors = [torch.tensor(array, requires_grad=True) for array in weights]
    layer, outcomes, importance = map(torch.tensor, [*batch, network.IMPORTANCE])
    for matrix, bias, leak in zip(tensors[::2], tensors[1::2], (0, 0, 0.1), strict=True):
        layer = torch.nn.functional.leaky_relu(layer @ matrix + bias, leak)
    error, taus = outcomes[..., None] - layer, torch.tensor(network.TAUS)
    ((torch.maximum(taus * error, (taus - 1) * error) * importance).sum() / 7).backward()
    for ours, theirs in zip(network.gradients(weights, batch), tensors, strict=True):
        np.testing.assert_allclose(ours, theirs.grad, atol=1e-6)


@pytest.mark.parametrize("name", WITH_PRIOR)
def test_a_saved_model_forecasts_the_same(fitted, simulated, tmp_path, name):
    known = snapshot(simulated.tail(20), 3)
    save_model(fitted[name], tmp_path / "m.json")
    again = load_model(tmp_path / "m.json").predict(known).final
    np.testing.assert_allclose(again, fitted[name].predict(known).final, rtol=1e-3)


@pytest.mark.parametrize("content", ["", "[]", '{"format": 2}', '{"format": 1, "margins": 1}'])
def test_a_file_that_is_no_model_is_named(tmp_path, content):
    (tmp_path / "m.json").write_text(content)
    with pytest.raises(InputError, match=r"m\.json"):
        load_model(tmp_path / "m.json")


def test_the_shipped_priors_come_from_the_first_70_percent(data):
    curves = read_curves(data / "curves" / "uci-facebook.csv")
    blanked = pl.concat([curves[:4988], curves[4988:].with_columns(pl.col(r"^h\d+$") * 0)])
    known = snapshot(curves.drop_nulls("h5"), 5)
    for name, rebuilt in priors(blanked).items():
        shipped = load_model(PRIORS / f"{name}.json")
        ours, theirs = (np.log1p(m.predict(known).final["predicted"]) for m in (rebuilt, shipped))
        assert np.abs(ours - theirs).mean() < 0.03
