"""`python -m benchmarks.frames_dec` holds DEC against k-means on scikit-learn's 1,797 digits."""

import numpy as np
import polars as pl
from scipy.optimize import linear_sum_assignment
from sklearn.cluster import KMeans
from sklearn.datasets import load_digits
from sklearn.metrics import confusion_matrix

from crowdtape.cli.output import print_table
from crowdtape.frames import dec
from crowdtape.frames.discovery import Clusters
from crowdtape.frames.features import Space, unit


def accuracies(seed: int, **settings: int) -> dict[str, float]:
    """The share of digits in the right cluster, with clusters and digits matched at their best."""
    pixels, digits = load_digits(return_X_y=True)
    points = unit(pixels).astype(np.float32)
    deep = Clusters(Space("bow"), *dec.fit(points, 10, seed=seed, **settings))
    found = {
        "kmeans": KMeans(10, n_init=20, random_state=seed).fit_predict(points),
        "dec": deep.nearest(points)[0],
    }
    counts = {name: confusion_matrix(digits, labels) for name, labels in found.items()}
    return {
        name: table[linear_sum_assignment(table, maximize=True)].sum() / len(digits)
        for name, table in counts.items()
    }


if __name__ == "__main__":
    print_table(pl.DataFrame({"seed": seed} | accuracies(seed) for seed in range(5)))
