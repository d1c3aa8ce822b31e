"""`crowdtape calls`."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

from crowdtape.cli import calls_output as show
from crowdtape.cli.backtests import Fee, Slippage, Variants
from crowdtape.cli.calls_options import shown_by
from crowdtape.cli.options import Cluster, End, Out, Start
from crowdtape.cli.output import say, write

app = typer.Typer(help="Call each day a buy, hold or sell, and test whether posts help to tell.")

MODELS = "default, prices, frequencies, naive-bayes, forest, xgboost, crf, rnn, lstm"
FEATURES = "words, topics, replies, reposts, account, embeddings, group"
Model = Annotated[str | None, Option(help=f"One of: {MODELS}.")]
Features = Annotated[list[str] | None, Option(help=f"Of: {FEATURES}. Repeatable.")]
Balanced = Annotated[
    bool, Option("--balanced", help="Call the class furthest above its usual frequency.")
]
Chart = Annotated[Path | None, Option(help="Write the chart to this HTML file.")]


@app.command()
@shown_by(show.call)
def today(
    shared: dict[str, Any],
    model: Model = None,
    feature: Features = None,
    balanced: Balanced = False,
    top: Annotated[int, Option(min=1, max=1000, help="How many posts to show.")] = 5,
) -> object:
    """Today's call, its probabilities, the posts that weighed most, and the model's record."""
    from crowdtape.studies import calls

    return calls.today(model=model, features=feature, balanced=balanced, top=top, **shared)


@app.command()
@shown_by(show.backtest)
def backtest(
    shared: dict[str, Any],
    start: Start = None,
    end: End = None,
    model: Model = None,
    feature: Features = None,
    balanced: Balanced = False,
    fee_bps: Fee = None,
    slippage_bps: Slippage = None,
    variants: Variants = 1,
    out: Out = None,
    chart: Chart = None,
    cluster: Cluster = None,
) -> object:
    """Each day's call as it would have been made, beside baselines, and whether posts helped."""
    from crowdtape.strategy.accounting import Costs
    from crowdtape.studies import calls

    result = calls.backtest(
        start=start,
        end=end,
        model=model,
        features=feature,
        balanced=balanced,
        costs=Costs.given(fee_bps, slippage_bps),
        variants=variants,
        **shared,
    )
    if out:
        write(result.table, out, simulated=result.basis.simulated)
    if chart:
        from crowdtape.views.calls import chances_chart

        _save(chances_chart(result), chart)
    return result


@app.command()
@shown_by(show.explanation)
def explain(
    shared: dict[str, Any],
    start: Start = None,
    end: End = None,
    feature: Features = None,
    topics: Annotated[int, Option(help="How many LDA topics to set against the classes.")] = 3,
    chart: Chart = None,
) -> object:
    """Feature relevance in a random forest, and topics before buy, hold and sell days."""
    from crowdtape.studies import calls_thesis

    result = calls_thesis.explain(start=start, end=end, features=feature, topics=topics, **shared)
    if chart:
        from crowdtape.views.calls import explanation_chart

        _save(explanation_chart(result), chart)
    return result


@app.command()
@shown_by(show.reproduction)
def reproduce(
    shared: dict[str, Any],
    start: Start = None,
    end: End = None,
    sample: Annotated[int, Option(help="Posts to use, a third of each class.")] = 18_900,
    model: Annotated[
        list[str] | None, Option(help="naive-bayes, forest, rnn, lstm; xgboost, crf. Repeatable.")
    ] = None,
    feature: Annotated[list[str] | None, Option(help="words or embeddings; else both.")] = None,
    seed: Annotated[int, Option(min=0, max=2**31, help="For the sample, folds and models.")] = 0,
    out: Out = None,
) -> object:
    """The thesis's leaky protocol, beside shuffled labels and beside walking forward."""
    from crowdtape.studies import calls_thesis

    say("The whole table can take half an hour. --sample, --model and --feature shorten it.")
    result = calls_thesis.reproduce(
        start=start, end=end, sample=sample, models=model, features=feature, seed=seed, **shared
    )
    if out:
        write(result.table, out, simulated=result.basis.simulated)
    return result


def _save(chart: Any, path: Path) -> None:
    from crowdtape.views.theme import save_chart

    save_chart(chart, path)
    say(f"Wrote {path}.")
