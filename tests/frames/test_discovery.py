import numpy as np
import polars as pl
import pytest
from sklearn.metrics import adjusted_rand_score

from crowdtape.errors import InputError, NotEnoughDataError
from crowdtape.frames.discovery import Clusters, Recipe, discover, discoveries, heirs, kmeans
from crowdtape.frames.features import unit


@pytest.mark.parametrize("features", ["contexts", "bow", "tfidf"])
def test_planted_subjects_are_found_in_new_posts_and_after_saving(make_posts, features):
    found = discover(make_posts(10), Recipe(clusters=3, features=features))
    saved, new = Clusters.from_bytes(found.to_bytes(), features), make_posts(5, first=10)
    labels = saved.assign(new["text"])[0]
    assert adjusted_rand_score(new["subject"], labels) == 1
    assert (labels == found.assign(new["text"])[0]).all()
    assert saved.assign(pl.Series(["nothing known here", None]))[0].tolist() == [-1, -1]


def test_the_same_seed_gives_the_same_frames(make_posts):
    posts = make_posts(10)
    one, again, other = (
        discover(posts, Recipe(clusters=7, seed=seed)).assign(posts["text"])[0].tolist()
        for seed in (5, 5, 6)
    )
    assert one == again != other


def test_each_further_discovery_is_that_of_the_next_seed(make_posts):
    posts = make_posts(10)
    runs = discoveries(posts, Recipe(clusters=7, seed=5))
    for seed in (5, 6):
        assert next(runs).to_bytes() == discover(posts, Recipe(clusters=7, seed=seed)).to_bytes()


def test_kmeans_finds_planted_groups_in_more_points_than_a_start_reads():
    rng = np.random.default_rng(0)
    groups = rng.integers(4, size=15_000)
    points = unit(np.eye(4)[groups] + rng.normal(0, 0.05, (15_000, 4))).astype(np.float32)
    labels = (points @ kmeans(points, 4, seed=0).T).argmax(axis=1)
    assert adjusted_rand_score(groups, labels) == 1


def test_one_cluster_of_nearly_everything_is_refused(make_posts):
    posts = make_posts(20, mix=lambda day: (0.9, 0.1, 0))
    with pytest.raises(NotEnoughDataError, match="One cluster took"):
        discover(posts, Recipe(clusters=2, features="bow"))


def test_repeats_count_once(make_posts):
    with pytest.raises(NotEnoughDataError, match="there are 4"):
        discover(pl.concat([make_posts(1, a_day=4)] * 50), Recipe(clusters=2))


def test_one_persons_word_is_not_saved_unless_they_wrote_everything(make_posts):
    own = pl.when(author="user0").then(pl.col("text") + " zanzibar").otherwise("text")
    posts = make_posts(10).with_columns(text=own)
    assert b"zanzibar" not in discover(posts, Recipe(clusters=3)).to_bytes()
    alone = posts.with_columns(author=pl.lit("user0"))
    assert b"zanzibar" in discover(alone, Recipe(clusters=3)).to_bytes()


def test_a_cluster_inherits_from_the_one_that_it_mostly_is():
    old = np.array([0] * 4 + [1] * 8 + [-1] * 4)
    new = np.array([2] * 4 + [0] * 7 + [1] * 5)
    assert heirs(old, new) == {0: 1, 2: 0}


@pytest.mark.parametrize(
    "wrong", [{"clusters": 1}, {"seed": -1}, {"method": "lda"}, {"features": "words"}]
)
def test_a_bad_recipe_is_refused(wrong):
    with pytest.raises(InputError):
        Recipe(**{"clusters": 3} | wrong)
