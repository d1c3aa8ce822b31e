"""`crowdtape audit`."""

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from crowdtape.cli import backtests
from crowdtape.cli.backtests import Details, Rules
from crowdtape.cli.options import Chart, Json, Known, Out, Prices, Timezone
from crowdtape.cli.output import print_json, print_table, say
from crowdtape.views.simulated import WARNING

app = typer.Typer(help="Test your own signal for an edge, or your own features for look-ahead.")


@app.command()
def signal(
    *,
    file: Annotated[Path, Argument(help="A table with a time and one or more numbers a row.")],
    prices: Prices,
    value: Annotated[
        list[str] | None, Option(help="A column to test; else the first numbers. Repeatable.")
    ] = None,
    time: Annotated[str | None, Option(help="The column of times, if it is not found.")] = None,
    timezone: Timezone = None,
    positions: Annotated[
        bool, Option("--positions", help="Trade the values, -1 to 1, as they stand.")
    ] = False,
    rules: Rules,
    out: Out = None,
    chart: Chart = None,
    details: Details = False,
    tape: Known,
    json: Json = False,
) -> None:
    """Say whether a signal survives costs, seeds and placebos. The store is left as it is."""
    from crowdtape.studies.audit import audit_signal, read_signal

    rows = read_signal(file, values=value or (), time=time, timezone=timezone)
    result = audit_signal(tape, rows, positions=positions, rules=rules, **prices)
    backtests.show(result, out=out, chart=chart, json=json, details=details)


@app.command()
def features(
    *,
    function: Annotated[str, Argument(metavar="FILE.py[:NAME]", help="NAME is else `features`.")],
    prices: Prices,
    candles: Annotated[
        bool, Option("--candles", help="Pass the candles, not the daily signals.")
    ] = False,
    polars: Annotated[bool, Option("--polars", help="Pass a Polars frame, not pandas.")] = False,
    cuts: Annotated[int, Option(min=1, help="Evenly spread cuts; more are added.")] = 50,
    tape: Known,
    json: Json = False,
) -> None:
    """Run your function with the future cut off, and exit 1 if its earlier results change."""
    from crowdtape.studies.audit import audit_features, load_function

    if tape.simulated:
        say(WARNING)
    with redirect_stdout(sys.stderr):  # What the user's code prints is not our result.
        result = audit_features(
            tape, load_function(function), candles=candles, polars=polars, cuts=cuts, **prices
        )
    if json:
        print_json(vars(result) | {"sentence": result.sentence})
    else:
        if result.leaks.height:
            print_table(result.leaks)
        print(result.sentence)
    raise typer.Exit(1 if result.leaks.height else 0)
