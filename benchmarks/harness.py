"""What every benchmark shares: the data folder, a timer and the row it reports."""

import os
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

DATA = Path(os.environ.get("CROWDTAPE_DATA", Path(__file__).parents[2] / "shared" / "data"))


@dataclass(frozen=True)
class Race:
    """One job, done by crowdtape and by a baseline in the same run."""

    job: str
    baseline: str
    baseline_seconds: float
    our_seconds: float
    note: str = ""


def seconds(job: Callable[[], object], *, repeats: int = 1) -> float:
    """The wall time of the quickest of `repeats` runs."""
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        job()
        times.append(time.perf_counter() - started)
    return min(times)
