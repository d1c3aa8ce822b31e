import json
import os
from datetime import timedelta

import polars as pl
import pytest
from deltalake import DeltaTable

from crowdtape.errors import StoreError
from crowdtape.records import POSTS
from crowdtape.store.reopening import reopening
from crowdtape.store.store import Store
from tests.service.fakes import DAY, MINUTE, START, Clock, post, posts


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path / "store", clock=Clock())


def ids(rows):
    return sorted(int(id_.removeprefix("bluesky:post")) for id_ in rows.lazy().collect()["id"])


def data_files(store):
    return list(store.root.glob("posts/month=*/*"))


def test_reading_creates_nothing(store):
    assert ids(store.scan(POSTS)) == []
    assert store.extent(POSTS).rows == 0
    assert store.delete(POSTS, pl.lit(True)) == 0
    assert not store.root.exists()


def test_repeats_are_dropped_within_a_batch_and_across_batches(store):
    assert ids(store.append(POSTS, posts(1, 2, post(1, text="second")))) == [1, 2]
    assert ids(store.append(POSTS, posts(2, 3))) == [3]
    assert "second" not in store.scan(POSTS).collect()["text"]


def test_a_scan_keeps_both_bounds_to_the_microsecond(store):
    at = START + timedelta(microseconds=999)
    for number in range(3):
        store.append(POSTS, posts(post(number, at + number * 20 * DAY)))
    assert ids(store.scan(POSTS, start=at, end=at + 20 * DAY)) == [0, 1]
    assert ids(store.scan(POSTS, start=at + timedelta(microseconds=1))) == [1, 2]


def test_other_delta_readers_see_the_same_rows(store):
    store.append(POSTS, posts(1, 2, post(3, START + 5 * DAY)))
    store.delete(POSTS, pl.col("id") == "bluesky:post2")
    theirs = pl.DataFrame(
        DeltaTable(store.root / "posts").to_pyarrow_table(engine="datafusion")
    ).sort("id")
    assert theirs["month"].to_list() == [202603, 202604]
    assert theirs.drop("month").equals(store.scan(POSTS).collect().sort("id"))


def test_delete_keeps_rows_for_which_the_predicate_is_null(store):
    store.append(POSTS, posts(post(1, origin="a.csv"), post(2, origin="b.csv"), 3))
    assert store.delete(POSTS, pl.col("origin") == "a.csv") == 1
    assert ids(store.scan(POSTS)) == [2, 3]
    assert ids(store.append(POSTS, posts(1))) == [1]


def test_a_view_leaves_out_what_was_stored_later(store):
    store.append(POSTS, posts(1))
    store.set("fact", "old")
    then = store.settled()
    store.append(POSTS, posts(2))
    store.set("fact", "new")
    assert (ids(store.until(then).scan(POSTS)), store.until(then).get("fact")) == ([1], "old")
    assert (ids(store.scan(POSTS)), store.get("fact")) == ([1, 2], "new")


def test_files_stay_few_however_many_commits(tmp_path):
    store = Store(tmp_path, grace_hours=0)
    reader = Store(tmp_path)
    for number in range(125):
        store.append(POSTS, posts(number))
        if number == 3:
            assert reader.extent(POSTS).rows == 4
    assert len(data_files(store)) < 30
    assert len(list(tmp_path.glob("posts/_delta_log/*"))) < 30
    assert ids(reader.scan(POSTS)) == list(range(125))  # Its place in the log is long gone.


def test_a_reader_gets_its_time_however_old_the_files(store):
    for number in range(3):
        store.append(POSTS, posts(number))
    for path in data_files(store):
        os.utime(path, (0, 0))
    reading = store.scan(POSTS)
    store.tidy(POSTS)
    assert ids(reading) == ids(store.scan(POSTS)) == [0, 1, 2]
    assert store.extent(POSTS).first == START
    assert store.extent(POSTS).last == START + 2 * MINUTE


def test_a_reader_that_meets_a_missing_file_opens_the_table_again(store):
    store.append(POSTS, posts(1, 2))
    scans = []

    def read():
        scans.append(store.scan(POSTS))
        store.delete(POSTS, pl.col("id") == "bluesky:post1")
        store.purge(POSTS)
        return ids(scans[-1])

    assert (reopening(read), len(scans)) == ([2], 2)


def test_a_file_that_stays_missing_is_an_error_with_a_remedy(store):
    store.append(POSTS, posts(1))
    data_files(store)[0].unlink()
    with pytest.raises(StoreError, match=r"missing.*backup"):
        reopening(lambda: ids(store.scan(POSTS)))
    with pytest.raises(FileNotFoundError):
        reopening((store.root / "no table's file").read_text)


def test_a_newer_format_is_refused_untouched(store):
    store.append(POSTS, posts(1))
    (store.root / "crowdtape.json").write_text(json.dumps({"format": 2}))

    def state():
        return {path: path.stat().st_mtime_ns for path in (store.root, *store.root.rglob("*"))}

    before = state()
    with pytest.raises(StoreError, match=r"format 2.*Upgrade"):
        Store(store.root)
    assert state() == before


@pytest.mark.parametrize("marker", ["{", "[]", '{"format": "one"}'])
def test_a_damaged_marker_is_refused(tmp_path, marker):
    (tmp_path / "crowdtape.json").write_text(marker)
    with pytest.raises(StoreError, match="does not name a store's format"):
        Store(tmp_path)


def test_a_failed_write_says_so_and_keeps_what_was_committed(store):
    store.append(POSTS, posts(1))
    (store.root / "posts" / "month=202604").write_text("a file where the folder must go")
    with pytest.raises(StoreError, match="What was committed is safe"):
        store.append(POSTS, posts(2, post(3, START + 5 * DAY)))
    assert ids(Store(store.root).scan(POSTS)) == [1]


def test_a_role_is_played_by_one_at_a_time(store):
    refused = pytest.raises(StoreError, match="Another `crowdtape run`")
    with store.claim("run"), refused, Store(store.root).claim("run"):
        pass
    with Store(store.root).claim("run"):
        store.save("models/a.json", b"1")
    assert (store.names("models"), store.load("models/a.json")) == (["models/a.json"], b"1")
