import json

import polars as pl
import pytest

from crowdtape.errors import InputError
from crowdtape.importers.importing import import_file
from crowdtape.importers.intake import add_texts
from crowdtape.importers.request import ImportOptions
from crowdtape.records import DELETIONS, LINKS, POSTS, REJECTS, SCORES, TAGS, TOMBSTONES
from crowdtape.store.erasure import erase, note_deleted
from crowdtape.store.store import Store
from crowdtape.studies import exports
from crowdtape.studies.erasing import erase_posts
from crowdtape.studies.tape import Tape
from tests.service.fakes import DAY, START, Clock, post, posts
from tests.store.disk import files_holding

SECRET = 'my "secret" café plan'
ONE, AUTHOR = "bluesky:post1", "did:plc:author1."


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path / "store", clock=Clock(START + DAY))


def add(store, *rows):
    rows = posts(*rows).with_columns(origin=pl.lit("test"))
    return add_texts(store, POSTS, rows, pl.DataFrame())


def ids(store):
    return sorted(Tape(store).scan(POSTS).collect()["id"].str.strip_prefix("bluesky:post"))


def test_text_author_and_id_are_in_no_file(store):
    add(store, post(1, text=SECRET), 2)
    add(store, 3)
    store.tidy(POSTS)
    store.append(SCORES, posts(1, 2).with_columns(scorer=pl.lit("other"), sentiment=0.5))
    store.append(TAGS, posts(1, 2).with_columns(coin=pl.lit("BTC")))
    rejected = [json.dumps({"text": SECRET}), '1,"' + SECRET.replace('"', '""'), "another row"]
    store.append(REJECTS, pl.DataFrame({"reason": "cut short", "row": rejected}))
    (store.root / "posts" / "month=202603" / "half-written.parquet#1").write_text(SECRET)
    traces = ("secret", AUTHOR, ONE)
    assert all(files_holding(store.root, trace) for trace in traces)

    note_deleted(store, posts=[ONE])
    assert erase(store) == 1

    assert [files_holding(store.root, trace) for trace in traces] == [[], [], []]
    assert ids(store) == ["2", "3"]
    assert [store.extent(table).rows for table in (LINKS, SCORES, TAGS, REJECTS)] == [2, 1, 1, 1]
    assert store.append(REJECTS, pl.DataFrame({"reason": "again", "row": rejected[:2]})).is_empty()


def test_a_deleted_post_is_hidden_at_once_even_from_the_past(store):
    add(store, 1, 2)
    then = store.settled()
    note_deleted(store, posts=[ONE])
    past = Tape(store, as_of=then, stored_by=then)
    assert past.scan(POSTS).collect()["id"].to_list() == ["bluesky:post2"]
    assert past.scan(LINKS).collect()["post_id"].to_list() == ["bluesky:post2"]


def test_an_account_loses_all_it_had_posted_and_may_post_again(store):
    add(store, 1, post(2, START - 400 * DAY, author=AUTHOR), 3)
    note_deleted(store, accounts=[AUTHOR])
    assert erase(store) == 2
    assert not files_holding(store.root, AUTHOR)
    add(store, 1, post(4, author=AUTHOR), post(5, START + 2 * DAY, author=AUTHOR))
    assert ids(store) == ["3", "5"]
    assert store.extent(LINKS).rows == 2


@pytest.mark.parametrize("deleted", [{"posts": [ONE]}, {"accounts": [AUTHOR]}])
def test_reposts_go_with_their_post(store, deleted):
    copies = {2: None, 3: SECRET, 4: f"RT @ann: {SECRET[:12]}…"}
    add(
        store, post(1, text=SECRET), *(post(n, text=t, repost_of=ONE) for n, t in copies.items()), 5
    )
    note_deleted(store, **deleted)
    assert erase(store) == 4
    add(store, post(6, text=SECRET, repost_of=ONE))
    assert ids(store) == ["5"]
    assert not files_holding(store.root, "secret") + files_holding(store.root, ONE)


def test_deletions_of_posts_never_stored_leave_nothing_behind(store):
    add(store, 2)
    note_deleted(store, posts=[ONE], accounts=["did:plc:stranger"])
    assert erase(store) == 0
    assert (store.extent(DELETIONS).rows, store.extent(TOMBSTONES).rows) == (0, 0)


def test_without_hurry_files_leave_the_disk_once_readers_have_had_their_time(store):
    add(store, post(1, text=SECRET), 2)
    reading = store.scan(POSTS)
    note_deleted(store, posts=[ONE])
    erase(store, at_once=False)
    assert reading.collect().height == 2
    erase(Store(store.root, grace_hours=0), at_once=False)
    assert not files_holding(store.root, "secret")


def test_an_import_cannot_bring_back_what_a_user_erased(store, tmp_path):
    file, tape = tmp_path / "posts.csv", Tape(store)
    file.write_text(
        "id,date,user,text\n7,2026-01-01 10:00,ann,a secret plan\n8,2026-01-01 11:00,bob,hello\n"
        "9,2026-01-01 12:00,cyd,good day\n9,2026-01-01 13:00,dan,good night\n"
        "7,never,ann,a secret plan\n"
    )
    import_file(store, file, ImportOptions())
    with pytest.raises(InputError, match="2 posts have the id '9'"):
        erase_posts(tape, ids=["9"])
    assert erase_posts(tape, ids=["7"], authors=["cyd"]) == 2
    assert import_file(store, file, ImportOptions()).added == 0
    assert exports.posts(tape).collect()["author"].to_list() == ["bob", "dan"]
    assert not files_holding(store.root, "secret") + files_holding(store.root, "good day")
