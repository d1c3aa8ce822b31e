from datetime import UTC, datetime

import polars as pl
import pytest

from crowdtape.sources.source import (
    BadReplyError,
    RateLimitedError,
    RefusedError,
    Span,
    UnreachableError,
)
from tests.standins.server import Answer
from tests.standins.service import DAY, HOUR, MINUTE, NOON, Service
from tests.standins.venues import KEY, Venues, price

pytestmark = pytest.mark.usefixtures("hurried")
LISTING = datetime(2026, 1, 1, tzinfo=UTC)
OPTIONS = {"track": ["BTC"], "candle_seconds": 0.001, "cryptocompare": {"key": KEY}}
HOURLY = ["coinbase", "bitstamp", "binance", "cryptocompare"]


@pytest.fixture
def venues(service):
    with Venues(clock=service.clock) as standin:
        yield standin
        assert not standin.refused


def one_round(service, source):
    """A round ends with a delivery that has no rows."""
    service.follow(source, until=lambda: service.deliveries[-1].candles.is_empty())


@pytest.mark.parametrize("name", HOURLY)
def test_a_first_run_gets_every_finished_candle_since_the_listing(service, venues, name):
    service.clock.now += 30 * MINUTE
    one_round(service, service.open({name: venues.url}, candle_days=300, **OPTIONS))
    candles = service.rows("candles")
    hours = pl.datetime_range(LISTING, NOON - HOUR, "1h", eager=True)
    assert candles["opened_at"].to_list() == hours.to_list()
    opened = price(NOON.timestamp()) - 1
    assert candles.row(-1, named=True) == {
        **{"coin": "BTC", "venue": name, "interval": "1h"},
        **{"opened_at": NOON - HOUR, "known_at": NOON, "volume": 5},
        **{"open": opened, "high": opened + 3, "low": opened - 3, "close": opened + 1},
    }


@pytest.mark.parametrize("name", HOURLY)
def test_a_backfill_resumes_and_covers_only_what_the_venue_has(service, venues, name):
    source, span = service.open({name: venues.url}, **OPTIONS), Span(LISTING - 9 * DAY, NOON - DAY)
    service.backfill(source, span, until=lambda: True)
    service.backfill(source, span)
    assert service.covered == [(LISTING, NOON - DAY)]
    assert service.rows("candles").height == (NOON - DAY - LISTING) / HOUR


def test_following_gives_new_and_corrected_candles_only(service, venues):
    def an_hour_passes():
        if service.deliveries[-1].candles.is_empty():
            service.clock.now = NOON + HOUR + MINUTE
            venues.closes[int((NOON - HOUR).timestamp())] = 77

    service.clock.now += MINUTE
    source = service.open({"coinbase": venues.url}, candle_days=1, **OPTIONS)
    service.follow(source, until=lambda: len(service.deliveries) == 5, each=an_hour_passes)
    assert [each.candles.height for each in service.deliveries] == [24, 0, 2, 0, 0]
    assert service.deliveries[2].candles["close"][0] == 77


def test_a_coin_that_is_not_listed_does_not_stop_the_others(service, venues):
    options = OPTIONS | {"track": ["NOPE", "BTC"], "candle_days": 1}
    one_round(service, service.open({"coinbase": venues.url}, **options))
    assert set(service.column("candles", "coin")) == {"BTC"}
    assert "No candles of NOPE" in service.troubles[0]


def test_bitstamp_stands_in_under_its_own_name_for_what_coinbase_lacks(service, venues):
    options = OPTIONS | {"track": ["BTC", "SOL"], "candle_days": 2}
    coinbase, bitstamp = service.open(dict.fromkeys(HOURLY[:2], venues.url), **options)
    other = Service()
    one_round(other, bitstamp)
    assert not venues.requests
    one_round(service, coinbase)
    one_round(other, bitstamp)
    assert other.rows("candles").select("coin", "venue").unique().rows() == [("SOL", "bitstamp")]

    service.clock.now += 3 * HOUR
    venues.faults = [Answer("down", 503)]
    with pytest.raises(UnreachableError):
        one_round(service, coinbase)
    one_round(other, bitstamp)
    assert other.rows("candles").filter(coin="BTC").height >= 47


@pytest.mark.parametrize(
    ("fault", "error", "wait"),
    [
        (Answer({}, 429, {"Retry-After": 40}), RateLimitedError, 40),
        (Answer({}, 418, {"Retry-After": 7200}), RateLimitedError, 7200),
        (Answer("", 451), RefusedError, 900),
        (Answer("<html>Just a moment</html>"), BadReplyError, 5),
        (Answer({"message": "maintenance"}), BadReplyError, 5),
    ],
)
def test_failures_say_how_long_to_wait(service, venues, fault, error, wait):
    venues.faults = [fault]
    with pytest.raises(error) as raised:
        one_round(service, service.open({"binance": venues.url}, **OPTIONS))
    assert raised.value.wait(1) == wait


@pytest.mark.parametrize("key", [None, "wrong-secret", "broken\nsecret", "secret-é"])
def test_a_bad_key_is_refused_and_never_shown(service, venues, key):
    source = service.open({"cryptocompare": venues.url}, cryptocompare={"key": key})
    with pytest.raises(RefusedError) as raised:
        one_round(service, source)
    assert "secret" not in str(raised.value) + repr(vars(source))


def test_yahoo_skips_empty_and_unfinished_days_and_checks_the_closes(service, venues):
    today = NOON - 12 * HOUR
    urls = dict.fromkeys(["coinbase", "yahoo"], venues.url)
    coinbase, yahoo = service.open(urls, candle_days=5, **OPTIONS)
    one_round(Service(), coinbase)
    venues.tradeless.add(int((today - 3 * DAY).timestamp()))
    one_round(service, yahoo)
    assert service.column("candles", "opened_at") == [today - n * DAY for n in (5, 4, 2, 1)]
    assert not service.troubles
    venues.closes[int((today - DAY).timestamp())] = 4000
    one_round(service, yahoo)
    assert "BTC closed 2026-06-09 at 4840 on coinbase, but at 4000 on Yahoo" in service.troubles[0]
