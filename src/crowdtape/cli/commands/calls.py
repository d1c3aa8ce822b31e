"""`crowdtape calls`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

from crowdtape.cli import calls_output as show
from crowdtape.cli.backtests import Fee, Slippage, Variants, write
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
from crowdtape.cli.output import print_json, say
from crowdtape.cli.progress import progress_bar

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

    from crowdtape.studies.calls_inputs import Inputs

app = typer.Typer(help="Call each day a buy, hold or sell, and test whether posts help to tell.")

MODELS = "default, prices, frequencies, naive-bayes, forest, xgboost, crf, rnn, lstm"
FEATURES = "words, topics, replies, reposts, account, embeddings, group"
Model = Annotated[str | None, Option(help=f"One of: {MODELS}.")]
Features = Annotated[list[str] | None, Option(help=f"Of: {FEATURES}. Repeatable.")]
Threshold = Annotated[float, Option(help="The move that makes a buy or a sell; 0.05 is 5%.")]
Balanced = Annotated[
    bool,
    Option("--balanced", help="Call the class furthest above its frequency, not the likeliest."),
]
Accounts = Annotated[
    list[str] | None, Option(help="Read only influencer, media or company accounts. Repeatable.")
]
Followers = Annotated[int, Option(help="Read only accounts with this many followers.")]
Keywords = Annotated[list[str] | None, Option(help="Read only posts with this word. Repeatable.")]
PostsADay = Annotated[int | None, Option(help="The most to read: 200, or 10 with embeddings.")]
Embedder = Annotated[str | None, Option(help="An encoder's name or folder; DistilBERT by default.")]
Chart = Annotated[Path | None, Option(help="Write the chart to this HTML file.")]


@app.command()
def today(
    context: typer.Context,
    coin: Coin = "BTC",
    model: Model = None,
    feature: Features = None,
    threshold: Threshold = 0.05,
    balanced: Balanced = False,
    top: Annotated[int, Option(min=1, help="How many posts to show.")] = 5,
    account_type: Accounts = None,
    min_followers: Followers = 0,
    keyword: Keywords = None,
    posts_a_day: PostsADay = None,
    embedder: Embedder = None,
    venue: Venue = None,
    interval: Interval = None,
    as_of: AsOf = None,
    store: Store = None,
    json: Json = False,
) -> None:
    """Today's call, its probabilities, the posts that weighed most, and the model's record."""
    from crowdtape.studies import calls

    with progress_bar("Reading posts") as progress:
        result = calls.today(
            open_tape(store, as_of),
            coin,
            model=model,
            features=feature,
            balanced=balanced,
            top=top,
            inputs=_inputs(context),
            progress=progress,
        )
    (print_json if json else show.call)(result)


@app.command()
def backtest(
    context: typer.Context,
    coin: Coin = "BTC",
    start: Start = None,
    end: End = None,
    model: Model = None,
    feature: Features = None,
    threshold: Threshold = 0.05,
    balanced: Balanced = False,
    fee_bps: Fee = None,
    slippage_bps: Slippage = None,
    variants: Variants = 1,
    account_type: Accounts = None,
    min_followers: Followers = 0,
    keyword: Keywords = None,
    posts_a_day: PostsADay = None,
    embedder: Embedder = None,
    out: Out = None,
    chart: Chart = None,
    venue: Venue = None,
    interval: Interval = None,
    as_of: AsOf = None,
    cluster: Cluster = None,
    store: Store = None,
    json: Json = False,
) -> None:
    """Each day's call as it would have been made, beside baselines, and whether posts helped."""
    from crowdtape.strategy.accounting import Costs
    from crowdtape.studies import calls

    with progress_bar("Reading posts") as progress:
        result = calls.backtest(
            open_tape(store, as_of),
            coin,
            start=start,
            end=end,
            model=model,
            features=feature,
            balanced=balanced,
            costs=Costs.given(fee_bps, slippage_bps),
            variants=variants,
            inputs=_inputs(context),
            progress=progress,
        )
    if out:
        write(result.table, out, simulated=result.basis.simulated)
    if chart:
        from crowdtape.views.calls import chances_chart

        _save(chances_chart(result), chart)
    (print_json if json else show.backtest)(result)


@app.command()
def explain(
    context: typer.Context,
    coin: Coin = "BTC",
    start: Start = None,
    end: End = None,
    feature: Features = None,
    topics: Annotated[int, Option(help="How many LDA topics to set against the classes.")] = 3,
    threshold: Threshold = 0.05,
    account_type: Accounts = None,
    min_followers: Followers = 0,
    keyword: Keywords = None,
    posts_a_day: Annotated[int | None, Option(help="The most to read; 40 by default.")] = None,
    embedder: Embedder = None,
    chart: Chart = None,
    venue: Venue = None,
    interval: Interval = None,
    as_of: AsOf = None,
    store: Store = None,
    json: Json = False,
) -> None:
    """Feature relevance in a random forest, and topics before buy, hold and sell days."""
    from crowdtape.studies import calls_thesis

    with progress_bar("Reading posts") as progress:
        result = calls_thesis.explain(
            open_tape(store, as_of),
            coin,
            start=start,
            end=end,
            features=feature,
            topics=topics,
            inputs=_inputs(context),
            progress=progress,
        )
    if chart:
        from crowdtape.views.calls import explanation_chart

        _save(explanation_chart(result), chart)
    (print_json if json else show.explanation)(result)


@app.command()
def reproduce(
    context: typer.Context,
    coin: Coin = "BTC",
    start: Start = None,
    end: End = None,
    sample: Annotated[int, Option(help="Posts to use, a third of each class.")] = 18_900,
    model: Annotated[
        list[str] | None, Option(help="naive-bayes, forest, rnn, lstm; xgboost, crf. Repeatable.")
    ] = None,
    feature: Annotated[
        list[str] | None, Option(help="words or embeddings; both by default.")
    ] = None,
    seed: Annotated[int, Option(min=0, max=2**31, help="For the sample, folds and models.")] = 0,
    threshold: Threshold = 0.05,
    account_type: Accounts = None,
    min_followers: Followers = 0,
    keyword: Keywords = None,
    embedder: Embedder = None,
    out: Out = None,
    venue: Venue = None,
    interval: Interval = None,
    as_of: AsOf = None,
    store: Store = None,
    json: Json = False,
) -> None:
    """The thesis's leaky protocol, beside shuffled labels and beside walking forward."""
    from crowdtape.studies import calls_thesis

    say("The whole table can take half an hour. --sample, --model and --feature shorten it.")
    with progress_bar("Embedding, then fitting") as progress:
        result = calls_thesis.reproduce(
            open_tape(store, as_of),
            coin,
            start=start,
            end=end,
            sample=sample,
            models=model,
            features=feature,
            seed=seed,
            inputs=_inputs(context),
            progress=progress,
        )
    if out:
        write(result.table, out, simulated=result.basis.simulated)
    (print_json if json else show.reproduction)(result)


def _save(chart: "Figure", path: Path) -> None:
    from crowdtape.views.theme import save_chart

    save_chart(chart, path)
    say(f"Wrote {path}.")


def _inputs(context: typer.Context) -> "Inputs":
    """From those of the command's options that `Inputs` has."""
    from crowdtape.studies.calls_inputs import Inputs

    given = context.params
    named = given | {"account_types": given["account_type"], "keywords": given["keyword"]}
    return Inputs(**{name: named[name] for name in vars(Inputs()) if named.get(name) is not None})
