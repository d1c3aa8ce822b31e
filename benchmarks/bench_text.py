"""Cleaning, coin tags, VADER and transformers, against the loops of the blog."""

import re
import warnings
from collections.abc import Iterator
from importlib.util import find_spec

import polars as pl
from bs4 import BeautifulSoup
from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

from benchmarks.harness import DATA, Race, seconds
from crowdtape.text.cleaning import clean
from crowdtape.text.coins import tag_coins
from crowdtape.text.scorers import labels, load_scorer, score_posts
from crowdtape.text.vader.scorer import polarity_scores

CLASSIFIER = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
EVERY = 5  # The baselines' loops take every fifth comment, and their time is scaled up.


def races() -> Iterator[Race]:
    yield from _vader_races()
    if find_spec("torch"):
        yield from _transformer_races()


def blog_clean(text: str) -> str:
    """The steps of the blog's cleaning, one text at a time."""
    with warnings.catch_warnings(action="ignore"):  # Some comments look like addresses to it.
        text = BeautifulSoup(text, "html.parser").get_text()
    text = re.sub(r"\s+", " ", re.sub(r"[^\w\s.,!?'\"-]", "", text).strip())
    text = re.sub(r"\s+", " ", re.sub(r"\s+([.,!?])", r"\1", text).strip())
    return re.sub(r"www.\w+.com", "", text)


def _vader_races() -> Iterator[Race]:
    comments = pl.read_ndjson(DATA / "posts" / "reddit-comments-2022.ndjson.zst")["body"]
    sample, reference = comments[::EVERY].to_list(), SentimentIntensityAnalyzer().polarity_scores
    scale, vader = len(comments) / len(sample), load_scorer("vader")
    job, note = f"{len(comments):,} Reddit comments", f"baseline timed on 1 in {EVERY}"
    yield Race(
        f"VADER, {job}",
        "vaderSentiment 3.3.2",
        scale * seconds(lambda: [reference(text) for text in sample]),
        seconds(lambda: polarity_scores(comments), repeats=7),
        note,
    )
    yield Race(
        "VADER, one text of 10,000 emoji",
        "vaderSentiment 3.3.2",
        seconds(lambda: reference("😀" * 10_000)),
        seconds(lambda: polarity_scores(pl.Series(["😀" * 10_000])), repeats=5),
    )
    yield Race(
        f"Cleaning, {job}",
        "the blog's cleaning",
        scale * seconds(lambda: [blog_clean(text) for text in sample]),
        seconds(lambda: clean(comments), repeats=5),
        note,
    )
    yield Race(
        f"Cleaning, VADER and coin tags, {job}",
        "the blog's cleaning and VADER",
        scale * seconds(lambda: [reference(blog_clean(text)) for text in sample]),
        seconds(lambda: (score_posts(vader, comments), tag_coins(comments)), repeats=5),
        note,
    )


def _transformer_races() -> Iterator[Race]:
    from crowdtape.text.neural.scorer import TransformerScorer

    titles = pl.read_csv(DATA / "news" / "headlines-2021-2023.csv.gz")["title"]
    titles = titles.unique(maintain_order=True).sample(1000, seed=0)
    score_one, theirs = _blog_scorer(), []
    baseline = seconds(lambda: theirs.extend(map(score_one, titles)))
    for bfloat16 in (True, False):
        scorer, ours = TransformerScorer(CLASSIFIER, bfloat16=bfloat16, cache=False), []
        scorer.score(titles.head(8))
        elapsed = seconds(lambda: ours.extend(scorer.score(titles)))  # noqa: B023
        same = (labels(pl.Series(ours), scorer) == labels(pl.Series(theirs), scorer)).mean()
        kind = str(scorer.runtime.model.dtype).removeprefix("torch.")
        job = f"DistilBERT in {kind}, {len(titles):,} headlines"
        yield Race(job, "one text a call", baseline, elapsed, f"{same:.1%} of labels unchanged")


def _blog_scorer():
    import torch
    from transformers import AutoModelForSequenceClassification, AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(CLASSIFIER)
    model = AutoModelForSequenceClassification.from_pretrained(CLASSIFIER)
    positive, negative = (model.config.label2id[name] for name in ("POSITIVE", "NEGATIVE"))

    @torch.no_grad()
    def score(text: str) -> float:
        tokens = tokenizer(text, return_tensors="pt", truncation=True, max_length=512)
        probabilities = model(**tokens).logits[0].softmax(dim=0)
        return float(probabilities[positive] - probabilities[negative])

    score("warm up")
    return score
