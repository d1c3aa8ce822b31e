"""How each post leans, by a classifier that had seen only earlier days, and what that is worth."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.special import expit

from crowdtape.calls.days import UNKNOWN, Days, Labels, folds
from crowdtape.calls.features import Feature, Progress, learn, matrix, unwatched
from crowdtape.calls.models import Classifier, Model
from crowdtape.calls.odds import QUESTIONS, answers, logistic, to_odds
from crowdtape.cluster import spread
from crowdtape.errors import NotEnoughDataError
from crowdtape.evaluation.significance import Floats
from crowdtape.evaluation.walk_forward import Fold
from crowdtape.signals.moves import MOVES

LEAST_DAYS, MEMORY_DAYS = 60, 730
LEAST_CHANCE = 0.01
LEAST_TRIAL_DAYS, TRIAL_REFIT_DAYS, TRIAL_MEMORY_DAYS = 30, 28, 1095
DOUBT_POSTS = 10
"""Neutral posts counted into each day, so that a day of few posts says little."""
PENALTY = 200
FARTHEST = 3  # Standard deviations.


@dataclass(frozen=True)
class Reader:
    """A fitted classifier of posts."""

    features: dict[str, Feature]
    classifier: Classifier

    @classmethod
    def fit(cls, model: Model, posts: pl.DataFrame, labels: Labels, *, seed: int = 0) -> "Reader":
        assert model.learner
        reader = cls(learn(model.features, posts, labels), model.learner(seed))
        inputs = matrix(reader.features, posts)
        reader.classifier.fit(inputs, labels, sample_weight=weights(posts, labels))
        return reader

    def chances(self, posts: pl.DataFrame) -> Floats:
        return np.asarray(self.classifier.predict_proba(matrix(self.features, posts)), np.float64)


def weights(posts: pl.DataFrame, labels: Labels) -> Floats:
    """Each class weighs the same, and within a class each day, however many its posts."""
    heft = 1 / pl.len().over("day") / pl.col("day").n_unique().over("label")
    return posts.select("day", label=labels).select(heft / heft.mean()).to_series().to_numpy()


def evenly(rows: NDArray[np.intp], most: int) -> NDArray[np.intp]:
    """Up to `most` of `rows`, evenly spaced."""
    return rows[np.linspace(0, len(rows) - 1, min(most, len(rows))).round().astype(np.intp)]


def post_folds(model: Model, days: Days, posts: pl.DataFrame) -> Iterator[tuple[Fold, Labels]]:
    """Rows of `posts`, split between days, and the labels of those to learn from.

    A classifier needs 60 days of posts, with a day of each class among them.
    """
    rows, labels = days.table["day"].search_sorted(posts["day"]).to_numpy(), days.labels
    teaches = np.isin(np.arange(len(labels)), rows) & (labels != UNKNOWN)
    for fold in folds(teaches, least=LEAST_DAYS, step=model.refit_days, window=MEMORY_DAYS):
        train = evenly(np.flatnonzero(np.isin(rows, fold.train)), model.most_posts)
        test = np.flatnonzero(np.isin(rows, fold.test))
        if len(test) and len(set(labels[rows[train]])) == len(MOVES):
            yield Fold(train, test), labels[rows[train]]


def post_leans(
    model: Model, days: Days, posts: pl.DataFrame, *, seed: int = 0, progress: Progress = unwatched
) -> pl.DataFrame:
    """`posts` with their log-odds on each of `QUESTIONS`, less those that nothing could read."""
    plan = list(post_folds(model, days, posts))
    leans = np.full((posts.height, len(QUESTIONS)), np.nan)
    lessons = ((posts[fold.train], labels, posts[fold.test]) for fold, labels in plan)
    for done, odds in enumerate(spread(lambda lesson: _read(model, *lesson, seed), lessons)):
        progress(done + 1, len(plan))
        leans[plan[done][0].test] = odds
    return posts.hstack(pl.DataFrame(leans, QUESTIONS, orient="row")).drop_nans(QUESTIONS)


def _read(
    model: Model, train: pl.DataFrame, labels: Labels, test: pl.DataFrame, seed: int
) -> Floats | float:
    with suppress(NotEnoughDataError):  # No word stands in two posts.
        return to_odds(Reader.fit(model, train, labels, seed=seed).chances(test) + LEAST_CHANCE)
    return np.nan


def day_leans(days: Days, leans: pl.DataFrame) -> pl.DataFrame:
    """A row for each of `days`: how many `posts` were read, and their mean leans, or nulls."""
    means = leans.group_by("day").agg(
        *(pl.col(name).sort().mean() for name in QUESTIONS), posts=pl.len()
    )
    return (
        days.table.select("day")
        .join(means, on="day", how="left", maintain_order="left")
        .drop("day")
    )


@dataclass(frozen=True)
class Pull:
    """For each day and question: a post adds `rate` times (its lean less `centre`) to the odds."""

    centre: Floats
    rate: Floats
    total: Floats
    """What all of the day's posts add."""


def calibrate(odds: Floats, leans: pl.DataFrame, labels: Labels) -> Pull:
    """Learn from earlier days how far `day_leans` should move `odds`, which may be not at all."""
    means, posts = leans.select(QUESTIONS).to_numpy(), leans["posts"].to_numpy()
    truth, centre, rate = answers(labels), np.zeros_like(odds), np.zeros_like(odds)
    teaches = np.isfinite(means[:, 0] + odds[:, 0] + truth[:, 0])
    for fold in folds(
        teaches, least=LEAST_TRIAL_DAYS, step=TRIAL_REFIT_DAYS, window=TRIAL_MEMORY_DAYS
    ):
        past, test, trust = fold.train, fold.test, (posts / (posts + DOUBT_POSTS))[:, None]
        centre[test] = middle = np.average(means[past], axis=0, weights=trust[past, 0])
        departures = (means - middle) * trust
        usual = np.sqrt(np.mean(departures[past] ** 2, axis=0)).clip(1e-6)
        scale = 1 / np.maximum(usual, np.abs(departures) / FARTHEST)
        lessons = zip((departures * scale)[past].T, truth[past].T, odds[past].T, strict=True)
        slopes = [_slope(*lesson) for lesson in lessons]
        rate[test] = np.nan_to_num(slopes * (scale * trust / posts[:, None])[test])
    return Pull(centre, rate, np.nan_to_num(rate * (means - centre) * posts[:, None]))


def _slope(leans: Floats, truth: Floats, odds: Floats) -> float:
    """A logistic slope whose penalty yields as the score test's evidence against zero grows."""
    leans, truth, odds = (values[np.isfinite(truth)] for values in (leans, truth, odds))
    chances = expit(odds)
    evidence = (leans @ (truth - chances)) ** 2 / (leans**2 @ (chances * (1 - chances)) + 1e-9)
    penalty = np.array([PENALTY / (1 + evidence)])
    return float(
        logistic(leans[:, None], truth, prior=np.zeros(1), penalty=penalty, offset=odds)[0]
    )
