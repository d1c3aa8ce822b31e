"""Imports in real processes that are killed, interrupted, or run out of disk or of file."""

import gzip
import random
import signal

import pytest

from crowdtape.importers.files import zstd
from crowdtape.records import COVERAGE, LINKS, POSTS, REJECTS
from crowdtape.store.store import Store
from tests.importers.commands import small_batches
from tests.importers.samples import DAY, NOON, as_lines, comments
from tests.store.disk import files_holding

COUNT, BATCHES = 300, 5
IDS = {f"reddit:c{number}" for number in range(COUNT)}


def dump(*, shuffled=False):
    rows = comments(range(COUNT), apart=7200)
    if shuffled:
        random.Random(0).shuffle(rows)
    return f"{as_lines(rows[:100])}not JSON\n{as_lines(rows[100:])}"


def check(root, acknowledged=()):
    """The store opens, holds each acknowledged post once, and claims no day without its posts."""
    store = Store(root)
    posts, links = store.scan(POSTS).collect(), store.scan(LINKS).collect()
    assert not posts["id"].is_duplicated().any()
    assert not links["post_id"].is_duplicated().any()
    assert {id_ for ids in acknowledged for id_ in ids} <= set(posts["id"]) <= set(links["post_id"])
    days = set(store.scan(COVERAGE).collect()["start"])
    assert days <= set(posts["published_at"].dt.truncate(DAY))
    return set(posts["id"]), days, store.extent(REJECTS).rows


def check_finished(root):
    first = NOON.replace(hour=0, minute=0, second=0)
    assert check(root) == (IDS, {first + number * DAY for number in range(26)}, 1)


def finish(fork, path, root):
    (((*_, end), _),) = fork([["import_in_batches", path]], root)
    assert end["status"] == 0, end
    check_finished(root)


@pytest.mark.parametrize("seed", range(5))
def test_an_import_killed_loses_and_doubles_nothing(seed, fork, write, store):
    path, moments = write(dump(shuffled=seed % 2), "dump.ndjson"), random.Random(seed)
    for batches in range(BATCHES):
        job = ["import_in_batches", path, COUNT]
        ((acknowledged, status),) = fork([job], store.root, moments.uniform(0, 0.1), batches)
        assert status == -signal.SIGKILL
        check(store.root, acknowledged)
    finish(fork, path, store.root)


def test_ctrl_c_says_what_to_do(fork, write, store):
    path, moments = write(dump(), "dump.ndjson"), random.Random(0)
    for batches in range(BATCHES):
        stop = (moments.uniform(0, 0.05), batches, signal.SIGINT)
        (((*acknowledged, end), _),) = fork([["import_in_batches", path, COUNT]], store.root, *stop)
        assert end["status"] == 130
        assert "What was committed is safe: run the command again" in end["said"]
        check(store.root, acknowledged)
    finish(fork, path, store.root)


@pytest.mark.parametrize(("room", "shuffled"), [(0, False), (2000, False), (2000, True)])
def test_a_full_disk_says_what_to_do(room, shuffled, fork, write, store):
    """The system refuses to let any file grow past `room` bytes."""
    path = write(dump(shuffled=shuffled), "dump.ndjson")
    (((*acknowledged, end), _),) = fork([["import_in_batches", path, None, room]], store.root)
    assert end["status"] == 2
    assert "What was committed is safe. Check the folder's free space" in end["said"]
    assert set() < check(store.root, acknowledged)[0] < IDS
    finish(fork, path, store.root)


def test_two_imports_of_one_file_at_once(fork, write, store):
    job = ["import_in_batches", write(dump(), "dump.ndjson")]
    ends = [acknowledged[-1] for acknowledged, _ in fork([job, job], store.root)]
    assert sum(int(end["said"].split("posts, ")[1].split()[0]) for end in ends) == COUNT
    check_finished(store.root)


@pytest.mark.parametrize("pack", [gzip.compress, zstd.compress])
def test_a_truncated_archive_keeps_its_start_and_a_whole_copy_finishes(
    pack, run, write, store, monkeypatch
):
    small_batches(monkeypatch.setattr)
    content = dump().encode()
    whole = pack(content[:35_000]) + pack(content[35_000:])
    said = run("import", write(whole[:-20], "dump"), "--model", "vader", status=2).err
    kept = check(store.root)[0]
    assert set() < kept < IDS
    assert f"cut short or damaged, get a new copy. The {len(kept)} rows added before" in said
    assert f"{len(kept)} repeated" in run("import", write(whole, "dump")).out
    assert check(store.root)[0] == IDS


def test_an_erasure_that_is_interrupted_says_so_and_the_next_finishes(
    run, bring, store, monkeypatch
):
    bring(as_lines(comments([1, 2])))
    with monkeypatch.context() as patch:
        patch.setattr(Store, "purge", lambda *_: signal.default_int_handler(signal.SIGINT, None))
        assert "run the command again" in run("erase", "reddit:c1", status=130).err
    assert files_holding(store.root, "words 1")
    run("erase", "reddit:c1")
    assert not files_holding(store.root, "words 1")
    assert check(store.root)[0] == {"reddit:c2"}
