import numpy as np
import polars as pl
import pytest

from crowdtape.errors import InputError
from crowdtape.popularity.curves import hourly, snapshot
from crowdtape.studies.popularity import read_curves

RISING = np.arange(1.0, 25)


def test_a_snapshot_hides_later_hours(curves_of):
    known = snapshot(curves_of([RISING, RISING, RISING]), [0, 2, 2.5])
    assert known["count"].to_list() == [0, 2, None]
    assert np.isfinite(hourly(known)).sum(axis=1).tolist() == [0, 2, 2]


def test_scattered_mentions_stay_within_their_hour(curves_of):
    count = snapshot(curves_of([RISING * 10] * 50), 1.5, rng=np.random.default_rng(0))["count"]
    assert count.is_between(10, 20).all()
    assert count.n_unique() > 1


def test_a_mention_counts_once_known_in_the_hour_it_was_posted(curves_of):
    mentions = [(0.5, 0.5, True), (1.9, 1.9, False), (0.7, 2.5, True), (2.8, 2.8, True)]
    rows = [dict(zip(("posted", "known", "new_sharer"), row, strict=True)) for row in mentions]
    curves = curves_of([RISING] * 3).with_columns(mentions=pl.Series([rows, [], rows]))
    known = snapshot(curves, [2, 2, 3]).select("h1", "h2", "h3", "count", "sharers", "recent")
    assert known.rows() == [(1, 2, None, 2, 1, 1), (0, 0, None, 0, 0, 0), (2, 3, 4, 4, 3, 1)]


def test_rows_are_put_in_time_order(curves_of):
    curves = curves_of([RISING] * 2, published_at=["2022-05-02T00:00Z", "2022-05-01T00:00Z"])
    assert curves["id"].to_list() == ["1", "0"]


@pytest.mark.parametrize("counts", [[5, np.nan, 4, *RISING[3:] + 9], RISING - 2])
def test_counts_that_fall_are_refused(curves_of, counts):
    with pytest.raises(InputError, match="never fall"):
        curves_of([counts])


def test_a_file_without_the_hours_is_named(tmp_path):
    (tmp_path / "c.csv").write_text("id,h1\na,1\n")
    with pytest.raises(InputError, match=r"c\.csv.*'h2' is missing"):
        read_curves(tmp_path / "c.csv")
