import asyncio
import shutil

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from crowdtape.records import HEALTH
from crowdtape.service.collecting import Collector
from crowdtape.service.health import Fault, Health
from crowdtape.service.running import work
from crowdtape.service.thinning import EVERY, thin_health
from crowdtape.store.store import Store
from crowdtape.studies.status import BEAT, status
from crowdtape.studies.tape import Tape
from tests.service.fakes import DAY, MINUTE, SECOND, START, Clock, quick

KILLED, AGAIN, END = 600, 630, 1440
"""In beats. The service is killed for five minutes, and in the end it is stopped."""
FAILING, MUTE, LATE = range(100, 250), range(300, 450), range(500, 512)
"""In the last the source is dead only for the seconds between two beats."""


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    store, beats = Store(tmp_path_factory.mktemp("whole"), clock=Clock()), []
    for beat in [*range(KILLED), *range(AGAIN, END + 1)]:
        store.clock.now = START + beat * BEAT
        if beat in (0, AGAIN):
            health = Health(store)
            health.watch("steady", "posts", SECOND)
            health.watch("shaky", "posts", SECOND)
        health.heard("steady", 2)
        if beat in FAILING:
            health.failed("shaky", Fault(f"It answered {503 + beat // 200}.", "Wait."), 60)
        elif beat not in MUTE and beat not in LATE:
            health.heard("shaky", 1)
        beats.append(health.beat(stopped=beat == END))
    store.append(HEALTH, pl.concat(beats))
    return store


@pytest.fixture
def aged(whole, tmp_path):
    return Store(shutil.copytree(whole.root, tmp_path / "aged"), clock=Clock(START + 9 * DAY))


def test_thinning_changes_no_state_of_any_moment(whole, aged):
    thin_health(aged)
    assert aged.extent(HEALTH).rows < whole.extent(HEALTH).rows / 30
    edges = [0, 100, 111, 200, 250, 311, 450, 511, KILLED + 11, AGAIN, END]
    beats = [*(edge + step for edge in edges for step in (-1, 0, 1)), *range(45, END + 90, 90)]
    seen = set()
    for beat in beats:
        moment = START + beat * BEAT + 5 * SECOND
        before, after = (status(Tape(each, moment)).sources for each in (whole, aged))
        exact = ["source", "state", "dead", "error", "remedy"]
        assert_frame_equal(after[exact], before[exact])
        assert (before["heard_at"] - after["heard_at"]).is_between(0 * SECOND, EVERY).all()
        assert before.filter("dead")["heard_at"].equals(after.filter("dead")["heard_at"])
        seen.update(before["state"])
    assert seen == {"ok", "failing", "silent", "stopped"}


def test_every_row_delivered_is_still_counted(whole, aged):
    thin_health(aged)
    before, after = (each.scan(HEALTH).collect()["rows"].sum() for each in (whole, aged))
    assert before == after
    rates = status(Tape(aged, START + 205 * MINUTE)).sources["per_hour"]
    assert rates.to_list() == [360, 720]


def test_the_last_week_stays_whole_and_nothing_is_thinned_twice(aged):
    aged.clock.now = START + 7 * DAY
    assert thin_health(aged) == 0
    aged.clock.now += 2 * DAY
    assert thin_health(aged) > 0
    files = sorted(aged.root.rglob("*.parquet"))
    assert (thin_health(aged), sorted(aged.root.rglob("*.parquet"))) == (0, files)


def test_the_service_thins_when_it_starts(whole, aged):
    collector = Collector(aged, quick())
    collector.stopping.set()
    asyncio.run(work(collector, [], forecasts=False))
    assert aged.extent(HEALTH).rows < whole.extent(HEALTH).rows / 30
