"""The Market page."""

from typing import Annotated

from pydantic import Field, StringConstraints

from crowdtape.studies import volatility
from crowdtape.studies.attention import attention
from crowdtape.studies.ledger import recorded
from crowdtape.studies.markets import markets
from crowdtape.studies.overview import overview
from crowdtape.studies.recent import opening_moment
from crowdtape.studies.tape import Tape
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
    """The volatility forecast, and the ledger's entry for that day where there is one."""
    found = volatility.forecast(tape, query.coin)
    written = recorded(tape, "volatility", subject=query.coin).to_dicts()
    return Answer({**vars(found), "recorded": next(iter(written), None)})


def backtest(tape: Tape, query: CoinQuery) -> Answer:
    """The last two years of volatility forecasts, and the verdict on whether text helped."""
    found = volatility.backtest(tape, query.coin)
    return Answer(vars(found), {"backtest": backtest_chart(found)})


def unusual(tape: Tape, query: Query) -> Answer:
    """Coins by how unusual their attention is for the hour."""
    found = attention(tape.at(tape.as_of or opening_moment(tape)))
    return Answer({**vars(found), "table": found.table.head(COINS_SHOWN)})


SIGNALS = Panel("signals", RangeQuery, signals)
VOLATILITY = Panel("volatility", CoinQuery, forecast)
BACKTEST = Panel("backtest", CoinQuery, backtest, slow=True)
ATTENTION = Panel("attention", Query, unusual)
