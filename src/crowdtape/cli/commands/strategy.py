"""`crowdtape strategy`."""

from dataclasses import replace
from typing import Annotated

import typer
from typer import Option

from crowdtape.cli import backtests
from crowdtape.cli.backtests import Details, Rules, Seeds, Short
from crowdtape.cli.options import Chart, Cluster, Json, Known, Out, Prices
from crowdtape.cli.output import print_json, print_table, say, write
from crowdtape.views.simulated import WARNING

app = typer.Typer(help="Backtest trading on indicators and text. No orders are placed.")
Model = Annotated[str, Option(help="both, indicators, text or buy-and-hold.")]
Text = Annotated[
    list[str] | None,
    Option(metavar="SOURCE", help="Read only news, social, frames or a series. Repeatable."),
]
ROWS_SHOWN = 10


@app.command()
def backtest(
    *,
    prices: Prices,
    model: Model = "both",
    text: Text = None,
    rules: Rules,
    out: Out = None,
    chart: Chart = None,
    details: Details = False,
    cluster: Cluster = None,
    tape: Known,
    json: Json = False,
) -> None:
    """Compare indicators, text and both with buy-and-hold, and say whether text helped."""
    from crowdtape.studies import strategy

    result = strategy.backtest(tape, rules=replace(rules, model=model), text=text, **prices)
    backtests.show(result, out=out, chart=chart, json=json, details=details)


@app.command()
def export(
    *,
    prices: Prices,
    timeframe: Annotated[
        str | None,
        Option(help="Your bot's candle length, such as 5m. Without it, signals are a candle late."),
    ] = None,
    model: Annotated[str, Option(help="both, indicators or text.")] = "both",
    text: Text = None,
    short: Short = False,
    seeds: Seeds = 5,
    out: Out = None,
    cluster: Cluster = None,
    tape: Known,
    json: Json = False,
) -> None:
    """Positions and text signals that join onto a trading bot's candles by `date`."""
    from crowdtape.strategy import comparison
    from crowdtape.studies.strategy import bot_signals

    rules = comparison.Rules(model=model, short=short, seeds=seeds)
    found = bot_signals(tape, timeframe=timeframe, rules=rules, text=text, **prices)
    say(f"Using {found.source}. {WARNING if found.simulated else ''}".strip())
    if out:
        write(found.table, out, simulated=found.simulated)
    if json:
        print_json(found)
    elif not out:
        print_table(found.table.select("date", "known_at", "position", "forecast").tail(ROWS_SHOWN))
        say("These are the latest rows. Write them all, with the text signals, with --out FILE.")
