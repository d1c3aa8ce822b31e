"""The protocol of Pawlicka Maule (2020), with the controls that show what its accuracy means.

It scores posts, not days, and lets test posts into training. Nothing else may use it.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from crowdtape.calls.days import HOLD, Labels, folds, labels_of
from crowdtape.calls.features import Progress, learn, matrix
from crowdtape.calls.leans import Reader
from crowdtape.calls.models import MODELS, Model
from crowdtape.errors import InputError, NotEnoughDataError
from crowdtape.records import fingerprint
from crowdtape.signals.moves import MOVES

SAMPLE, FOLDS, FORWARD_FOLDS = 18_900, 5, 3
LEAST_POSTS, LEAST_DAYS = 30, 5  # Of each class.
COLUMNS = {"words": ("words",), "embeddings": ("embeddings", "group")}
REPORTED = {  # Its Table 6.4, and XGBoost from Table 6.2. Its CRF did not converge.
    "naive-bayes": {"words": 0.4972, "embeddings": 0.6158},
    "forest": {"words": 0.6381, "embeddings": 0.8709},
    "rnn": {"words": 0.3367, "embeddings": 0.8878},
    "lstm": {"words": 0.3157, "embeddings": 0.8818},
    "xgboost": {"words": 0.45},
}
TABLE_MODELS = ("naive-bayes", "forest", "rnn", "lstm")


def balanced_sample(posts: pl.DataFrame, size: int, *, seed: int = 0) -> pl.DataFrame:
    """As many posts of each `move`, in no order. A smaller sample is part of a larger one."""
    if size < len(MOVES) * LEAST_POSTS:
        raise InputError(
            f"A sample of {size} is too small. Give {len(MOVES) * LEAST_POSTS} or more."
        )
    each = min(size // len(MOVES), *(int((posts["move"] == move).sum()) for move in MOVES))
    luck = fingerprint(pl.col("id"), *[pl.lit(seed)] * bool(seed))
    sample = posts.sort(luck).group_by("move").head(each).sort("id")
    days = sample.group_by("move").agg(pl.col("day").n_unique())["day"]
    if each < LEAST_POSTS or min(days) < LEAST_DAYS:
        raise NotEnoughDataError(
            f"Each of buy, hold and sell needs {LEAST_POSTS} posts, from {LEAST_DAYS} days or "
            "more. Import more posts, widen the dates or lower --threshold."
        )
    return sample[np.random.default_rng(seed).permutation(sample.height)]


@dataclass(frozen=True)
class Trial:
    """A balanced sample as from `features.prepare`, and its labels."""

    posts: pl.DataFrame
    labels: Labels
    seed: int = 0

    @classmethod
    def of(cls, posts: pl.DataFrame, *, seed: int = 0) -> "Trial":
        return cls(posts, labels_of(posts["move"]), seed)

    @property
    def days(self) -> Labels:
        """Each post's day, numbered from zero in order."""
        return (self.posts["day"].rank("dense").cast(pl.Int64) - 1).to_numpy()

    def shuffled(self) -> "Trial":
        """Each day's label drawn by lot, so that a third of the posts still have each."""
        sizes = np.bincount(self.days)
        order, lots = np.random.default_rng(self.seed).permutation(len(sizes)), np.empty_like(sizes)
        lots[order] = (sizes[order].cumsum() - sizes[order]) * len(MOVES) // sizes.sum()
        return replace(self, labels=lots[self.days])

    def oversampled(self, rarity: float) -> "Trial":
        """As if buys and sells had been a share `rarity` of the holds, then copied to match."""
        classes = (np.flatnonzero(self.labels == label) for label in range(len(MOVES)))
        rows = np.concatenate(
            [
                np.resize(some[: None if label == HOLD else int(len(some) * rarity) + 1], len(some))
                for label, some in enumerate(classes)
            ]
        )
        rows = np.random.default_rng(self.seed).permutation(rows)
        return Trial(self.posts[rows], self.labels[rows], self.seed)

    def accuracy(self, model: Model, *, by_day: bool = False, learn_from_all: bool = True) -> float:
        """Five folds of posts, or of whole days. The thesis learns its features from all posts."""
        assert model.learner
        units = self.days if by_day else np.arange(len(self.labels))
        fold_of = (np.random.default_rng(self.seed).permutation(units.max() + 1) % FOLDS)[units]
        right, inputs = 0, None
        for fold in range(FOLDS):
            train, test = np.flatnonzero(fold_of != fold), np.flatnonzero(fold_of == fold)
            if inputs is None or not learn_from_all:
                seen = slice(None) if learn_from_all else train
                inputs = matrix(
                    learn(model.features, self.posts[seen], self.labels[seen]), self.posts
                )
            classifier = model.learner(self.seed)
            classifier.fit(inputs[train], self.labels[train], sample_weight=np.ones(len(train)))
            right += np.sum(
                classifier.predict_proba(inputs[test]).argmax(axis=1) == self.labels[test]
            )
        return right / len(self.labels)

    def forward(self, model: Model) -> float | None:
        """Balanced accuracy over the later half of the days, each learned from earlier ones alone.

        A day scores the share of its posts that were right. A vote would let the label in, since
        the sample takes more posts from days of rare classes. None if a class is lacking.
        """
        order = np.argsort(self.posts["published_at"].to_numpy(), kind="stable")
        posts, labels, days = self.posts[order], self.labels[order], self.days[order]
        count, right = days.max() + 1, np.full(len(days), np.nan)
        step = -(-(count - count // 2) // FORWARD_FOLDS)
        for fold in folds(np.ones(count, bool), least=count // 2, step=step, window=count):
            train, test = np.isin(days, fold.train), np.isin(days, fold.test)
            if len(set(labels[train])) == len(MOVES):
                reader = Reader.fit(model, posts.filter(train), labels[train], seed=self.seed)
                right[test] = reader.chances(posts.filter(test)).argmax(axis=1) == labels[test]
        tested = pl.DataFrame({"label": labels, "day": days, "right": right}).drop_nans()
        classes = tested.group_by("label", "day").mean().group_by("label").mean()["right"]
        return float(classes.to_numpy().mean()) if len(classes) == len(MOVES) else None


def model_table(
    trial: Trial, models: Sequence[Model], columns: Sequence[str], progress: Progress
) -> Iterator[dict[str, object]]:
    """A row for each model and kind of features."""
    cells = [(model, column) for column in columns for model in models]
    for done, (model, column) in enumerate(cells):
        progress(done, len(cells))
        model = replace(model, features=COLUMNS[column])
        yield {
            "model": model.name,
            "features": column,
            "thesis": REPORTED.get(model.name, {}).get(column),
            "its_protocol": trial.accuracy(model),
            "labels_shuffled": trial.shuffled().accuracy(model),
            "walk_forward": trial.forward(model),
        }


def leak_table(trial: Trial, rarity: float, progress: Progress) -> Iterator[dict[str, object]]:
    """The forest on words, under small changes to the protocol."""
    trial = replace(trial, posts=trial.posts.drop("embedding", strict=False))
    plain = MODELS["forest"]
    grouped = replace(plain, features=("words", "group"))
    protocols: dict[str, Callable[[Trial], float]] = {
        "Most similar group, built from all posts": lambda t: t.accuracy(grouped),
        "The same, from training posts": lambda t: t.accuracy(grouped, learn_from_all=False),
        "Rare classes copied before the split": lambda t: t.oversampled(rarity).accuracy(plain),
        "Folds of whole days": lambda t: t.accuracy(plain, by_day=True),
    }
    for done, (name, run) in enumerate(protocols.items()):
        progress(done, len(protocols))
        yield {
            "protocol": name,
            "real_labels": run(trial),
            "labels_shuffled": run(trial.shuffled()),
        }
