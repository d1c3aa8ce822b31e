"""`crowdtape calls`."""

from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

from crowdtape.cli import calls_output as show
from crowdtape.cli.backtests import Fee, Slippage, Variants
from crowdtape.cli.groups import From
from crowdtape.cli.options import (
    Chart,
    Cluster,
    Coin,
    Days,
    Interval,
    Json,
    Known,
    Out,
    Threshold,
    Venue,
)
from crowdtape.cli.output import draw, print_json, say, write
from crowdtape.cli.progress import progress_bar

if TYPE_CHECKING:
    from crowdtape.studies import calls

app = typer.Typer(help="Call each day a buy, hold or sell, and test whether posts help to tell.")

MODELS = "default, prices, frequencies, naive-bayes, forest, xgboost, crf, rnn, lstm"
FEATURES = "words, topics, replies, reposts, account, embeddings, group"
Model = Annotated[str | None, Option(help=f"One of: {MODELS}.")]
Features = Annotated[list[str] | None, Option(help=f"Of: {FEATURES}. Repeatable.")]
Balanced = Annotated[
    bool, Option("--balanced", help="Call the class furthest above its usual frequency.")
]
READING = "Reading posts"


def _inputs(
    threshold: Threshold = 0.05,
    account_type: Annotated[
        list[str] | None, Option(help="Only influencer, media or company accounts. Repeatable.")
    ] = None,
    min_followers: Annotated[int, Option(help="Only accounts with this many followers.")] = 0,
    keyword: Annotated[list[str] | None, Option(help="Only posts with it. Repeatable.")] = None,
    posts_a_day: Annotated[int | None, Option(help="The most posts of a day to read.")] = None,
    embedder: Annotated[str | None, Option(help="An encoder other than DistilBERT.")] = None,
    venue: Venue = None,
    interval: Interval = None,
) -> "calls.Inputs":
    from crowdtape.studies.calls_inputs import ALL_INPUTS, Inputs

    return Inputs(
        account_types=account_type or (),
        min_followers=min_followers,
        keywords=keyword or (),
        venue=venue,
        interval=interval,
        threshold=threshold,
        posts_a_day=posts_a_day,
        embedder=embedder or ALL_INPUTS.embedder,
    )


Inputs = Annotated["calls.Inputs", From(_inputs)]


@app.command()
def today(
    *,
    coin: Coin = "BTC",
    model: Model = None,
    feature: Features = None,
    balanced: Balanced = False,
    top: Annotated[
        int, Option("--top", "--limit", min=1, max=1000, help="How many posts to show.")
    ] = 5,
    inputs: Inputs,
    tape: Known,
    json: Json = False,
) -> None:
    """Today's call, its probabilities, the posts that weighed most, and the model's record."""
    from crowdtape.studies import calls

    with progress_bar(READING) as progress:
        result = calls.today(
            tape,
            coin,
            model=model,
            features=feature,
            balanced=balanced,
            top=top,
            inputs=inputs,
            progress=progress,
        )
    (print_json if json else show.call)(result)


@app.command()
def backtest(
    *,
    days: Days,
    model: Model = None,
    feature: Features = None,
    balanced: Balanced = False,
    fee_bps: Fee = None,
    slippage_bps: Slippage = None,
    variants: Variants = 1,
    out: Out = None,
    chart: Chart = None,
    cluster: Cluster = None,
    inputs: Inputs,
    tape: Known,
    json: Json = False,
) -> None:
    """Each day's call as it would have been made, beside baselines, and whether posts helped."""
    from crowdtape.strategy.accounting import Costs
    from crowdtape.studies import calls

    with progress_bar(READING) as progress:
        result = calls.backtest(
            tape,
            model=model,
            features=feature,
            balanced=balanced,
            costs=Costs.given(fee_bps, slippage_bps),
            variants=variants,
            inputs=inputs,
            progress=progress,
            **days,
        )
    if out:
        write(result.table, out, simulated=result.basis.simulated)
    if chart:
        from crowdtape.views.calls import chances_chart

        draw(chances_chart(result), chart)
    (print_json if json else show.backtest)(result)


@app.command()
def explain(
    *,
    days: Days,
    feature: Features = None,
    topics: Annotated[int, Option(help="How many LDA topics to set against the classes.")] = 3,
    chart: Chart = None,
    inputs: Inputs,
    tape: Known,
    json: Json = False,
) -> None:
    """Feature relevance in a random forest, and topics before buy, hold and sell days."""
    from crowdtape.studies import calls_thesis

    with progress_bar(READING) as progress:
        result = calls_thesis.explain(
            tape, features=feature, topics=topics, inputs=inputs, progress=progress, **days
        )
    if chart:
        from crowdtape.views.calls import explanation_chart

        draw(explanation_chart(result), chart)
    (print_json if json else show.explanation)(result)


@app.command()
def reproduce(
    *,
    days: Days,
    sample: Annotated[int, Option(help="Posts to use, a third of each class.")] = 18_900,
    model: Annotated[
        list[str] | None, Option(help="naive-bayes, forest, rnn, lstm; xgboost, crf. Repeatable.")
    ] = None,
    feature: Annotated[list[str] | None, Option(help="words or embeddings; else both.")] = None,
    seed: Annotated[int, Option(min=0, max=2**31, help="For the sample, folds and models.")] = 0,
    out: Out = None,
    inputs: Inputs,
    tape: Known,
    json: Json = False,
) -> None:
    """The thesis's leaky protocol, beside shuffled labels and beside walking forward."""
    from crowdtape.studies import calls_thesis

    say("The whole table can take half an hour. --sample, --model and --feature shorten it.")
    with progress_bar(READING) as progress:
        result = calls_thesis.reproduce(
            tape,
            sample=sample,
            models=model,
            features=feature,
            seed=seed,
            inputs=inputs,
            progress=progress,
            **days,
        )
    if out:
        write(result.table, out, simulated=result.basis.simulated)
    (print_json if json else show.reproduction)(result)
