"""What `crowdtape strategy` and `crowdtape audit` share: options, and how a backtest is shown."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from crowdtape.cli.groups import From
from crowdtape.cli.output import draw, percentages, plain, print_json, print_table, write
from crowdtape.views.simulated import WARNING

if TYPE_CHECKING:
    from crowdtape.strategy import comparison
    from crowdtape.studies.strategy import StrategyBacktest

Fee = Annotated[
    float | None,
    Option(
        help="Basis points a trade; 10 by default. Without --slippage-bps it is the whole cost."
    ),
]
Slippage = Annotated[
    float | None, Option(help="Basis points a trade; 5 by default, or 0 if --fee-bps is given.")
]
Short = Annotated[bool, Option("--short", help="Go short on a forecast fall, instead of flat.")]
Seeds = Annotated[int, Option(help="Models averaged in each strategy.")]
Variants = Annotated[int, Option(help="How many settings you have tried on these days.")]
Details = Annotated[bool, Option("--details", help="Also show each feature's tests.")]

PARTS = ("source", "scorers", "text_columns", "simulated", "model", "costs", "unscored_days")
TABLES = ("summary", "folds", "correlation", "transforms", "verdict")


def _rules(
    short: Short = False,
    fee_bps: Fee = None,
    slippage_bps: Slippage = None,
    seeds: Seeds = 5,
    placebos: Annotated[int, Option(help="Reruns with the text shifted in time.")] = 19,
    variants: Variants = 1,
) -> "comparison.Rules":
    from crowdtape.strategy.accounting import Costs
    from crowdtape.strategy.comparison import Rules

    costs = Costs.given(fee_bps, slippage_bps)
    return Rules(short=short, costs=costs, seeds=seeds, placebos=placebos, variants=variants)


Rules = Annotated["comparison.Rules", From(_rules)]


def show(
    result: "StrategyBacktest", *, out: Path | None, chart: Path | None, json: bool, details: bool
) -> None:
    """Write the files asked for, and print the figures with the verdict last."""
    if out:
        write(result.table, out, simulated=result.simulated)
    if chart:
        from crowdtape.views.strategy import equity_chart

        draw(equity_chart(result), chart)
    if json:
        days = {"start": result.days[0], "end": result.days[-1]}
        print_json(days | {name: getattr(result, name) for name in PARTS + TABLES})
    else:
        _print(result, details)


def _print(result: "StrategyBacktest", details: bool) -> None:
    import polars as pl

    print(plain("\n".join(_heading(result))), end="\n\n")
    summary = result.summary.with_columns(pl.col("sharpe").round(2), pl.col("turnover").round(1))
    print_table(percentages(summary, but=("sharpe", "turnover")), title="After costs")
    print()
    print_table(percentages(result.folds), title="Each fold")
    if details and result.transforms:
        print()
        print_table(pl.DataFrame(result.transforms).drop("centre"), title="The last fold's tests")
    print("", *map(plain, _remarks(result)), plain(result.verdict.sentence), sep="\n")


def _heading(result: "StrategyBacktest") -> list[str]:
    from crowdtape.evaluation.placebos import by_source

    sources = [
        f"{name} (scored by {result.scorers[name]})" if name in result.scorers else name
        for name in by_source(result.text_columns)
    ]
    costs = result.costs
    return [
        *([WARNING] if result.simulated else []),
        f"{result.source}, {result.days[0]} to {result.days[-1]}. Strategy: {result.model}.",
        f"Each trade pays {costs.fee_bps:g} bps in fees and {costs.slippage_bps:g} in slippage.",
        *([f"Text: {', '.join(sources)}."] if sources else []),
    ]


def _remarks(result: "StrategyBacktest") -> list[str]:
    remarks = []
    if result.unscored_days:
        remarks.append(f"{result.unscored_days} days lack a return, and count for no strategy.")
    if result.correlation.height:
        indicator, text, strongest = result.correlation.row(0)
        typical = abs(result.correlation["spearman"].to_numpy()).mean()
        remarks.append(
            f"Rank correlation between the families: mean size {typical:.2f}, "
            f"strongest {strongest:+.2f} ({indicator} with {text})."
        )
    if totals := [placebo.total_return for placebo in result.placebos]:
        remarks.append(f"Placebos, shifted in time, made {min(totals):+.1%} to {max(totals):+.1%}.")
    if evidence := result.verdict.evidence:
        pair = "both over indicators" if "both" in result.ledgers else "the signal over the market"
        low, high = evidence.interval
        remarks.append(
            f"Mean daily gain of {pair}: {evidence.gain:+.3%}, "
            f"{1 - evidence.level:.0%} interval {low:+.3%} to {high:+.3%}."
        )
    return remarks
