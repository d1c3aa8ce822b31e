"""Forecasting a day's live articles."""

from collections.abc import Iterator

import numpy as np

from benchmarks.harness import DATA, Race, seconds
from crowdtape.popularity.backtest import file_splits
from crowdtape.popularity.chances import top_chance
from crowdtape.popularity.curves import snapshot
from crowdtape.popularity.models import new_model
from crowdtape.popularity.paper.autoregression import Forest
from crowdtape.studies.popularity import read_curves

LIVE = 3400


def races() -> Iterator[Race]:
    curves = read_curves(DATA / "curves" / "reddit-crypto.csv")
    ((train, _),) = file_splits(curves)
    known = snapshot(curves.tail(LIVE), np.random.default_rng(0).integers(1, 24, LIVE))
    forest, default = Forest(500).fit(train), new_model().fit(train)
    yield Race(
        f"Forecast {LIVE:,} live articles",
        "The paper's forest of 500 trees, paths only",
        seconds(lambda: forest.paths(known)),
        seconds(lambda: top_chance(default.predict(known).paths[:, :, -1]), repeats=5),
        "Ours includes features, paths, intervals and the chance of the top ten",
    )
