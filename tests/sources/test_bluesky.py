from contextlib import suppress

import polars as pl
import pytest

from crowdtape.sources.bluesky import HOSTS, Mark, _url
from crowdtape.sources.source import RateLimitedError, Span, UnreachableError
from tests.standins.bluesky import LIKE, Bluesky
from tests.standins.service import DAY, HOUR, MINUTE, NOON, SECOND


@pytest.fixture
def sky(service):
    with Bluesky(clock=service.clock) as standin:
        yield standin


def open_from(service, sky, start=NOON - HOUR, **options):
    service.cursor = start and Mark(start).cursor()
    return service.open({"bluesky": sky.url}, **options)


def until_text(service, text):
    return lambda: text in service.texts


def test_posts_cards_reposts_and_quotes_are_kept_and_the_rest_is_not(service, sky):
    first = sky.post("Bitcoin is up", at=NOON - MINUTE, link="https://news.example/a")
    other = sky.post("my cat is up")
    sky.repost(first), sky.repost(other)
    sky.create(LIKE, "did:plc:bob", None, {"subject": {"uri": first}})
    sky.post("indeed", embed={"record": {"uri": first}})
    sky.post("with a picture", embed={"record": {"record": {"uri": first}}, "media": {}})
    sky.post("meow", embed={"record": {"uri": other}})
    sky.post(
        "look", embed={"external": {"uri": "https://news.example/b", "title": "Ethereum forks"}}
    )
    service.follow(open_from(service, sky), until=until_text(service, "look"))
    posts = service.rows("posts")
    assert posts["text"].to_list() == ["Bitcoin is up", None, "indeed", "with a picture", "look"]
    assert posts["repost_of"].drop_nulls().to_list() == [f"bluesky:{first}"]
    assert (
        posts.row(0, named=True).items()
        >= {
            "id": f"bluesky:{first}",
            "author": "did:plc:ann",
            "published_at": NOON - MINUTE,
            "known_at": NOON,
            "links": "https://news.example/a",
        }.items()
    )
    assert posts.row(-1, named=True)["coins"] == ["ETH"]


def test_deletions_are_passed_on_but_not_a_paused_account(service, sky):
    sky.delete(uri := sky.post("bitcoin"))
    sky.account("did:plc:gone", "deleted"), sky.account("did:plc:resting", "deactivated")
    sky.post("bitcoin, last")
    service.follow(open_from(service, sky), until=until_text(service, "bitcoin, last"))
    assert service.deleted == [f"bluesky:{uri}"]
    assert [did for d in service.deliveries for did in d.deleted_accounts] == ["did:plc:gone"]


def test_a_dropped_socket_resumes_by_seq_with_nothing_lost(service, sky):
    for n in range(50):
        sky.post(f"bitcoin {n}", at=NOON - HOUR + n * MINUTE)
    sky.drop_after = 20
    source = open_from(service, sky)
    with pytest.raises(UnreachableError) as dropped:
        service.follow(source, until=lambda: False)
    assert len(service.texts) == 20
    assert dropped.value.wait(1) < 1
    service.follow(source, until=until_text(service, "bitcoin 49"))
    assert sky.requests[-1][1]["cursor"] == ["1019"]
    assert list(dict.fromkeys(service.texts)) == [f"bitcoin {n}" for n in range(50)]
    assert service.covered == [(NOON - HOUR, NOON - 11 * MINUTE)]


def test_without_a_cursor_it_starts_now_and_silence_is_an_error(service, sky):
    sky.post("bitcoin, earlier")
    source = open_from(service, sky, None, bluesky={"idle_seconds": 0.1})
    with pytest.raises(UnreachableError, match="silent"):
        service.follow(source)
    assert "cursor" not in sky.requests[0][1]
    assert not service.deliveries
    service.clock.now += MINUTE
    sky.post("bitcoin, while away")
    with suppress(UnreachableError):
        service.follow(source, until=lambda: False)
    assert sky.requests[1][1]["cursor"] == [f"{int((NOON - HOUR).timestamp()) - 10}000000"]


def test_an_outage_longer_than_the_replay_window_leaves_a_gap(service, sky):
    sky.post("bitcoin 0", at=NOON - HOUR), sky.post("bitcoin 1", at=NOON - HOUR + SECOND)
    source = open_from(service, sky)
    service.follow(source, until=until_text(service, "bitcoin 1"))
    service.clock.now += 3 * DAY
    for n, hours in enumerate([1, 40, 50], 2):
        sky.post(f"bitcoin {n}", at=NOON + hours * HOUR)
    service.follow(source, until=until_text(service, "bitcoin 4"))
    assert "bitcoin 2" not in service.texts
    assert service.covered[1:] == [(NOON + 40 * HOUR, NOON + 50 * HOUR)]


@pytest.mark.parametrize(("status", "error"), [(429, RateLimitedError), (503, UnreachableError)])
def test_after_a_refusal_it_tries_the_other_host(service, sky, status, error):
    sky.faults = [status, status]
    source = open_from(service, sky)
    for host in HOSTS:
        with pytest.raises(error, match=f"{host} answered {status}"):
            service.follow(source)


