import asyncio

import polars as pl
import pytest

from crowdtape.errors import StoreError
from crowdtape.records import CANDLES, COVERAGE, DELETIONS, LINKS, POSTS, RESOLVED
from crowdtape.service.backfill import backfill
from crowdtape.service.config import Config
from crowdtape.service.memory import StoreMemory
from crowdtape.service.recorder import MOST_DELETIONS, Recorder
from crowdtape.sources.source import (
    Backoff,
    Delivery,
    NoHistoryError,
    RateLimitedError,
    RefusedError,
    Span,
    UnreachableError,
)
from crowdtape.store.store import Store
from crowdtape.studies.articles import linked_articles
from crowdtape.studies.erasing import erase_deleted
from crowdtape.studies.tape import Tape
from tests.service.fakes import (
    HOUR,
    MINUTE,
    START,
    Clock,
    Minutes,
    candles,
    minute,
    post,
    posts,
    quick,
    serve,
)
from tests.store.disk import files_holding

AT_ONCE = Backoff(0, 0)


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path / "store", clock=Clock(START + HOUR))


def numbers(store):
    ids = store.scan(POSTS).collect()["id"]
    return sorted(ids.str.strip_prefix("bluesky:post").cast(int))


def heard(store):
    spans = linked_articles(Tape(store)).coverage.rows()
    return [tuple((edge - START) // MINUTE for edge in span) for span in spans]


def test_a_source_resumes_after_faults_and_restarts(store):
    faults = {3: UnreachableError("Dropped.", backoff=AT_ONCE)}
    first = Minutes(last=6, faults=faults)
    state = serve(store, [first], lambda: store.extent(POSTS).rows == 6)["fake"]
    assert first.calls == [None, "2"]
    assert (state["state"], state["error"], state["retry_at"]) == ("ok", "Dropped.", None)
    second = Minutes(last=10)
    serve(store, [second], lambda: second.finished)
    assert second.calls == ["5"]
    assert (numbers(store), heard(store)) == (list(range(10)), [(0, 10)])
    row = store.scan(POSTS).collect().row(0, named=True)
    assert (row["coins"], row["origin"], row["sentiment"] is None) == (["BTC"], "fake", False)


def test_failing_sources_wait_as_asked_and_stop_no_other(store):
    limited = Minutes("limited", faults={0: RateLimitedError("Slow down.", asked=600)})
    buggy = Minutes("buggy", faults={0: KeyError("my-secret-token and someone's words")})
    sound = Minutes("sound")
    config = quick(x={"token": "my-secret-token"})
    states = serve(store, [limited, buggy, sound], lambda: sound.finished, config)
    assert numbers(store) == list(range(10))
    assert limited.calls == [None]
    waited = states["limited"]["retry_at"] - states["limited"]["error_at"]
    assert (states["limited"]["state"], waited.seconds) == ("failing", 600)
    assert "poll less often" in states["limited"]["remedy"]
    assert states["buggy"]["error"] == "An unexpected KeyError."
    assert not files_holding(store.root, "someone's words")


def test_keys_reach_neither_the_log_nor_the_store(store, caplog):
    source = Minutes(faults={0: RefusedError("It refused ?key=my-secret-token.")})
    serve(store, [source], lambda: caplog.text, quick(x={"token": "my-secret-token"}))
    assert "It refused ?key=[key]." in caplog.text
    assert not files_holding(store.root, "my-secret-token")


def test_a_delivery_that_cannot_be_stored_does_not_move_the_cursor(store):
    class Spoilt(Minutes):
        async def _from(self, cursor, first, last):
            async for delivery in super()._from(cursor, first, last):
                spoilt = delivery.cursor == "2" and len(self.calls) == 1
                yield (
                    Delivery(posts=delivery.posts.drop("text"), cursor="2") if spoilt else delivery
                )
                while self.bookmark().cursor != delivery.cursor and not spoilt:
                    await asyncio.sleep(0.01)
                await asyncio.sleep(0.5 * spoilt)

        def bookmark(self):
            return Recorder(store, quick(), self.name, self.kind).bookmark

    source = Spoilt(last=5)
    serve(store, [source], lambda: source.finished)
    assert (source.calls, numbers(store)) == ([None, "1"], list(range(5)))


def test_a_fault_of_the_store_stops_the_service(store):
    store.set("any", "thing")
    (store.root / "links").write_text("a file where a table must go")
    with pytest.raises(StoreError, match="What was committed is safe"):
        serve(store, [Minutes(), Minutes("other", last=0)], lambda: False)
    assert Recorder(store, quick(), "fake", "posts").bookmark.cursor is None


def test_the_first_run_backfills_up_to_where_it_began_to_hear_and_only_once(store):
    stuck = Minutes(first=20, last=25, first_backfill=10 * MINUTE, faults={14: RefusedError("No.")})
    serve(store, [stuck], lambda: store.extent(POSTS).rows == 9)
    assert heard(store) == [(10, 14), (20, 25)]
    resumed, later = (Minutes(last=25, first_backfill=10 * MINUTE) for _ in range(2))
    serve(store, [resumed], lambda: store.extent(POSTS).rows == 15)
    assert (Span(START + 10 * MINUTE, START + 20 * MINUTE), "13") in resumed.calls
    assert (numbers(store), heard(store)) == (list(range(10, 25)), [(10, 25)])
    serve(store, [later], lambda: later.finished)
    assert later.calls == ["24"]


def test_a_deletion_leaves_the_disk_while_the_service_runs(tmp_path):
    class Regretful(Minutes):
        async def _from(self, *_):
            yield Delivery(posts=posts(post(1, text="bitcoin regret"), 2))
            yield Delivery(deleted_posts=("bluesky:post1",))

    def gone():
        with store.writing():
            return numbers(store) == [2] and not files_holding(store.root, "regret")

    store = Store(tmp_path, grace_hours=0)
    config = Config(service={"commit_seconds": 0.01, "erase_minutes": 0.005})
    assert serve(store, [Regretful()], gone, config)["fake"]["state"] == "ok"


def test_deletions_do_not_pile_up_between_erasures(store):
    recorder = Recorder(store, quick(), "fake", "posts")
    many = tuple(f"bluesky:post{number}" for number in range(2, MOST_DELETIONS + 1))
    recorder.commit([Delivery(posts=posts(0, 1), deleted_posts=many)])
    assert store.extent(DELETIONS).rows == MOST_DELETIONS - 1
    recorder.commit([Delivery(deleted_posts=("bluesky:post1",))])
    assert (store.extent(DELETIONS).rows, numbers(store)) == (0, [0])


def test_the_transformers_cache_goes_with_an_erased_post_and_only_then(store):
    cache, recorder = Config().transformer_cache, Recorder(store, quick(), "fake", "posts")
    cache.parent.mkdir()
    cache.write_text("an embedding")
    recorder.commit([Delivery(posts=posts(1, 2), deleted_posts=("bluesky:never kept",))])
    assert (erase_deleted(store), cache.exists()) == (0, True)
    recorder.commit([Delivery(deleted_accounts=("did:plc:author1.",))])
    assert (erase_deleted(store), cache.exists()) == (1, False)


def test_coverage_is_written_seldom_and_survives_a_crash(store):
    recorder = Recorder(store, quick(), "fake", "posts")
    for number in range(4):
        recorder.commit([minute(number)])
    assert heard(store) == [(0, 1)]
    Recorder(store, quick(), "fake", "posts").commit([minute(4), minute(7)])
    assert (heard(store), store.extent(COVERAGE).rows) == ([(0, 5), (7, 8)], 3)


def test_a_candle_that_comes_again_is_stored_again_only_if_it_changed(store):
    recorder, rows = Recorder(store, quick(), "fake", "candles"), candles(START - 3 * HOUR, START)
    assert [recorder.commit([Delivery(candles=rows)]) for _ in range(2)] == [3, 0]
    assert recorder.commit([Delivery(candles=rows[-1].with_columns(close=1.0))]) == 1
    assert store.scan(CANDLES).filter(close=1.0).collect()["known_at"][0] > START + HOUR


def test_a_resolved_link_counts_from_when_it_was_resolved(store):
    short = post(1, links="https://sho.rt/x")
    recorder, memory = Recorder(store, quick(), "fake", "posts"), StoreMemory(store)
    recorder.commit([Delivery(posts=posts(0, short), notes={"spent/day": "3"})])
    target, link = memory.links(START).sort("known_at")["article_id"]
    row = {"link_id": link, "article_id": target, "url": "https://news.example/story0"}
    recorder.commit([Delivery(resolved=pl.DataFrame([row | {"known_at": START + 9 * MINUTE}]))])
    before = linked_articles(Tape(store, as_of=START + 8 * MINUTE))
    after = linked_articles(Tape(store, as_of=START + 9 * MINUTE))
    assert before.mentions["article_id"].to_list() == [target, link]
    assert after.articles["id"].to_list() == [target]
    assert after.mentions["known_at"].to_list() == [START, START + 9 * MINUTE]
    assert (memory.articles(START).to_list(), memory.note("spent/day")) == ([link], "3")
    assert memory.posts(START + MINUTE).to_list() == ["bluesky:post1"]
    assert (store.extent(LINKS).rows, store.extent(RESOLVED).rows) == (2, 1)


def test_a_backfill_resumes_and_reports_what_it_really_covered(store):
    def fetch(*sources):
        return backfill(store, quick(), sources, start=START.date())

    dropped = UnreachableError("Dropped.", backoff=AT_ONCE)
    failing = Minutes(last=45, faults={10: dropped, 30: RefusedError("No key.")})
    timeless = Minutes("timeless", faults={0: NoHistoryError("It has no history.")})
    first, none = fetch(failing, timeless)
    assert (first.state, first.rows, none.state, none.share) == ("failed", 30, "no history", 0)
    assert first.share == pytest.approx(0.5)
    store.clock.now += HOUR
    source = Minutes(last=45)
    (second,) = fetch(source)
    assert source.calls == [(first.asked, "29")]
    assert (second.state, second.rows, numbers(store)) == ("done", 45, list(range(45)))
    assert second.gaps == [Span(START + 45 * MINUTE, first.asked.end)]
    assert Tape(store, as_of=START + 5 * MINUTE).coverage(POSTS).height
    assert fetch(Minutes(last=45))[0].rows == 0
