from pathlib import Path

import polars as pl
import pytest

from crowdtape.errors import InputError
from crowdtape.text.scorers import SCORERS, labels, load_scorer, score_articles

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")

from crowdtape.text.neural import runtime  # noqa: E402
from crowdtape.text.neural.scorer import TransformerScorer  # noqa: E402

TEXTS = ["coin up", "down " * 700, "?", "up", "coins down down up", "coin up"]
REAL = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"


def by_pipeline(source, texts):
    """Each text's probabilities by label, from the library's own loop."""
    classify = transformers.pipeline("text-classification", source, top_k=None, device="cpu")
    results = classify(texts, truncation=True, max_length=512)
    return [{entry["label"]: entry["score"] for entry in result} for result in results]


@pytest.mark.parametrize(
    ("names", "positive", "negative"),
    [
        (["positive", "negative", "neutral"], ["positive"], ["negative"]),  # FinBERT's order.
        (["Bearish", "Neutral", "Bullish"], ["Bullish"], ["Bearish"]),
        (["POS", "Very Negative", "negative"], ["POS"], ["Very Negative", "negative"]),
    ],
)
def test_scores_go_by_label_name(tiny, names, positive, negative):
    folder = tiny(names)
    expected = [
        sum(row[name] for name in positive) - sum(row[name] for name in negative)
        for row in by_pipeline(folder, TEXTS)
    ]
    scores = TransformerScorer(folder, bfloat16=False).score(pl.Series([*TEXTS, None]))
    assert scores[:-1].to_list() == pytest.approx(expected, abs=1e-5)
    assert scores[-1] is None


@pytest.mark.parametrize(
    "names", [["LABEL_0", "LABEL_1"], ["positive", "neutral"], ["positive", "negative", "spam"]]
)
def test_unknown_labels_are_an_error_with_a_remedy(tiny, names):
    with pytest.raises(InputError, match="id2label"):
        load_scorer(tiny(names))


def test_an_untrained_head_is_refused(tiny):
    with pytest.raises(InputError, match="lacks classifier"):
        load_scorer(tiny(head=False))


@pytest.mark.parametrize("pattern", ["token*", "*.safetensors"])
def test_an_incomplete_folder_is_refused(tiny, pattern):
    folder = tiny()
    for path in Path(folder).glob(pattern):
        path.unlink()
    with pytest.raises(InputError, match=Path(folder).name):
        load_scorer(folder)


def test_finbert_asks_the_hub_for_prosus_model(tiny, monkeypatch):
    folder, load, asked = tiny(), runtime._load, []
    monkeypatch.setattr(runtime, "_load", lambda to, kind: asked.append(to) or load(folder, kind))
    assert (SCORERS["finbert"]().name, asked) == ("finbert", ["ProsusAI/finbert"])


def test_the_version_follows_the_weights_and_labels_and_not_the_folder(tiny):
    folders = tiny(), tiny(), tiny(seed=1), tiny(["negative", "positive", "neutral"])
    first, *others = (load_scorer(folder).version for folder in folders)
    assert [version == first for version in others] == [True, False, False]


def test_an_article_is_its_title_and_the_last_400_tokens(tiny):
    scorer, tail = load_scorer(tiny()), "coins " * 199 + "up end"
    titles = pl.Series(["title", "title", None, None])
    bodies = pl.Series(["down " * 300 + tail, None, "<p>up</p>", None])
    expected = scorer.score(pl.Series([f"title [SEP] {tail}", "title", "up", None]))
    assert scorer.article_text(titles[0], bodies[0]) == f"title [SEP] {tail}"
    assert score_articles(scorer, titles, bodies).equals(expected)


def test_a_model_with_little_room_still_reads_the_end(tiny):
    scorer = load_scorer(tiny(positions=7))
    assert scorer.article_text("title", "down down coin up end") == "title [SEP] coin up end"


def test_a_blank_text_is_neutral_and_loading_prints_nothing(tiny, capfd):
    folder = tiny()
    capfd.readouterr()
    assert load_scorer(folder).score(pl.Series(["", " ", None])).to_list() == [0, 0, None]
    assert capfd.readouterr().err == ""


def test_no_texts(tiny):
    assert load_scorer(tiny()).score(pl.Series([], dtype=pl.String)).to_list() == []


def test_a_real_classifier_keeps_its_labels_on_real_headlines(data):
    titles = pl.read_csv(data / "news" / "headlines-2021-2023.csv.gz")["title"].sample(60, seed=0)
    expected = pl.Series(
        [row["POSITIVE"] - row["NEGATIVE"] for row in by_pipeline(REAL, [*titles])]
    )
    scorer = load_scorer(REAL)
    scores = scorer.score(titles)
    assert (scores - expected).abs().mean() < 0.01
    assert (labels(scores, scorer) != labels(expected, scorer)).sum() <= 1