def test_one_hosts_seq_is_never_sent_to_another():
    east, west = HOSTS
    mark = Mark(NOON, east, 1234)
    assert _url(east, east, mark).endswith("cursor=1234")
    assert _url(west, west, mark).endswith(f"cursor={int(NOON.timestamp()) - 10}000000")


def test_malformed_records_and_false_dates_do_no_harm(service, sky):
    sky.post(7, facets=[None, {"features": 3}], embed={"record": [], "external": "x"})
    sky.post("bitcoin \ud83d")
    sky.post("bitcoin, backdated", createdAt="2011-01-01T00:00:00Z")
    sky.post("bitcoin, postdated", createdAt="9999-12-31T23:59:59-05:00")
    service.follow(open_from(service, sky), until=until_text(service, "bitcoin, postdated"))
    assert service.column("posts", "published_at") == [NOON, NOON]


def test_followed_accounts_are_kept_with_their_type(service, sky):
    sky.handles = {f"h{n}.example": f"did:plc:{n}" for n in range(30)}
    accounts = [{"network": "bluesky", "handle": f"@H{n}.example"} for n in range(31)]
    accounts.append({"network": "bluesky", "handle": "did:plc:desk", "type": "media"})
    (
        sky.post("good morning", did="did:plc:29"),
        sky.post("hello"),
        sky.post("hi", did="did:plc:desk"),
    )
    service.follow(open_from(service, sky, accounts=accounts), until=until_text(service, "hi"))
    assert service.rows("posts").select("text", "account_type").rows() == [
        ("good morning", "influencer"),
        ("hi", "media"),
    ]
    assert "knows no h30.example" in service.troubles[0]


def test_a_backfill_covers_only_what_jetstream_keeps_and_pages_followed_accounts(service, sky):
    for n in range(250):
        last = sky.post(f"old {n}", did="did:plc:desk", at=NOON - 30 * DAY + n * HOUR)
    sky.repost(last, did="did:plc:desk", at=NOON - 3 * DAY)
    for hours in (40, 36, 20, 2, 0):
        sky.post(f"bitcoin {hours}", at=NOON - hours * HOUR)
    accounts = [{"network": "bluesky", "handle": "did:plc:desk", "type": "company"}]
    source = open_from(service, sky, None, accounts=accounts)
    service.backfill(source, Span(NOON - 30 * DAY + 10 * HOUR, NOON - HOUR))
    posts = service.rows("posts")
    assert posts.filter(account_type="company").height == 240 + 1
    assert service.texts[-3:] == ["bitcoin 36", "bitcoin 20", "bitcoin 2"]
    assert service.covered == [(NOON - 36 * HOUR, NOON - HOUR)]
    assert (posts["known_at"] == posts["published_at"]).all()
    assert posts.filter(pl.col("likes") == 7)["counts_read_at"].unique().to_list() == [NOON]


def test_a_backfill_of_the_past_hears_of_what_was_deleted_since(service, sky, monkeypatch):
    monkeypatch.setattr("crowdtape.sources.bluesky.BATCH_FRAMES", 1)
    regretted = sky.post("bitcoin", at=NOON - 30 * HOUR)
    sky.post("bitcoin, after the span", at=NOON - 10 * HOUR)
    sky.delete(regretted, at=NOON - HOUR), sky.post("the present")
    service.backfill(open_from(service, sky, None), Span(NOON - 30 * HOUR, NOON - 20 * HOUR))
    assert (service.texts, service.deleted) == (["bitcoin"], [f"bluesky:{regretted}"])
    assert service.covered == [(NOON - 30 * HOUR, NOON - 20 * HOUR)]


def test_a_first_backfill_brings_the_reposts_that_following_passed_over(service, sky):
    earlier = sky.post("bitcoin", at=NOON - HOUR)
    sky.repost(earlier, at=NOON - MINUTE), sky.post("bitcoin, last")
    source = open_from(service, sky, NOON - MINUTE)
    service.follow(source, until=until_text(service, "bitcoin, last"))
    assert service.texts == ["bitcoin, last"]
    service.cursor = None
    service.backfill(source, Span(NOON - 2 * HOUR, NOON - MINUTE))
    assert service.rows("posts").select("text", "known_at")[1:3].rows() == [
        ("bitcoin", NOON - HOUR),
        (None, NOON),
    ]


def test_a_backfill_ends_where_the_stream_is_silent_twice(service, sky):
    sky.post("bitcoin", at=NOON - HOUR)
    source = open_from(service, sky, None, bluesky={"idle_seconds": 0.2})
    for _ in range(100):  # A busy machine can make a socket seem silent from its start.
        with suppress(UnreachableError):
            service.backfill(source, Span(NOON - HOUR - SECOND, NOON))
            break
    assert 2 <= len(sky.requests) < 100
    assert service.covered == [(NOON - HOUR - SECOND, NOON - HOUR)]


def test_in_a_backfill_a_post_is_known_when_the_network_saw_it(service, sky):
    sky.post("bitcoin", at=NOON - HOUR, createdAt=(NOON - 5 * HOUR).isoformat()), sky.post("end")
    service.backfill(open_from(service, sky, None), Span(NOON - 2 * HOUR, NOON))
    times = service.rows("posts").select("published_at", "known_at")
    assert times.rows() == [(NOON - 5 * HOUR, NOON - HOUR)]
