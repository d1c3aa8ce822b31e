"""Replays the simulated market through the real importer."""

import tempfile
from datetime import datetime, timedelta
from pathlib import Path

import polars as pl

from crowdtape.importers.importing import import_file
from crowdtape.importers.request import ImportOptions
from crowdtape.records import DAY
from crowdtape.service.simulation import DAYS, simulate
from crowdtape.store.store import Store
from crowdtape.studies.tape import SIMULATED

HOUR = timedelta(hours=1)


class Demo:
    """Feeds a store with whatever has happened in the simulated market by the store's clock."""

    def __init__(self, store: Store, *, days: int = DAYS, seed: int = 0) -> None:
        self.store = store
        end = store.clock().replace(minute=0, second=0, microsecond=0) + DAY
        self._market = simulate(end, days=days, seed=seed)
        self._fed_until: datetime = end - days * DAY
        store.set(SIMULATED, f"seed {seed}")

    def catch_up(self) -> None:
        """Import all that is new since the last call."""
        since, self._fed_until = self._fed_until, self.store.clock()
        with tempfile.TemporaryDirectory() as folder:
            for kind, rows in vars(self._market).items():
                done = pl.col("published_at") + (HOUR if kind == "candles" else timedelta(0))
                new = rows.filter(done.is_between(since, self._fed_until, closed="right"))
                if new.height:
                    new.write_parquet(path := Path(folder) / f"simulated-{kind}.parquet")
                    import_file(self.store, path, ImportOptions(venue=SIMULATED, interval="1h"))
