"""Weigh the lessons against each other, and turn them into weights."""

from dataclasses import asdict

import polars as pl

from crowdtape.evaluation.classification import agreement
from crowdtape.text.crypto.scorer import CryptoScorer
from crowdtape.text.crypto.weights import Weights
from training.sentiment import student
from training.sentiment.lessons import Lessons

# How much each kind of example counts towards the tone of a headline, and that of a post.
WEIGHTS = {
    "news": (3.0, 0.0),
    "taught": (1.0, 0.0),
    "announcements": (0.5, 0.0),
    "stocks": (0.1, 0.0),
    "lexicon": (0.3, 0.3),
    "stocktwits": (0.0, 0.3),
    "everyday": (0.0, 0.1),
}
NEUTRAL_BAND = 0.33  # Halfway to the tone of a somewhat good headline.
# StockTwits labels are noisy, so a fit to them shrinks towards 0. Stretched by this much, about as
# many training posts fall within the neutral band as are labelled neutral.
POST_STRETCH = 1.3


def examples(texts: pl.DataFrame) -> pl.DataFrame:
    """The `ids`, `target` and weights of each text that has a label or the teacher's score."""
    source, target = pl.col("source"), pl.col("target")
    stretch = pl.when(source == "stocktwits").then(POST_STRETCH).otherwise(1.0)
    rows = [(kind, *weights) for kind, weights in WEIGHTS.items()]
    weights = pl.DataFrame(rows, schema=["kind", "as_headline", "as_post"], orient="row")
    return (
        texts.filter(~pl.col("held_out"))
        .select(
            "ids",
            target=stretch * target.fill_null(pl.col("taught")),
            kind=pl.when(target.is_null()).then(pl.lit("taught")).otherwise(source),
        )
        .drop_nulls("target")
        .join(weights, on="kind", maintain_order="left")
    )


def distil(lessons: Lessons) -> Weights:
    """Train the small model, and date it by the last headline."""
    model = student.train(examples(lessons.texts), lessons.words["vector"].to_numpy())
    last_day = lessons.texts["published_at"].dt.date().max()
    return model.export(lessons.words["key"], neutral_band=NEUTRAL_BAND, trained_until=last_day)


def on_held_out(lessons: Lessons, weights: Weights) -> pl.DataFrame:
    """The figures by which designs are chosen."""
    rows = lessons.texts.filter("held_out", source="news")
    scores = {"teacher": rows["taught"], "student": CryptoScorer(weights).score(rows["text"])}
    return pl.DataFrame(
        {"model": name} | asdict(agreement(rows["target"].sign(), said, neutral_band=NEUTRAL_BAND))
        for name, said in scores.items()
    )
