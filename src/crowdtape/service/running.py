"""The live loop: collect, forecast, retrain and erase, each at its own pace."""

import asyncio
import time
from collections.abc import Callable, Coroutine, Sequence
from datetime import timedelta

from crowdtape.records import HEALTH
from crowdtape.service.collecting import Collector
from crowdtape.service.config import Config
from crowdtape.service.health import Fault, log
from crowdtape.service.jobs import Job, run_apart
from crowdtape.service.stopping import stop_on_signals
from crowdtape.service.thinning import thin_health
from crowdtape.sources.source import Source
from crowdtape.store.store import Store
from crowdtape.studies.erasing import erase_deleted
from crowdtape.studies.status import BEAT

TICK_SECONDS = 0.5
SHORTEST_REST_SECONDS = 5
THIN_SECONDS = 3600


def run(store: Store, config: Config, sources: Sequence[Source]) -> None:
    """Work until Ctrl-C or SIGTERM. The caller holds `store.claim("run")`."""

    async def until_signalled() -> None:
        collector = Collector(store, config)
        with stop_on_signals(collector.stopping):
            await work(collector, sources)

    asyncio.run(until_signalled())


async def work(collector: Collector, sources: Sequence[Source], *, forecasts: bool = True) -> None:
    """Work until `collector.stopping` is set, or the store fails. Then finish what is under way."""
    parts = [_beat(collector), _erase(collector), _thin(collector)]
    parts += [_forecast(collector)] if forecasts else []
    for source in sources:
        collector.health.watch(source.name, source.kind, source.pace)
        parts.append(_collect(collector, source))
    await _together(collector, parts)
    await collector.write(collector.store.append, HEALTH, collector.health.beat(stopped=True))
    await collector.write(erase_deleted, collector.store)


async def _together(collector: Collector, parts: Sequence[Coroutine[None, None, None]]) -> None:
    """Run all parts. If one fails, let the others finish, then raise its error."""
    tasks = [asyncio.create_task(part) for part in parts]
    done, pending = await asyncio.wait(tasks, return_when="FIRST_EXCEPTION")
    if pending:
        collector.stopping.set()
        await asyncio.gather(*pending, return_exceptions=True)
    await asyncio.gather(*done)


async def _collect(collector: Collector, source: Source) -> None:
    recorder = collector.recorder(source)
    parts = [collector.follow(source, recorder), collector.first_backfill(source, recorder)]
    await _together(collector, parts)


async def _beat(collector: Collector) -> None:
    health, due = collector.health, 0.0
    while await collector.rest(TICK_SECONDS):
        if health.changed or time.monotonic() >= due:
            due = time.monotonic() + BEAT.total_seconds()
            await collector.write(collector.store.append, HEALTH, health.beat())


async def _thin(collector: Collector) -> None:
    await collector.write(thin_health, collector.store)
    while await collector.rest(THIN_SECONDS):
        await collector.write(thin_health, collector.store)


async def _erase(collector: Collector) -> None:
    """At the start, finish at once what the last run left. Later, give readers their time."""
    store, every = collector.store, collector.config.service.erase_minutes * 60
    await collector.write(erase_deleted, store)
    while await collector.rest(every):
        if count := await collector.write(erase_deleted, store, at_once=False):
            log.info("erased %s deleted posts", f"{count:,}")


async def _forecast(collector: Collector) -> None:
    options = collector.config.service
    rounds = _repeat(
        collector, "forecasts", forecast_job, options.forecast_seconds, collector.new_candles.is_set
    )
    # Each look asks the store whether a retraining is due, so that restarts do not move it.
    looks = min(options.retrain_hours, 1) * 3600
    await _together(collector, [rounds, _repeat(collector, "retraining", retrain_job, looks)])


async def _repeat(
    collector: Collector,
    name: str,
    job: Job,
    seconds: float,
    sooner: Callable[[], bool] = lambda: False,
) -> None:
    health, due = collector.health, 0.0
    health.watch(name, "job", timedelta(seconds=seconds))
    while await collector.rest(min(seconds, SHORTEST_REST_SECONDS)):
        if time.monotonic() < due and not sooner():
            continue
        due = time.monotonic() + seconds
        if sooner():
            collector.new_candles.clear()
        result = await run_apart(job, collector.store, collector.config, collector.stopping)
        if isinstance(result, Fault):
            health.failed(name, result, max(due - time.monotonic(), 0))
        elif not collector.stopping.is_set():
            health.heard(name, result)


def forecast_job(store: Store, config: Config) -> int:
    """A round of the ledger, then the alerts, even if a forecaster failed."""
    from crowdtape.service.alerts import send_alerts
    from crowdtape.service.ledger import keep_ledger

    try:
        return keep_ledger(store, config.track)
    finally:
        send_alerts(store, config.alerts)


def retrain_job(store: Store, config: Config) -> int:
    from crowdtape.service.retraining import retrain_if_due

    return int(bool(retrain_if_due(store, timedelta(hours=config.service.retrain_hours))))
