"""The rebuild, on a slice of the real data and with a stand-in for the teacher."""

from datetime import date

import numpy as np
import polars as pl
import pytest

torch = pytest.importorskip("torch")

from crowdtape.text.crypto.scorer import CryptoScorer  # noqa: E402
from training.sentiment import __main__ as command  # noqa: E402
from training.sentiment import distil, lessons, student, teacher  # noqa: E402
from training.sentiment.corpus import near_copies  # noqa: E402

HEADLINES, POSTS = "news/headlines-2021-2023.csv.gz", "labels/stocktwits-crypto.csv.gz"


class Listener:
    """A teacher that remembers what it was shown, and has no opinion."""

    def __init__(self):
        self.shown = []

    def fit(self, texts, targets):
        self.shown += texts.to_list()

    def read(self, texts):
        vectors = np.random.default_rng(0).normal(size=(len(texts), lessons.VECTOR_SIZE))
        return np.zeros(len(texts), np.float32), vectors


@pytest.fixture(scope="module")
def little(data, tmp_path_factory):
    """A data folder whose training sets repeat texts that accuracy is measured on."""
    folder = tmp_path_factory.mktemp("little")
    (folder / "news").mkdir(), (folder / "labels").mkdir()
    for path in (data / "labels").glob("*.?sv"):
        lines = path.read_bytes().splitlines(keepends=True)
        (folder / "labels" / path.name).write_bytes(b"".join(lines[:1] + lines[-100:]))
    news = pl.read_csv(data / HEADLINES, infer_schema=False).gather_every(30)
    measured = pl.read_csv(folder / "labels/cryptolin.csv")["text"]
    copies = news.head(100).with_columns(title=measured + " - report")
    pl.concat([news, copies]).write_csv(folder / HEADLINES, compression="gzip")
    posts = pl.read_csv(data / POSTS, n_rows=500)
    pl.concat([posts, posts.head(50)]).write_csv(folder / POSTS, compression="gzip")
    return folder


@pytest.fixture(scope="module")
def listener():
    return Listener()


@pytest.fixture(scope="module")
def taught(little, listener):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(teacher, "dictionary", lambda: ["office"])
        return lessons.prepare(little, listener)


def test_near_copies_are_found():
    texts = ["Miners flee Xinjiang ban", "MINERS FLEE XINJIANG BAN: report", "Miners buy rigs"]
    assert near_copies(pl.Series(texts), pl.Series(texts[:1])).to_list() == [True, True, False]


def test_nothing_that_is_measured_is_learned(little, taught):
    measured = pl.read_csv(little / "labels/cryptolin.csv")["text"] + " - report"
    last_fifth = pl.read_csv(little / POSTS)["text"].tail(110)
    assert set(taught.texts["text"]).isdisjoint([*measured, *last_fifth])
    assert {"news", "stocktwits"} <= set(taught.texts["source"])


def test_neither_model_learns_from_held_out_headlines(taught, listener):
    held_out = taught.texts.filter("held_out", pl.col("ids").list.len() > 5)
    assert held_out.height > 20
    assert set(listener.shown).isdisjoint(held_out["masked"])
    assert distil.examples(taught.texts).join(held_out, on="ids").is_empty()


def test_the_teacher_sees_no_names(taught, listener):
    names = r"(?i)\b(bitcoin|terra|luna|ftx|binance|musk|hoskinson)\b"
    assert taught.texts["text"].str.contains(names).sum() > 100
    assert not pl.Series(listener.shown).str.contains(names).any()


def test_the_kernel_scores_as_pytorch_does(taught):
    rows = taught.texts.filter(pl.col("ids").list.len().is_between(2, student.PASSAGE)).head(300)
    torch.manual_seed(0)
    model = student.Student(taught.words["vector"].to_numpy()).eval()
    weights = model.export(taught.words["key"], neutral_band=0.3, trained_until=date(2023, 1, 1))
    headline, post, odds = model(student.padded(rows["ids"])).detach().T
    wanted = torch.lerp(headline, post, odds.sigmoid()).numpy()
    found = CryptoScorer(weights).unclipped(rows["text"])
    assert np.abs(found - wanted).max() < 0.1 * wanted.std()


def test_the_command_writes_weights_that_have_learned(taught, tmp_path):
    taught.save(tmp_path / "lessons")
    command.rebuild(lessons=tmp_path / "lessons", out=tmp_path / "new.safetensors")
    scorer = CryptoScorer.from_file(tmp_path / "new.safetensors")
    lexicon = taught.texts.filter(source="lexicon")
    assert np.corrcoef(scorer.score(lexicon["text"]), lexicon["target"])[0, 1] > 0.5
    assert scorer.trained_until == taught.texts["published_at"].max().date()
