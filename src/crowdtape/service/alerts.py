"""Each event is written down, then posted to each webhook until it arrives."""

import time
from collections.abc import Callable
from datetime import datetime

import polars as pl

from crowdtape.errors import CrowdtapeError
from crowdtape.records import ALERTS, DAY, DELIVERIES, TIME, fingerprint
from crowdtape.service.alert_rules import AlertOptions, Event, events
from crowdtape.service.webhooks import Webhook, deliver
from crowdtape.store.store import Store
from crowdtape.studies.tape import Tape

GIVE_UP_AFTER = DAY


def send_alerts(
    store: Store, rules: AlertOptions, *, sleep: Callable[[float], None] = time.sleep
) -> None:
    """Post the events that are new, and those of the last day that have not arrived yet."""
    if not rules.webhooks:
        return
    now = store.clock()
    for event in events(Tape(store, now), rules):
        _write_down(store, event, now)
    faults = [
        f"Webhook {number} did not take an alert ({fault})."
        for number, hook in enumerate(rules.webhooks, 1)
        if (fault := _post_waiting(store, hook, now, sleep))
    ]
    if faults:
        raise CrowdtapeError(f"{' '.join(faults)} Check its url; it is tried again for a day.")


def _write_down(store: Store, event: Event, now: datetime) -> None:
    same = store.scan(ALERTS).filter(pl.col("name").is_in(event.names), rule=event.rule)
    last = same.select(pl.col("known_at").max()).collect().item()
    if last is None or now - last > event.lasts:
        row = pl.DataFrame({"rule": event.rule, "name": event.names[0], "text": event.text})
        row = row.with_columns(known_at=pl.lit(now, TIME))
        named = row.with_columns(id=fingerprint(*map(pl.col, ("rule", "name", "known_at"))))
        store.append(ALERTS, named)


def _post_waiting(
    store: Store, hook: Webhook, now: datetime, sleep: Callable[[float], None]
) -> str | None:
    """Post in order, and stop at the first fault."""
    mark = pl.select(fingerprint(pl.lit(hook.url.get_secret_value()))).item()
    arrived = store.scan(DELIVERIES, start=now - GIVE_UP_AFTER).filter(webhook=mark)
    waiting = store.scan(ALERTS, start=now - GIVE_UP_AFTER).join(arrived, on="id", how="anti")
    for alert in waiting.sort("known_at", "stored_at").collect().to_dicts():
        message = {name: alert[name] for name in ("id", "rule", "text")}
        if fault := deliver(hook, message | {"at": alert["known_at"].isoformat()}, sleep=sleep):
            return fault
        store.append(DELIVERIES, pl.DataFrame({"id": alert["id"], "webhook": mark}))
    return None
