import pytest

from crowdtape.sources.source import RefusedError, SourceError, Span, UnreachableError
from crowdtape.sources.x.meter import CapError
from tests.standins.server import Answer
from tests.standins.service import DAY, HOUR, MINUTE, NOON, SECOND
from tests.standins.x import TOKEN, X

pytestmark = pytest.mark.usefixtures("hurried")


@pytest.fixture
def x(service):
    with X(clock=service.clock) as standin:

        def source(own=(), **options):
            return service.open({"x": standin.url}, x={"token": TOKEN, **dict(own)}, **options)

        standin.source = source
        yield standin
        assert not standin.refused


def never():
    return False


def test_it_sets_its_own_rules_and_types_followed_accounts(service, x):
    theirs = {"value": "cats", "tag": "another program"}
    x.rules = {"1": {"value": "(dogecoin)", "tag": "crowdtape"}, "2": theirs}
    accounts = [{"network": "x", "handle": f"@desk{n}", "type": "media"} for n in range(80)]
    x.tweet("good morning", by="desk79"), x.tweet("dogecoin"), x.tweet("bitcoin &amp; gold")
    source = x.source(accounts=accounts, track=["BTC"], terms=["hard fork"])
    service.follow(source, until=lambda: len(service.texts) == 2)
    assert service.rows("posts").select("text", "account_type").rows() == [
        ("good morning", "media"),
        ("bitcoin & gold", None),
    ]
    rules = [rule["value"] for rule in x.rules.values()]
    assert rules[0] == "cats"
    assert rules[-1] == '(bitcoin OR "hard fork" OR btc OR $BTC) lang:en'
    assert len(rules) == 5 and max(map(len, rules)) <= 512


def test_a_drop_is_filled_by_search(service, x):
    def seconds_pass():
        service.clock.now += MINUTE

    x.tweet("bitcoin first")
    x.stream += [b'{"data": {"id": "1", "te', None]
    source = x.source({"daily_dollars": 5})
    with pytest.raises(UnreachableError) as dropped:
        service.follow(source, until=never)
    assert [dropped.value.wait(n) for n in (1, 2, 3, 999)] == [0, 0.25, 0.5, 16]
    for n in range(250):
        x.tweet(f"bitcoin {n}", at=NOON + n * 20 * SECOND, live=False)
    service.clock.now += 2 * HOUR
    service.follow(source)  # Stopped before the gap is searched, so the cursor must hold it.
    service.follow(source, until=lambda: service.clock() > NOON + 140 * MINUTE, each=seconds_pass)
    assert len(set(service.texts)) == 251
    assert len(service.covered) == 1


@pytest.mark.parametrize(
    ("fault", "waits"),
    [
        (Answer("", 503), [5, 10, 320]),
        (Answer({"title": "TooManyConnections"}, 429), [60, 120, 960]),
        (
            Answer({}, 429, {"x-rate-limit-remaining": 0, "x-rate-limit-reset": 1781093100}),
            [300, 300, 960],
        ),
        (Answer({"title": "UsageCapExceeded"}, 429), [900, 1800, 3600]),
        (Answer({"title": "CreditsDepleted"}, 402), [900, 1800, 3600]),
        (Answer('{"errors": [{"title": "operational-disconnect"}]}\r\n'), [5, 10, 320]),
    ],
)
def test_it_backs_off_as_x_asks(service, x, fault, waits):
    x.faults = [{"meta": {}}, {"meta": {}}, fault]  # After the rules have been read and set.
    with pytest.raises(SourceError) as raised:
        service.follow(x.source(), until=never)
    assert [raised.value.wait(n) for n in (1, 2, 20)] == waits


def test_silence_ends_the_stream(service, x):
    x.heartbeats = False
    with pytest.raises(UnreachableError, match="too long"):
        service.follow(x.source({"idle_seconds": 0.1}), until=never)


def test_the_cap_outlasts_a_restart_and_lifts_the_next_day_until_the_month_is_spent(service, x):
    def spend(posts):
        x.hang_up()
        for _ in range(posts):
            x.tweet("bitcoin")
        with pytest.raises(CapError) as cap:
            source = x.source({"daily_dollars": 0.05, "monthly_dollars": 0.08})
            service.follow(source, until=never)
        return cap.value

    assert "cap of $0.05 for this UTC day" in str(spend(10))
    asked = len(x.requests)
    assert 0 < spend(0).wait(1) <= 12 * 3600
    assert (x.billed, len(x.requests)) == (10, asked)
    service.clock.now += DAY
    assert "cap of $0.08 for this month" in str(spend(6))
    assert len(service.texts) == 16
    assert not any(request.path.endswith("recent") for request in x.requests)


def test_a_backfill_reaches_back_a_week_and_never_passes_the_cap(service, x):
    for n in range(300):
        x.tweet(f"bitcoin {n}", at=NOON - 7 * DAY + (20 + n) * MINUTE, live=False)
    with pytest.raises(CapError):
        service.backfill(x.source(), Span(NOON - 30 * DAY, NOON))
    assert 170 < x.billed <= 200
    assert service.covered[0][0] == NOON - 7 * DAY + 10 * MINUTE
    service.backfill(x.source({"daily_dollars": 9}), Span(NOON - 30 * DAY, NOON - 6 * DAY))
    assert len(set(service.texts)) == 300


def test_deleted_posts_are_learned_from_a_compliance_job(service, x):
    def an_hour_passes():
        service.clock.now += HOUR

    x.deleted = {x.tweet("bitcoin regretted")}
    x.tweet("bitcoin")
    service.follow(source := x.source(), until=lambda: len(service.texts) == 2)
    service.follow(source, until=lambda: service.deleted, each=an_hour_passes)
    assert service.deleted == [f"twitter:{id_}" for id_ in x.deleted]
    assert service.clock() < NOON + DAY


@pytest.mark.parametrize(
    ("own", "remedy"),
    [
        ({"token": None}, "Set `token`"),
        ({"token": "a-secret"}, "Check `token`"),
        ({"filter": "nonsense:1"}, "Check `filter`"),
    ],
)
def test_a_refusal_names_the_setting_and_not_the_token(service, x, own, remedy):
    with pytest.raises(RefusedError, match=remedy) as raised:
        service.follow(x.source(own), until=never)
    assert "secret" not in str(raised.value)
