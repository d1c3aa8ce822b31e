import numpy as np
import polars as pl
import pytest
from sklearn.naive_bayes import MultinomialNB

from crowdtape.calls import features
from crowdtape.calls.days import labels_of
from crowdtape.calls.features import learn, matrix, prepare
from crowdtape.calls.leans import Reader, weights
from crowdtape.calls.models import MODELS, NaiveBayes, find_model
from crowdtape.calls.relevance import relevance, topics_by_class
from crowdtape.errors import InputError, NotEnoughDataError
from tests.calls.markets import as_days, as_read, chatter, closes

PRICES = closes(80)
POSTS = as_read(chatter(PRICES, foresight=1)).join(
    as_days(PRICES).table.select("day", "move").drop_nulls(), on="day", maintain_order="left"
)
LABELS = labels_of(POSTS["move"])


@pytest.mark.parametrize("name", ["naive-bayes", "forest", "xgboost", "crf", "rnn", "lstm"])
def test_each_classifier_learns_a_plain_signal_and_repeats_itself(name):
    if name in ("rnn", "lstm"):
        pytest.importorskip("torch")
    first, again = (
        Reader.fit(MODELS[name], POSTS[:360], LABELS[:360]).chances(POSTS[360:]) for _ in range(2)
    )
    assert np.mean(first.argmax(axis=1) == LABELS[360:]) > 0.9
    assert first.sum(axis=1) == pytest.approx(1, abs=1e-5)
    assert first == pytest.approx(again)


def test_naive_bayes_on_counts_is_scikit_learns():
    counts = matrix(learn(["words"], POSTS, LABELS), POSTS)
    heft = np.random.default_rng(0).uniform(0.1, 3, POSTS.height)
    ours, theirs = NaiveBayes(), MultinomialNB()
    for model in (ours, theirs):
        model.fit(counts, LABELS, sample_weight=heft)
    assert ours.predict_proba(counts) == pytest.approx(theirs.predict_proba(counts))


def test_classes_weigh_alike_and_so_do_their_days():
    found = weights(pl.DataFrame({"day": [1, 1, 1, 2, 3]}), np.array([1, 1, 1, 1, 0]))
    assert found / found.sum() == pytest.approx([1 / 12, 1 / 12, 1 / 12, 1 / 4, 1 / 2])


def test_features_are_learned_from_the_training_posts_alone():
    posts = pl.DataFrame(
        {
            "text": ["moon moon", "calm seas", "doom seas", "seas of doom, unheard"],
            "account_type": ["media", None, "media", "company"],
            "replies": [0, None, 3, 7],
        }
    )
    posts = prepare(posts, ["replies"])
    learned = learn(["words", "account", "replies", "group"], posts[:3], np.arange(3))
    names = [name for feature in learned.values() for name in feature.names]
    assert names == ["sea", "media", "no type", "replies", "unknown", "buy", "hold", "sell"]
    assert matrix(learned, posts[1::2]).toarray() == pytest.approx(
        np.array([[1, 0, 1, 0, 1, 0, 1, 0], [1, 0, 0, np.log(8), 0, 0, 0, 1]])
    )


def test_embeddings_keep_their_order_across_blocks_and_decide_the_group(monkeypatch):
    pytest.importorskip("transformers")
    from crowdtape.text.neural import embeddings

    def embed(texts, model):
        return np.column_stack([texts.str.contains(w) for w in ("moon", "calm", "doom")]) * 1.0

    monkeypatch.setattr(embeddings, "embed", embed)
    monkeypatch.setattr(features, "EMBEDDING_BLOCK", 100)
    posts = prepare(POSTS, ["embeddings"])
    model = find_model("naive-bayes", ["embeddings", "group"])
    reader = Reader.fit(model, posts[:360], LABELS[:360])
    assert (reader.features["group"].of(posts).argmax(axis=1) == LABELS).all()
    assert (reader.chances(posts).argmax(axis=1) == LABELS).all()


def test_counts_that_are_all_hindsight_are_refused():
    with pytest.raises(NotEnoughDataError, match="hindsight"):
        prepare(POSTS, ["reposts"])


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setattr("crowdtape.errors.find_spec", lambda name: None)
    with pytest.raises(InputError, match=r"pip install .*neural"):
        find_model("lstm")


def test_noise_has_relevance_but_no_gain_on_later_days():
    noise = np.random.default_rng(0).integers(1000, size=POSTS.height)
    found = relevance(POSTS.with_columns(replies=noise), ["replies", "words"])
    words, replies = found.to_dicts()
    assert found["relevance"].sum() == pytest.approx(1)
    assert set(words["leaders"][:3]) == {"moon", "calm", "doom"}
    assert words["held_out_gain"] > 1
    assert replies["relevance"] > 0.01
    assert abs(replies["held_out_gain"]) < 0.05


def test_topics_by_class_count_days():
    texts = {"buy": "moon rocket", "hold": "calm seas", "sell": "doom gloom"}
    posts = prepare(POSTS.with_columns(text=pl.col("move").replace(texts)), [])
    found = topics_by_class(posts.filter(pl.col("move") != "hold"), 2)
    days = dict(posts.group_by("move").agg(pl.col("day").n_unique()).rows())
    assert found["days"].to_list() == [days[move] for move in found["move"]]
    assert found.group_by("move").agg(pl.col("share").sum())["share"].to_numpy() == pytest.approx(1)
