"""`crowdtape volatility`."""

from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

from crowdtape.cli import volatility_output as show
from crowdtape.cli.backtests import Variants
from crowdtape.cli.groups import From
from crowdtape.cli.options import Chart, Cluster, Coin, Days, Interval, Json, Known, Out, Venue
from crowdtape.cli.output import draw, print_json, write
from crowdtape.cli.progress import progress_bar

if TYPE_CHECKING:
    from crowdtape.studies import volatility

app = typer.Typer(help="Forecast how far a coin will move, and test whether text helps to tell.")

NAMES = "default, mean, ewma, garch, har, log-har, ols, forest, xgboost[-static][-log]"
Model = Annotated[str | None, Option(help=f"One of: {NAMES}.".replace("[", r"\["))]
Horizon = Annotated[int, Option(help="Days ahead that each forecast covers.")]
Text = Annotated[
    list[str] | None,
    Option(metavar="SOURCE", help="Read only news, social, frames, a series or none. Repeatable."),
]
Scorer = Annotated[str | None, Option(help="Score all text with this, whatever the model.")]


def _inputs(
    text: Text = None, scorer: Scorer = None, venue: Venue = None, interval: Interval = None
) -> "volatility.Inputs":
    from crowdtape.studies import volatility

    return volatility.Inputs(venue=venue, interval=interval, text=text, scorer=scorer)


Inputs = Annotated["volatility.Inputs", From(_inputs)]


@app.command()
def forecast(
    *,
    coin: Coin = "BTC",
    model: Model = None,
    horizon: Annotated[
        list[int] | None, Option(help="Days ahead; 1, 7 and 30 by default. Repeatable.")
    ] = None,
    inputs: Inputs,
    out: Out = None,
    tape: Known,
    json: Json = False,
) -> None:
    """Volatility, intervals and value at risk for the next day, week and month."""
    from crowdtape.studies import volatility

    result = volatility.forecast(tape, coin, model=model, horizons=horizon or (), inputs=inputs)
    if out:
        write(result.table, out, simulated=result.basis.simulated)
    (print_json if json else show.forecast)(result)


@app.command()
def backtest(
    *,
    days: Days,
    model: Model = None,
    horizon: Horizon = 1,
    inputs: Inputs,
    variants: Variants = 1,
    out: Out = None,
    chart: Chart = None,
    cluster: Cluster = None,
    tape: Known,
    json: Json = False,
) -> None:
    """Each day's forecast as it would have been made, its scores, and whether text helped."""
    from crowdtape.studies import volatility

    with progress_bar("Walking forward"):
        result = volatility.backtest(
            tape, model=model, horizon=horizon, variants=variants, inputs=inputs, **days
        )
    if out:
        write(result.table, out, simulated=result.basis.simulated)
    if chart:
        from crowdtape.views.volatility import backtest_chart

        draw(backtest_chart(result), chart)
    (print_json if json else show.backtest)(result)


@app.command()
def compare(
    *,
    days: Days,
    model: Annotated[
        list[str] | None, Option(help="A model to compare; all by default. Repeatable.")
    ] = None,
    horizon: Horizon = 1,
    inputs: Inputs,
    out: Out = None,
    cluster: Cluster = None,
    tape: Known,
    json: Json = False,
) -> None:
    """Score the baselines, the blog's models and the default on the same days."""
    from crowdtape.studies import volatility

    with progress_bar("Walking forward"):
        result = volatility.compare(tape, models=model, horizon=horizon, inputs=inputs, **days)
    if out:
        write(result.table, out, simulated=result.basis.simulated)
    (print_json if json else show.comparison)(result)


@app.command()
def explain(
    *,
    days: Days,
    model: Annotated[
        str | None, Option(help="Whose SHAP values: xgboost or a variant, forest or default.")
    ] = "xgboost",
    inputs: Inputs,
    out: Out = None,
    chart: Chart = None,
    tape: Known,
    json: Json = False,
) -> None:
    """The blog's regressions for each source, and a model's SHAP values, which --out takes."""
    from crowdtape.studies import volatility

    result = volatility.explain(tape, model=model, inputs=inputs, **days)
    if out:
        write(result.shap, out, simulated=result.basis.simulated)
    if chart:
        from crowdtape.views.volatility import shap_chart

        draw(shap_chart(result), chart)
    (print_json if json else show.explanation)(result)
