"""What a running service notes about its sources and jobs, for `studies.status` to read."""

import logging
import traceback
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from datetime import datetime, timedelta

import polars as pl
from pydantic import BaseModel, SecretStr

from crowdtape.errors import CrowdtapeError
from crowdtape.records import HEALTH
from crowdtape.sources.source import SourceError
from crowdtape.store.store import Store

log = logging.getLogger("crowdtape")
OUR_FAULT = "It is tried again by itself. If it lasts, report it with the service's log."


@dataclass(frozen=True)
class Fault:
    """An error in words that hold no key, and no post's text."""

    cause: str
    remedy: str
    trace: str = ""
    """For the log alone."""

    @classmethod
    def of(cls, error: BaseException, settings: BaseModel) -> "Fault":
        if isinstance(error, SourceError):
            parts = [error.cause, error.remedy]
        elif isinstance(error, CrowdtapeError):
            parts = [str(error), "It is tried again by itself."]
        else:  # A library's message may quote the data that it choked on.
            trace = "".join(traceback.format_exception(error))
            parts = [f"An unexpected {type(error).__name__}.", OUR_FAULT, trace]
        for secret in _secrets(settings):
            parts = [part.replace(secret, "[key]") for part in parts]
        return cls(*parts)

    def __str__(self) -> str:
        return f"{self.cause} {self.remedy}\n{self.trace}".strip()


@dataclass
class Pulse:
    """One source or job. The fields are columns of `records.HEALTH`."""

    source: str
    kind: str
    pace_seconds: float
    started_at: datetime
    state: str = "starting"
    rows: int = 0
    heard_at: datetime | None = None
    error: str | None = None
    remedy: str | None = None
    error_at: datetime | None = None
    retry_at: datetime | None = None


class Health:
    """The pulses of one run. `changed` says that there is news which should not wait."""

    def __init__(self, store: Store) -> None:
        self.store, self.started_at = store, store.clock()
        self.pulses: dict[str, Pulse] = {}
        self.changed = True

    def watch(self, name: str, kind: str, pace: timedelta) -> None:
        self.pulses[name] = Pulse(name, kind, pace.total_seconds(), self.started_at)

    def heard(self, name: str, rows: int = 0) -> None:
        pulse = self.pulses[name]
        if pulse.state != "ok":
            log.info("%s: %s", name, "working again" if pulse.state == "failing" else "working")
            self.changed = True
        pulse.state, pulse.heard_at, pulse.retry_at = "ok", self.store.clock(), None
        pulse.rows += rows

    def troubled(self, name: str, fault: Fault) -> None:
        """Note a fault that did not stop the source."""
        pulse = self.pulses[name]
        if pulse.error != fault.cause:
            log.warning("%s: %s", name, fault)
            self.changed = True
        pulse.error, pulse.remedy, pulse.error_at = fault.cause, fault.remedy, self.store.clock()

    def failed(self, name: str, fault: Fault, wait_seconds: float) -> None:
        self.troubled(name, fault)
        pulse = self.pulses[name]
        self.changed |= pulse.state != "failing"
        pulse.state = "failing"
        pulse.retry_at = self.store.clock() + timedelta(seconds=wait_seconds)

    def beat(self, *, stopped: bool = False) -> pl.DataFrame:
        """Rows for the health table. Counting starts anew."""
        pulses = [
            replace(each, state="stopped") if stopped else each for each in self.pulses.values()
        ]
        rows = [asdict(pulse) | {"known_at": self.store.clock()} for pulse in pulses]
        for pulse in self.pulses.values():
            pulse.rows = 0
        self.changed = False
        return pl.DataFrame(rows, dict(HEALTH.columns))


def _secrets(value: object) -> Iterator[str]:
    if isinstance(value, SecretStr) and value.get_secret_value():
        yield value.get_secret_value()
    elif isinstance(value, BaseModel | list | tuple):
        for part in value:
            yield from _secrets(part)
