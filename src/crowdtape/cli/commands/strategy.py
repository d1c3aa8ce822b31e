"""`crowdtape strategy`."""

from typing import Annotated

import typer
from typer import Option

from crowdtape.cli import backtests
from crowdtape.cli.backtests import Chart, Details, Fee, Placebos, Seeds, Short, Slippage, Variants
from crowdtape.cli.options import (
    AsOf,
    Cluster,
    Coin,
    End,
    Interval,
    Json,
    Out,
    Start,
    Store,
    Venue,
    open_tape,
)
from crowdtape.cli.output import print_json, print_table, say, write
from crowdtape.views.simulated import WARNING

app = typer.Typer(help="Backtest trading on indicators and text. No orders are placed.")
Model = Annotated[str, Option(help="both, indicators, text or buy-and-hold.")]
Text = Annotated[
    list[str] | None,
    Option(metavar="SOURCE", help="Read only news, social, frames or a series. May be repeated."),
]
ROWS_SHOWN = 10


@app.command()
def backtest(
    coin: Coin = "BTC",
    start: Start = None,
    end: End = None,
    model: Model = "both",
    text: Text = None,
    short: Short = False,
    fee_bps: Fee = None,
    slippage_bps: Slippage = None,
    seeds: Seeds = 5,
    placebos: Placebos = 19,
    variants: Variants = 1,
    out: Out = None,
    chart: Chart = None,
    details: Details = False,
    venue: Venue = None,
    interval: Interval = None,
    as_of: AsOf = None,
    cluster: Cluster = None,
    store: Store = None,
    json: Json = False,
) -> None:
    """Compare indicators, text and both with buy-and-hold, and say whether text helped."""
    from crowdtape.strategy.accounting import Costs
    from crowdtape.strategy.comparison import Rules
    from crowdtape.studies import strategy

    costs = Costs.given(fee_bps, slippage_bps)
    rules = Rules(
        model=model, short=short, costs=costs, seeds=seeds, placebos=placebos, variants=variants
    )
    tape = open_tape(store, as_of)
    result = strategy.backtest(
        tape, coin, start=start, end=end, rules=rules, text=text, venue=venue, interval=interval
    )
    backtests.show(result, out=out, chart=chart, json=json, details=details)


@app.command()
def export(
    coin: Coin = "BTC",
    timeframe: Annotated[
        str | None,
        Option(help="Your bot's candle length, such as 5m. Without it, signals are a candle late."),
    ] = None,
    start: Start = None,
    end: End = None,
    model: Annotated[str, Option(help="both, indicators or text.")] = "both",
    text: Text = None,
    short: Short = False,
    seeds: Seeds = 5,
    out: Out = None,
    venue: Venue = None,
    interval: Interval = None,
    as_of: AsOf = None,
    cluster: Cluster = None,
    store: Store = None,
    json: Json = False,
) -> None:
    """Positions and text signals that join onto a trading bot's candles by `date`."""
    from crowdtape.strategy.comparison import Rules
    from crowdtape.studies.strategy import bot_signals

    found = bot_signals(
        open_tape(store, as_of),
        coin,
        timeframe=timeframe,
        start=start,
        end=end,
        rules=Rules(model=model, short=short, seeds=seeds),
        text=text,
        venue=venue,
        interval=interval,
    )
    say(f"Using {found.source}. {WARNING if found.simulated else ''}".strip())
    if out:
        write(found.table, out, simulated=found.simulated)
    if json:
        print_json(found)
    elif not out:
        print_table(found.table.select("date", "known_at", "position", "forecast").tail(ROWS_SHOWN))
        say("These are the latest rows. Write them all, with the text signals, with --out FILE.")
