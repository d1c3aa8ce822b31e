"""`crowdtape popularity`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

from crowdtape.cli.groups import From
from crowdtape.cli.options import AsOf, Chart, Cluster, Json, Model, Out, Start, Store, open_tape
from crowdtape.cli.output import draw, print_json, print_table, say, write
from crowdtape.errors import InputError
from crowdtape.views.simulated import flagged

if TYPE_CHECKING:
    import polars as pl

    from crowdtape.studies import popularity

app = typer.Typer(help="Forecast how often articles will be mentioned in their first 24 hours.")
Curves = Annotated[
    Path | None, Option("--curves", help="A file with id and h1 to h24, in place of the store.")
]
Hours = Annotated[str, Option("--hours", help="The ages at which to forecast, with commas.")]
ROWS_SHOWN = 20


def _source(*, curves: Curves = None, as_of: AsOf = None, store: Store) -> "popularity.Source":
    if curves and as_of:
        raise InputError("--as-of applies to a store. Leave out either it or --curves.")
    return curves or open_tape(store, as_of)


Source = Annotated["popularity.Source", From(_source)]


@app.command()
def train(
    *,
    source: Source,
    model: Model = None,
    save: Annotated[Path | None, Option(help="A .json file, in place of the store.")] = None,
    json: Json = False,
) -> None:
    """Learn from every finished curve, and save the model for later forecasts."""
    from crowdtape.studies import popularity

    trained = popularity.train(source, model=model, path=save)
    say(f"Learned from {trained.curves:,} curves, and saved the model as {trained.path}.")
    if json:
        print_json(trained)


@app.command()
def predict(*, source: Source, model: Model = None, out: Out = None, json: Json = False) -> None:
    """Forecast every article under 24 hours old. --model also takes a saved .json file."""
    from crowdtape.studies import popularity

    table = _labelled(popularity.predict(source, model=model), source)
    if out:
        write(table, out)
    if json:
        print_json(table)
    else:
        highest = table.drop("id" if "url" in table else []).sort("predicted", descending=True)
        print_table(highest.head(ROWS_SHOWN), title=f"The highest of {table.height:,} forecasts")


@app.command()
def backtest(
    *,
    source: Source,
    model: Model = None,
    hours: Hours = "1,5",
    start: Start = None,
    out: Out = None,
    cluster: Cluster = None,
    json: Json = False,
) -> None:
    """Forecast past articles from what was known at each start hour, and score the forecasts."""
    from crowdtape.cli.progress import progress_bar
    from crowdtape.studies import popularity

    with progress_bar("Testing"):
        result = popularity.backtest(source, model=model, hours=_hours(hours), start=start)
    if out:
        write(_labelled(result.forecasts, source), out)
    title = f"The {model or 'default'} model. `popularity compare` sets it beside the baselines."
    _print(_labelled(result.summary, source), json, title)


@app.command()
def compare(
    *,
    source: Source,
    models: Annotated[
        list[str] | None,
        Option("--model", "--models", help="A model to compare; all by default. Repeatable."),
    ] = None,
    hours: Hours = "5,10,15,20",
    top: Annotated[int, Option(min=1, help="The k of MAPE and NDCG, in samples of 2,000.")] = 100,
    seed: Annotated[int, Option(min=0, help="For the bootstrap.")] = 0,
    start: Start = None,
    out: Out = None,
    chart: Annotated[Path, Option(help="Write the chart to this HTML file.")] = Path(
        "popularity.html"
    ),
    cluster: Cluster = None,
    json: Json = False,
) -> None:
    """Print and draw the news paper's comparison, with our models and the plain baselines."""
    from crowdtape.cli.progress import progress_bar
    from crowdtape.studies import popularity
    from crowdtape.views.popularity import comparison_chart

    with progress_bar("Comparing"):
        result = popularity.compare(
            source,
            models=" ".join(models or ()).replace(",", " ").split(),
            hours=_hours(hours),
            start=start,
            k=top,
            seed=seed,
            progress=lambda name: say(f"Testing {name}…"),
        )
    table = _labelled(result.table, source)
    _print(table, json)
    if out:
        write(table, out)
    draw(comparison_chart(result), chart)


@app.command()
def explore(
    *,
    source: Source,
    limit: Annotated[int, Option(min=1, help="How many publishers and coins.")] = 10,
    chart: Chart = None,
    json: Json = False,
) -> None:
    """Show how long attention lasts, and the weekdays, publishers and coins that get it."""
    from crowdtape.studies import popularity

    result = popularity.explore(source, limit=limit)
    tables = {name: _labelled(table, source) for name, table in vars(result).items()}
    if chart:
        from crowdtape.views.popularity import exploration_chart

        draw(exploration_chart(result, simulated=popularity.is_simulated(source)), chart)
    if json:
        print_json(tables)
        return
    for name, table in tables.items():
        if table.height:
            print_table(table, title=name.capitalize())
    half, most = result.hours_until(0.5), result.hours_until(0.9)
    print(f"Half of the first day's mentions come by hour {half}, and 90% by hour {most}.")


def _hours(text: str) -> list[float]:
    try:
        return [float(hour) for hour in text.split(",")]
    except ValueError:
        raise InputError(f"{text!r} is not a list of hours. Write it like --hours 1,5.") from None


def _labelled(table: "pl.DataFrame", source: Source) -> "pl.DataFrame":
    from crowdtape.studies.popularity import is_simulated

    return flagged(table, is_simulated(source))


def _print(table: "pl.DataFrame", json: bool, title: str | None = None) -> None:
    import polars.selectors as cs

    if json:
        print_json(table)
    else:
        means = table.drop(cs.ends_with("_low", "_high"))
        print_table(means.with_columns(cs.float().round(3)), title=title)
