"""What the families of forecasts have in common."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from importlib.metadata import version
from typing import Any

import polars as pl

from crowdtape.errors import NotEnoughDataError
from crowdtape.records import CANDLES, DAY, LEDGER, TIME
from crowdtape.signals.prices import price_signals
from crowdtape.studies.tape import Market, Tape

RELEASE = f"crowdtape {version('crowdtape')}"
PATIENCE = 2 * DAY
"""How far collection must have moved past a gap before its outcomes are given up."""


def held(observed: pl.Expr) -> dict[str, pl.Expr]:
    """Whether the intervals held what was `observed`. A hit is one inside the narrower."""
    narrow = observed.is_between("lo80", "hi80")
    return {"in80": narrow, "in95": observed.is_between("lo95", "hi95"), "hit": narrow}


def midnight(tape: Tape) -> datetime:
    """The start of the tape's day. A daily forecast reads nothing that was known later."""
    assert tape.as_of
    return tape.as_of.replace(hour=0, minute=0, second=0, microsecond=0)


def daily_entries(
    tape: Tape,
    family: str,
    coins: Sequence[str],
    entry: Callable[[Tape, str], Iterator[dict[str, Any]]],
) -> pl.DataFrame:
    """The `entry`, as of midnight, of each coin that is due and has history enough."""
    rows: list[dict[str, Any]] = []
    for coin in coins_due(tape, family, coins):
        with suppress(NotEnoughDataError):
            rows += entry(tape.at(midnight(tape)), coin)
    return pl.DataFrame(rows)


def coins_due(tape: Tape, family: str, coins: Sequence[str]) -> list[str]:
    """Those of `coins` that have yesterday's last candle, and no forecast for today yet."""
    start = midnight(tape)
    made = tape.scan(LEDGER, start=start).filter(pl.col("known_at") < tape.as_of, family=family)
    closed = set(_last_candles(tape)["coin"]) - set(made.collect()["subject"])
    return [coin for coin in dict.fromkeys(coins) if coin in closed]


def has_closed(tape: Tape, market: Market) -> bool:
    """Whether yesterday's last candle of `market` is in."""
    return not _last_candles(tape).filter(**vars(market)).is_empty()


def with_prices(tape: Tape, waiting: pl.DataFrame, needed: str) -> pl.DataFrame:
    """The daily entries that can be settled, beside their day's `price_signals`.

    The prices are those of the `market` in their details. They are null where the column `needed`
    is, and later candles show that it will stay so.
    """
    markets = [json.dumps(json.loads(details)["market"]) for details in waiting["details"]]
    parts = list(_priced(tape, waiting.with_columns(market=pl.Series(markets)), needed))
    return pl.concat(parts)


def _priced(tape: Tape, waiting: pl.DataFrame, needed: str) -> Iterator[pl.DataFrame]:
    for (market,), entries in waiting.group_by("market"):
        candles = tape.candles(Market(**json.loads(market)))
        days = price_signals(candles).rename({"known_at": "due_at"})
        given_up = pl.col("due_at") + PATIENCE <= pl.lit(candles["known_at"].max(), TIME)
        yield entries.join(days, on="due_at", how="left").filter(
            pl.col(needed).is_not_null() | given_up
        )


def _last_candles(tape: Tape) -> pl.DataFrame:
    start = midnight(tape)
    return tape.scan(CANDLES, start=start - DAY, end=start).filter(known_at=start).collect()
