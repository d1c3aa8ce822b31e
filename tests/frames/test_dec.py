from functools import partial

import numpy as np
import pytest
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score

from crowdtape.frames.discovery import Clusters, Recipe, discover
from crowdtape.frames.features import Space, unit

torch = pytest.importorskip("torch")
from crowdtape.frames import dec  # noqa: E402


@pytest.fixture(autouse=True)
def _one_thread():
    """Such small networks are quicker so, above all on a busy machine."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(before)


def short_posts(seed):
    """Three words each, from three subjects of unequal size. K-means splits on common words."""
    random, chances = np.random.default_rng(seed), np.arange(1, 41) ** -0.8
    subjects, words = random.choice(3, 900, p=[0.5, 0.3, 0.2]), np.zeros((900, 120), np.float32)
    for row, subject in zip(words, subjects, strict=True):
        row[40 * subject + random.choice(40, 3, replace=False, p=chances / chances.sum())] = 1
    return unit(words), subjects


def fitted(points, **settings):
    return Clusters(Space("bow"), *dec.fit(points, 3, **settings))


@pytest.mark.parametrize("seed", [0, 1])
def test_dec_beats_kmeans_on_a_labelled_set(seed):
    points, subjects = short_posts(seed)
    plain = KMeans(3, n_init=20, random_state=seed).fit_predict(points)
    deep = fitted(points, seed=seed, steps=150, refinements=4).nearest(points)[0]
    assert adjusted_rand_score(subjects, plain) < 0.6
    assert adjusted_rand_score(subjects, deep) > 0.95


def test_refinement_draws_doubtful_points_to_their_clusters():
    points, _ = short_posts(0)
    before, after = (fitted(points, steps=60, refinements=n).nearest(points)[1] for n in (0, 2))
    assert np.quantile(after, 0.05) > 1.2 * np.quantile(before, 0.05)


def test_the_papers_equations_by_hand():
    soft = dec.soft_assignments(torch.tensor([[0.0], [1.0]]), torch.tensor([[0.0], [2.0]]))
    assert soft.numpy() == pytest.approx(np.array([[5 / 6, 1 / 6], [0.5, 0.5]]))
    target = np.array([[25 / 27, 2 / 27], [1 / 3, 2 / 3]])
    assert dec.sharpened(soft).numpy() == pytest.approx(target)


def test_the_same_seed_gives_the_same_file_which_assigns_without_refitting(make_posts, monkeypatch):
    monkeypatch.setattr(dec, "fit", partial(dec.fit, steps=40, refinements=1))
    recipe, new = Recipe(clusters=3, method="dec", features="tfidf"), make_posts(3, first=10)
    one, again = (discover(make_posts(10), recipe).to_bytes() for _ in range(2))
    assert one == again
    labels = Clusters.from_bytes(one, "tfidf").assign(new["text"])[0]
    assert adjusted_rand_score(new["subject"], labels) == 1
