import pytest

from crowdtape.records import HEALTH
from crowdtape.service.health import Fault, Health
from crowdtape.service.recorder import Recorder
from crowdtape.sources.source import Delivery, Span
from crowdtape.store.store import Store
from crowdtape.studies.status import holdings, status
from crowdtape.studies.tape import Tape
from tests.service.fakes import DAY, MINUTE, SECOND, START, Clock, quick


@pytest.fixture(scope="module")
def tape(tmp_path_factory):
    """Half an hour, in which `steady` delivers 5 rows a minute and `shaky` fails for a while."""
    store = Store(tmp_path_factory.mktemp("store"), clock=Clock())
    health = Health(store)
    for name in ("steady", "shaky", "mute"):
        health.watch(name, "posts", MINUTE)
    health.heard("mute")
    for minute in range(1, 31):
        store.clock.now = now = START + minute * MINUTE
        health.heard("steady", 5)
        if 10 < minute <= 20:
            health.failed("shaky", Fault("It answered 503.", "Wait."), 60)
        else:
            health.heard("shaky")
            spans = [Delivery(span=Span(now - MINUTE, now))]
            Recorder(store, quick(), "shaky", "posts").commit(spans)
        store.append(HEALTH, health.beat())
    return Tape(store)


def at(tape, offset):
    found = status(tape.at(START + offset + SECOND))
    return found, {row["source"]: row for row in found.sources.to_dicts()}


def test_a_failing_source_is_dead_once_it_has_been_silent_for_long(tape):
    assert at(tape, 12 * MINUTE)[0].dead == ["mute"]
    found, rows = at(tape, 18 * MINUTE)
    assert (found.dead, found.running) == (["mute", "shaky"], True)
    assert [rows[name]["state"] for name in rows] == ["silent", "failing", "ok"]
    assert (rows["shaky"]["error"], rows["shaky"]["remedy"]) == ("It answered 503.", "Wait.")
    assert rows["shaky"]["silent_seconds"] == 480
    assert rows["steady"]["per_hour"] == pytest.approx(300, rel=0.01)
    assert found.gaps.rows() == [("shaky", START + 10 * MINUTE, None)]


def test_an_outage_that_is_over_is_a_gap(tape):
    found, rows = at(tape, 30 * MINUTE)
    assert found.gaps.rows() == [("shaky", START + 10 * MINUTE, START + 20 * MINUTE)]
    shaky = rows["shaky"]
    assert (shaky["state"], shaky["dead"], shaky["gap_seconds"]) == ("ok", False, 600)
    assert shaky["error"] == "It answered 503."


def test_the_past_knows_nothing_of_a_later_error(tape):
    assert at(tape, 9 * MINUTE)[1]["shaky"]["error"] is None
    assert at(tape, -DAY)[0].sources.is_empty()


def test_a_service_that_was_killed_shows_as_stopped(tape):
    found, rows = at(tape, 40 * DAY)
    assert (found.running, len(found.dead)) == (False, 3)
    assert "crowdtape run" in rows["steady"]["remedy"]
    assert found.gaps.rows() == [("shaky", START + 30 * MINUTE, None)]


def test_holdings_count_what_was_known(tape):
    assert holdings(tape).select("table", "rows").rows() == [("coverage", 20), ("health", 90)]
    assert holdings(tape.at(START + 5 * MINUTE + SECOND))["rows"].to_list() == [5, 15]
