import numpy as np
import polars as pl
import pytest

from crowdtape.news.curves import HOUR_COLUMNS
from crowdtape.studies.popularity import read_curves


@pytest.fixture(scope="session")
def curves_of():
    """Curves from rows of 24 cumulative counts, and any other columns."""

    def make(counts, **columns):
        table = pl.DataFrame(np.array(counts, dtype=float), HOUR_COLUMNS, orient="row")
        others = {name: pl.Series(values) for name, values in columns.items()}
        return read_curves(table.fill_nan(None).with_row_index("id").with_columns(**others))

    return make


@pytest.fixture(scope="session")
def simulated(curves_of):
    """Simulated curves, alike in the first hour, after which the "lasting" publisher's go on."""
    rng = np.random.default_rng(0)
    lasting = rng.random(600) < 0.5
    rates = rng.gamma(3, 2, (600, 1)) * np.where(lasting, 0.95, 0.3)[:, None] ** np.arange(24)
    publishers = np.where(lasting, "lasting", "brief")
    return curves_of(rng.poisson(rates).cumsum(axis=1), publisher=publishers)
