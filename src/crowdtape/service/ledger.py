"""Writes forecasts down before their outcomes, scores them after, and replays them."""

from collections.abc import Callable, Sequence
from datetime import datetime
from functools import partial
from typing import Protocol

import polars as pl

from crowdtape.records import BOUNDS, DAY, LEDGER, OUTCOMES, TIME, Table
from crowdtape.service.forecasters import calls, popularity, volatility
from crowdtape.store.reopening import reopening
from crowdtape.store.store import Store
from crowdtape.studies.tape import Tape

LONGEST_WAIT = 30 * DAY
FIGURES = ("forecast", "baseline_forecast", *BOUNDS)


class Forecaster(Protocol):
    """See `forecasters`."""

    def forecast(self, tape: Tape, coins: Sequence[str]) -> pl.DataFrame: ...

    def outcomes(self, tape: Tape, waiting: pl.DataFrame) -> pl.DataFrame: ...


FORECASTERS: dict[str, Forecaster] = {
    "popularity": popularity,
    "volatility": volatility,
    "calls": calls,
}


def keep_ledger(store: Store, coins: Sequence[str]) -> int:
    """A round at the present moment."""
    return ledger_round(_seen_at(store, store.settled()), coins)


def ledger_round(tape: Tape, coins: Sequence[str]) -> int:
    """Score what has come due, forecast what is next, and count the new forecasts.

    A step that fails does not stop the others. Its error is raised at the end.
    """
    store, added, errors = tape.store, 0, []
    for family in FORECASTERS:
        steps = {
            OUTCOMES: partial(_outcomes, tape, family),
            LEDGER: partial(_forecasts, tape, family, coins),
        }
        for table, step in steps.items():
            try:
                added += store.append(table, reopening(step)).height * (table is LEDGER)
            except Exception as error:
                errors.append(error)
    if errors:
        raise errors[0]
    return added


def replay(
    tape: Tape,
    *,
    family: str | None = None,
    start: datetime | None = None,
    progress: Callable[[int, int], None] = lambda *_: None,
) -> pl.DataFrame:
    """Make each recorded forecast again, from what the store held when it was first made.

    Returns the ledger's rows from `start` on with `replayed`, and whether all figures are the
    `same`. They differ only after an erasure or an undone import, or under another release.
    """
    recorded = tape.scan(LEDGER, start=start).select(*LEDGER.columns).collect()
    recorded = recorded.filter(family=family) if family else recorded
    rounds = recorded.group_by("known_at", "family").agg(pl.col("subject").sort()).sort("known_at")
    again = [pl.DataFrame(schema=LEDGER.schema)]
    for done, (at, name, subjects) in enumerate(rounds.iter_rows(), 1):
        again.append(_forecasts(_seen_at(tape.store, at), name, subjects))
        progress(done, rounds.height)
    both = recorded.join(
        pl.concat(again), on=[*LEDGER.key, "known_at"], how="left", suffix="_again"
    )
    close = [
        pl.col(name).is_close(pl.col(f"{name}_again")).fill_null(pl.col(name).is_null())
        for name in FIGURES
    ]
    return both.select(
        *LEDGER.columns, replayed="forecast_again", same=pl.all_horizontal(close)
    ).sort("known_at", *LEDGER.key)


def _seen_at(store: Store, moment: datetime) -> Tape:
    return Tape(store, as_of=moment, stored_by=moment)


def _forecasts(tape: Tape, family: str, coins: Sequence[str]) -> pl.DataFrame:
    return _stamped(LEDGER, FORECASTERS[family].forecast(tape, coins), tape, family)


def _outcomes(tape: Tape, family: str) -> pl.DataFrame:
    latest = tape.store.extent(OUTCOMES).last
    start = latest and latest - LONGEST_WAIT
    due = tape.scan(LEDGER, start=start).filter(pl.col("due_at") <= tape.as_of, family=family)
    waiting = due.join(tape.scan(OUTCOMES, start=start), on=LEDGER.key, how="anti").collect()
    rows = FORECASTERS[family].outcomes(tape, waiting) if waiting.height else waiting
    return _stamped(OUTCOMES, rows, tape, family)


def _stamped(table: Table, rows: pl.DataFrame, tape: Tape, family: str) -> pl.DataFrame:
    if rows.is_empty():
        return pl.DataFrame(schema=table.schema)
    stamps = {
        "family": pl.lit(family),
        "known_at": pl.lit(tape.as_of, TIME),
        "origin": pl.lit("run"),
    }
    return table.conform(rows.with_columns(**stamps))
