"""`crowdtape volatility`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from crowdtape.cli import volatility_output as show
from crowdtape.cli.backtests import Variants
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
from crowdtape.cli.output import print_json, say, write

app = typer.Typer(help="Forecast how far a coin will move, and test whether text helps to tell.")

NAMES = "default, mean, ewma, garch, har, log-har, ols, forest, xgboost[-static][-log]"
Model = Annotated[str | None, Option(help=f"One of: {NAMES}.".replace("[", r"\["))]
Horizon = Annotated[int, Option(help="Days ahead that each forecast covers.")]
Text = Annotated[
    list[str] | None,
    Option(metavar="SOURCE", help="Read only news, social, frames, a series or none. Repeatable."),
]
Scorer = Annotated[str | None, Option(help="Score all text with this, whatever the model.")]
Chart = Annotated[Path | None, Option(help="Write the chart to this HTML file.")]


@app.command()
def forecast(
    coin: Coin = "BTC",
    model: Model = None,
    horizon: Annotated[
        list[int] | None, Option(help="Days ahead; 1, 7 and 30 by default. Repeatable.")
    ] = None,
    text: Text = None,
    scorer: Scorer = None,
    out: Out = None,
    venue: Venue = None,
    interval: Interval = None,
    as_of: AsOf = None,
    store: Store = None,
    json: Json = False,
) -> None:
    """Volatility, intervals and value at risk for the next day, week and month."""
    from crowdtape.studies import volatility

    inputs = volatility.Inputs(venue=venue, interval=interval, text=text, scorer=scorer)
    tape = open_tape(store, as_of)
    result = volatility.forecast(tape, coin, model=model, horizons=horizon or (), inputs=inputs)
    if out:
        write(result.table, out, simulated=result.basis.simulated)
    (print_json if json else show.forecast)(result)


@app.command()
def backtest(
    coin: Coin = "BTC",
    start: Start = None,
    end: End = None,
    model: Model = None,
    horizon: Horizon = 1,
    text: Text = None,
    scorer: Scorer = None,
    variants: Variants = 1,
    out: Out = None,
    chart: Chart = None,
    venue: Venue = None,
    interval: Interval = None,
    as_of: AsOf = None,
    cluster: Cluster = None,
    store: Store = None,
    json: Json = False,
) -> None:
    """Each day's forecast as it would have been made, its scores, and whether text helped."""
    from crowdtape.studies import volatility

    show.warn_if_slow([model])
    result = volatility.backtest(
        open_tape(store, as_of),
        coin,
        start=start,
        end=end,
        model=model,
        horizon=horizon,
        variants=variants,
        inputs=volatility.Inputs(venue=venue, interval=interval, text=text, scorer=scorer),
    )
    if out:
        write(result.table, out, simulated=result.basis.simulated)
    if chart:
        from crowdtape.views.theme import save_chart
        from crowdtape.views.volatility import backtest_chart

        save_chart(backtest_chart(result), chart)
        say(f"Wrote {chart}.")
    (print_json if json else show.backtest)(result)


@app.command()
def compare(
    coin: Coin = "BTC",
    start: Start = None,
    end: End = None,
    model: Annotated[
        list[str] | None, Option(help="A model to compare; all by default. Repeatable.")
    ] = None,
    horizon: Horizon = 1,
    text: Text = None,
    scorer: Scorer = None,
    out: Out = None,
    venue: Venue = None,
    interval: Interval = None,
    as_of: AsOf = None,
    cluster: Cluster = None,
    store: Store = None,
    json: Json = False,
) -> None:
    """Score the baselines, the blog's models and the default on the same days."""
    from crowdtape.studies import volatility

    show.warn_if_slow(model or ["forest"])
    result = volatility.compare(
        open_tape(store, as_of),
        coin,
        start=start,
        end=end,
        models=model,
        horizon=horizon,
        inputs=volatility.Inputs(venue=venue, interval=interval, text=text, scorer=scorer),
    )
    if out:
        write(result.table, out, simulated=result.basis.simulated)
    (print_json if json else show.comparison)(result)


@app.command()
def explain(
    coin: Coin = "BTC",
    start: Start = None,
    end: End = None,
    model: Annotated[
        str | None, Option(help="Whose SHAP values: xgboost or a variant, forest or default.")
    ] = "xgboost",
    text: Text = None,
    scorer: Scorer = None,
    out: Out = None,
    chart: Chart = None,
    venue: Venue = None,
    interval: Interval = None,
    as_of: AsOf = None,
    store: Store = None,
    json: Json = False,
) -> None:
    """The blog's regressions for each source, and a model's SHAP values, which --out takes."""
    from crowdtape.studies import volatility

    inputs = volatility.Inputs(venue=venue, interval=interval, text=text, scorer=scorer)
    tape = open_tape(store, as_of)
    result = volatility.explain(tape, coin, start=start, end=end, model=model, inputs=inputs)
    if out:
        write(result.shap, out, simulated=result.basis.simulated)
    if chart:
        from crowdtape.views.theme import save_chart
        from crowdtape.views.volatility import shap_chart

        save_chart(shap_chart(result), chart)
        say(f"Wrote {chart}.")
    (print_json if json else show.explanation)(result)
