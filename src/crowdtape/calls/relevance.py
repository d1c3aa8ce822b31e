"""Which features a forest leans on, and how topics differ before buy, hold and sell days."""

from dataclasses import replace

import numpy as np
import polars as pl
from scipy import sparse

from crowdtape.calls.days import labels_of
from crowdtape.calls.features import Matrix, matrix, topics
from crowdtape.calls.leans import LEAST_CHANCE, Reader, evenly, weights
from crowdtape.calls.models import MODELS
from crowdtape.calls.scores import log_losses
from crowdtape.errors import NotEnoughDataError
from crowdtape.signals.moves import MOVES

TRAINING_SHARE, MOST_POSTS, SHUFFLES, LEADERS = 0.7, 5000, 3, 6


def relevance(posts: pl.DataFrame, features: list[str], *, seed: int = 0) -> pl.DataFrame:
    """Fit a forest on the first 70% of the days, and weigh each feature in two ways.

    `relevance` is its share of the forest's fall in impurity, as in the thesis. Noise earns that
    too. `held_out_gain` is the rise in log loss on the later days when it is shuffled among them.
    `leaders` are its most relevant columns.
    """
    early = (posts["day"].rank("dense") <= TRAINING_SHARE * posts["day"].n_unique()).to_numpy()
    train, test = (posts[evenly(np.flatnonzero(side), MOST_POSTS)] for side in (early, ~early))
    if train["move"].n_unique() < len(MOVES):
        raise NotEnoughDataError(
            "The first 70% of the days with posts must include a buy, a hold and a sell. "
            "Import more posts, widen the dates or lower --threshold."
        )
    model = replace(MODELS["forest"], features=features)
    reader, labels = (
        Reader.fit(model, train, labels_of(train["move"]), seed=seed),
        labels_of(test["move"]),
    )
    inputs, random = sparse.csc_array(matrix(reader.features, test)), np.random.default_rng(seed)

    def loss(rows: Matrix) -> float:
        chances = reader.classifier.predict_proba(rows) + LEAST_CHANCE
        return float(np.average(log_losses(chances, labels), weights=weights(test, labels)))

    shares = reader.classifier.feature_importances_  # type: ignore[attr-defined]
    rows, start, whole = [], 0, loss(inputs)
    for name, feature in reader.features.items():
        own = slice(start, start := start + len(feature.names))
        losses = [loss(_shuffled(inputs, own, random)) for _ in range(SHUFFLES)]
        leaders = [feature.names[column] for column in np.argsort(-shares[own])[:LEADERS]]
        rows.append((name, shares[own].sum(), np.mean(losses) - whole, leaders))
    names = ["feature", "relevance", "held_out_gain", "leaders"]
    return pl.DataFrame(rows, names, orient="row").sort("relevance", descending=True)


def _shuffled(inputs: Matrix, own: slice, random: np.random.Generator) -> Matrix:
    moved = inputs[:, own][random.permutation(inputs.shape[0])]
    return sparse.hstack([inputs[:, : own.start], moved, inputs[:, own.stop :]], format="csr")


def topics_by_class(posts: pl.DataFrame, count: int) -> pl.DataFrame:
    """Each `topic`'s `share` of a day's posts before each `move`: its mean over so many `days`."""
    feature = topics(posts, labels_of(posts["move"]), count)
    shares = pl.DataFrame(feature.of(posts).astype(np.float64), orient="row")
    by_day = shares.hstack(posts.select("day", "move")).group_by("day", "move").mean()
    share, names = pl.col("value"), dict(zip(shares.columns, feature.names, strict=True))
    return (
        by_day.unpivot(index=["day", "move"])
        .group_by("variable", "move")
        .agg(share=share.mean(), standard_error=share.std() / pl.len().sqrt(), days=pl.len())
        .sort("variable", "move")
        .select(pl.col("variable").replace_strict(names).alias("topic"), pl.exclude("variable"))
    )
