"""Calls, printed for people."""

from typing import TYPE_CHECKING

from crowdtape.cli.output import percentages, plain, print_table
from crowdtape.views.simulated import WARNING

if TYPE_CHECKING:
    from crowdtape.studies.calls import Backtest, Call
    from crowdtape.studies.calls_inputs import Basis
    from crowdtape.studies.calls_thesis import Explanation, Reproduction

DECIMALS = ("log_loss", "move_auc", "direction_auc")
POST_WIDTH = 110


def call(result: "Call") -> None:
    import polars as pl

    title = (
        f"{result.basis.coin} on {result.day} UTC: {result.call.upper()}. Model: {result.model}."
    )
    _heading(title, result.basis, *result.notes)
    rows = {"chance": result.chances, "without posts": result.without_posts, "usual": result.usual}
    print_table(percentages(pl.DataFrame({"": name, **row} for name, row in rows.items())))
    print()
    if result.posts.is_empty():
        print(f"Of {result.posts_read:,} posts read, none has moved this call.")
    else:
        text = pl.col("text").str.replace(f"(?s)^(.{{{POST_WIDTH - 1}}})..+", "$1…")
        posts = result.posts.select("towards", pl.col("size", "direction").round(5), "author", text)
        title = f"The heaviest of {result.posts_read:,} posts, and what they added to the log-odds"
        print_table(posts, title=title)
    if record := result.record:
        print()
        _scores(record, "Walking forward")
        print("", plain(record.verdict.sentence), sep="\n")


def backtest(result: "Backtest") -> None:
    costs = result.costs
    _heading(
        f"Calls by {result.model}.",
        result.basis,
        "A buy is long and a sell is short for that day. Each trade pays "
        f"{costs.fee_bps:g} bps in fees and {costs.slippage_bps:g} in slippage.",
        *result.notes,
    )
    _scores(result, "Scores")
    print()
    print_table(percentages(result.reliability), title="A move either way: said, and came")
    print(f"\nBuying on the first day and keeping it made {result.buy_and_hold:+,.1%}.")
    print(plain(result.verdict.sentence))


def explanation(result: "Explanation") -> None:
    import polars as pl

    _heading(f"Posts for {result.start} to {result.end}.", result.basis)
    relevance = result.relevance.with_columns(pl.col("held_out_gain").round(4))
    title = "A forest's features: their share of its fit, and the log loss they save on later days"
    print_table(percentages(relevance, but=("held_out_gain",)), title=title)
    print()
    print_table(percentages(result.topics), title="Topics on the eve of each class, by day")


def reproduction(result: "Reproduction") -> None:
    _heading(
        f"{result.posts:,} posts for {result.days:,} days, {result.start} to {result.end}.",
        result.basis,
        *([f"Embeddings: {result.embedder}, with the most similar group."] * bool(result.embedder)),
    )
    print_table(percentages(result.table), title="Accuracy, where chance is 33.3%")
    print()
    print_table(percentages(result.leaks), title="The forest on words, under nearby protocols")
    print(
        "\nOnly walk_forward is free of leaks. Shuffled labels hold no signal, so what a protocol "
        "scores on them above chance is its leak.\nFor calls that could have been traded, run "
        "`crowdtape calls backtest`."
    )


def _scores(result: "Backtest", title: str) -> None:
    import polars as pl

    days = result.table.drop_nulls("move")["day"]
    table = percentages(
        result.scores.with_columns(pl.col(DECIMALS).cast(float).round(3)), but=DECIMALS
    )
    print_table(table, title=f"{title}: {len(days):,} days, {days[0]} to {days[-1]}")


def _heading(title: str, basis: "Basis", *notes: str) -> None:
    data = f"Prices: {basis.source}. A move is {100 * basis.threshold:g}% or more, close to close."
    print(plain("\n".join([*[WARNING] * basis.simulated, title, data, *notes])), end="\n\n")
