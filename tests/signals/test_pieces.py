from datetime import UTC, datetime, timedelta

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from crowdtape.records import TIME
from crowdtape.signals import pieces

START = datetime(2024, 1, 1, tzinfo=UTC)


@given(st.lists(st.integers(0, 200), max_size=40))
def test_every_row_comes_once_and_no_day_is_split(hours):
    times = pl.Series("published_at", [START + timedelta(hours=each) for each in hours], TIME)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(pieces, "ROWS_IN_MEMORY", 5)
        found = [some["published_at"] for some in pieces.pieces(pl.LazyFrame(times))]
    assert sorted(pl.concat(found)) == sorted(times)
    assert sum(some.dt.date().n_unique() for some in found) == times.dt.date().n_unique()
