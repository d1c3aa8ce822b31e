"""The Market page."""

import json
from dataclasses import replace
from typing import Annotated

import polars as pl
from pydantic import Field, StringConstraints

from crowdtape.records import DAY
from crowdtape.studies import calls, volatility
from crowdtape.studies.attention import attention
from crowdtape.studies.ledger import TrackRecord, recorded, track_record
from crowdtape.studies.markets import markets
from crowdtape.studies.overview import overview
from crowdtape.studies.recent import opening_moment
from crowdtape.studies.tape import Tape
from crowdtape.views.calls import chances_chart
from crowdtape.views.overview import overview_chart
from crowdtape.views.volatility import backtest_chart
from crowdtape.web.panel import Answer, Panel, Query

COINS_SHOWN = 8


class CoinQuery(Query):
    coin: Annotated[str, StringConstraints(to_upper=True)] = "BTC"


class RangeQuery(CoinQuery):
    days: int = Field(90, ge=1, le=10_000, description="How far back to look.")


def signals(tape: Tape, query: RangeQuery) -> Answer:
    """A coin's price beside the volume and sentiment of news and posts."""
    found = overview(tape, query.coin, days=query.days)
    coins = markets(tape)["coin"].unique().sort().to_list()
    return Answer({**vars(found), "coins": coins}, {"overview": overview_chart(found)})


def forecast(tape: Tape, query: CoinQuery) -> Answer:
    """The volatility forecast. One that is in the ledger is shown as it was made."""
    written = next(recorded(tape, "volatility", subject=query.coin).iter_rows(named=True), None)
    if written and not tape.simulated:  # The demo stores its whole past at once.
        tape = replace(tape, as_of=written["due_at"] - DAY, stored_by=written["made_at"])
    return Answer({**vars(volatility.forecast(tape, query.coin)), "recorded": written})


def backtest(tape: Tape, query: CoinQuery) -> Answer:
    """The last two years of volatility forecasts, and the verdict on whether text helped."""
    found = volatility.backtest(tape, query.coin)
    return Answer(vars(found), {"backtest": backtest_chart(found)})


def call(tape: Tape, query: CoinQuery) -> Answer:
    """The day's call, as in the ledger if it is there, its heaviest posts and its record."""
    found = calls.today(tape, query.coin)
    entries = track_record(tape, family="calls").entries.filter(subject=query.coin)
    written = entries.filter(pl.col("due_at").dt.date() == found.day + DAY)["details"]
    made = vars(found) | (json.loads(written[0]) if len(written) else {})
    live = {"recorded": bool(len(written)), "live": TrackRecord(entries).models}
    return Answer(made | live, {"calls": chances_chart(found.record)} if found.record else {})


def unusual(tape: Tape, query: Query) -> Answer:
    """Coins by how unusual their attention is for the hour."""
    found = attention(tape.at(tape.as_of or opening_moment(tape)))
    return Answer({**vars(found), "table": found.table.head(COINS_SHOWN)})


SIGNALS = Panel("signals", RangeQuery, signals, lag=60)
VOLATILITY = Panel("volatility", CoinQuery, forecast, lag=60)
BACKTEST = Panel("backtest", CoinQuery, backtest, lag=3600, slow=True)
CALL = Panel("call", CoinQuery, call, lag=600, slow=True)
ATTENTION = Panel("attention", Query, unusual, lag=30)
