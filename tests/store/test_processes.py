"""The real store under real processes: side by side, and killed at random moments.

Imports are killed in tests/importers/test_faults.py.
"""

import random
import signal

import polars as pl

from crowdtape.importers.intake import add_texts
from crowdtape.records import COVERAGE, DELETIONS, LINKS, POSTS
from crowdtape.service.recorder import Recorder
from crowdtape.service.spans import joined
from crowdtape.sources.source import Span
from crowdtape.store.erasure import erase
from crowdtape.store.store import Store
from crowdtape.studies.tape import Tape
from tests.service.fakes import MINUTE, START, posts, quick
from tests.store.disk import files_holding

KILLS = 25


def kills(fork, job, root, longest):
    """After each kill -9: the store, opened anew, and what the job had acknowledged."""
    moments = random.Random(job)
    for _ in range(KILLS):
        ((acknowledged, status),) = fork([job], root, moments.uniform(0, longest))
        assert status == -signal.SIGKILL
        yield Store(root), acknowledged


def ids(store, table=POSTS, column="id"):
    found = store.scan(table).collect()[column]
    assert not found.is_duplicated().any()
    return set(found)


def named(numbers):
    return {f"bluesky:post{number}" for number in numbers}


def test_two_writers_and_a_reader(fork, tmp_path):
    (first, one), (second, two), (counts, reader) = fork(["write", "write", "read"], tmp_path)
    assert (one, two, reader) == (0, 0, 0)
    assert sorted(first + second) == sorted(named(range(124)))
    assert ids(Store(tmp_path)) == named(range(124))
    assert len(set(counts)) > 2


def test_collection_killed_loses_and_doubles_nothing(fork, tmp_path):
    for store, acknowledged in kills(fork, "collect", tmp_path, 0.15):
        bookmark = Recorder(store, quick(), "fake", "posts").bookmark
        cursor, held = int(bookmark.cursor), ids(store)
        assert cursor >= acknowledged[-1]
        assert held == named(range(len(held)))
        assert len(held) > cursor
        assert held <= ids(store, LINKS, "post_id")
        stored = store.scan(COVERAGE).select("start", "end").collect().rows()
        ((start, end),) = joined([*(Span(*row) for row in stored), *bookmark.waiting])
        assert start == START
        assert START + (cursor + 1) * MINUTE <= end <= START + len(held) * MINUTE


def test_compaction_killed_loses_and_doubles_nothing(fork, tmp_path):
    for store, acknowledged in kills(fork, "compact", tmp_path, 0.1):
        held = ids(store)
        assert held == named(range(len(held)))
        assert len(held) > acknowledged[-1]
    store.tidy(POSTS)
    store.purge(POSTS)
    assert len(list(tmp_path.glob("posts/month=*/*"))) == 2
    assert ids(store) == held


def test_erasure_killed_is_finished_by_the_next(fork, tmp_path):
    everything, asked = named(range(200)), set()
    for part in posts(*range(200)).with_columns(origin=pl.lit("test")).iter_slices(50):
        add_texts(Store(tmp_path), POSTS, part, pl.DataFrame())
    for store, acknowledged in kills(fork, "erase_one_by_one", tmp_path, 0.25):
        asked |= {*acknowledged, *store.scan(DELETIONS).collect()["value"]}
        assert set(Tape(store).scan(POSTS).collect()["id"]) == everything - asked
    erase(store)
    assert ids(store) == ids(store, LINKS, "post_id") == everything - asked
    for number in sorted(id_.removeprefix("bluesky:post") for id_ in asked)[::4]:
        assert not files_holding(tmp_path, f"number {number}.")
        assert not files_holding(tmp_path, f"author{number}.")
    assert store.append(POSTS, posts(*range(200))).is_empty()
