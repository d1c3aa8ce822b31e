"""Replays the simulated market through the real importer and the real ledger."""

import tempfile
import threading
from datetime import datetime, timedelta
from pathlib import Path

import polars as pl

from crowdtape.importers.importing import import_file
from crowdtape.importers.request import ImportOptions
from crowdtape.records import DAY
from crowdtape.service.ledger import ledger_round
from crowdtape.service.simulation import COINS, DAYS, simulate
from crowdtape.store.store import Store
from crowdtape.studies.tape import SIMULATED, Tape

HOUR = timedelta(hours=1)
DAYS_OF_LEDGER = 4
SECONDS_BETWEEN_FEEDS = 20
FEEDS_BETWEEN_ROUNDS = 15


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

    def live(self, stopping: threading.Event) -> None:
        """Write the last days' ledger as a running service would have, then keep all current."""
        now = self.store.clock()
        for days_ago in range(DAYS_OF_LEDGER, 0, -1):
            if not stopping.is_set():
                ledger_round(Tape(self.store, now - days_ago * DAY), list(COINS))
        feeds = 0
        while not stopping.is_set():
            self.catch_up()
            if feeds % FEEDS_BETWEEN_ROUNDS == 0:
                ledger_round(Tape(self.store, self.store.clock()), list(COINS))
            feeds += 1
            stopping.wait(SECONDS_BETWEEN_FEEDS)
