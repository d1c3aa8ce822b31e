"""Volatility results, printed for people."""

from typing import TYPE_CHECKING, Any

from crowdtape.cli.output import plain, print_table
from crowdtape.views.simulated import WARNING

if TYPE_CHECKING:
    import polars as pl

    from crowdtape.evaluation.verdict import Verdict
    from crowdtape.studies.volatility import Backtest, Comparison, Explanation, Forecast
    from crowdtape.studies.volatility_inputs import Basis

SCORES = "QLIKE of variance; RMSE and R² of absolute return; p-values against the first row"


def forecast(result: "Forecast") -> None:
    import polars as pl

    _heading(f"Forecast by {result.model}, made at the start of {result.day} UTC.", result.basis)
    print_table(pl.DataFrame([_readable(row) for row in result.table.to_dicts()]))
    print("\nMoves and their intervals are log returns. Value at risk is a long position's loss.")
    if result.drivers:
        print()
        effects = [f"{effect:+.0%}" for effect in result.drivers.table["effect"]]
        title = f"What moves the 1-day volatility from its usual {result.drivers.usual:.0%}"
        print_table(result.drivers.table.with_columns(effect=pl.Series(effects)), title=title)
        print()
    if "text_used" in result.table.columns and result.basis.text:
        used = result.table.filter("text_used")["horizon"].cast(pl.String).str.join(", ").item()
        print(
            f"Text has been helping, and is used for these days ahead: {used}."
            if used
            else "Text is not used: it has not been helping lately, or there was none yesterday."
        )


def backtest(result: "Backtest") -> None:
    days = result.table["day"]
    title = f"{result.horizon}-day forecasts by {result.model}, {days[0]} to {days[-1]}."
    _heading(title, result.basis)
    print_table(result.scores, title=SCORES)
    if result.coverage.height:
        print()
        print_table(result.coverage, title="How often each bound held")
    print()
    if "text_used" in result.table.columns and result.basis.text:
        used = result.table["text_used"].sum()
        print(
            f"Text was switched on for {used:,} of {len(days):,} days. The verdict tries it on all."
        )
    _verdict(result.verdict)


def comparison(result: "Comparison") -> None:
    _heading(f"{result.horizon}-day forecasts, {result.start} to {result.end}.", result.basis)
    print_table(result.table, title=SCORES)
    print()
    _verdict(result.verdict)


def explanation(result: "Explanation") -> None:
    _heading("Tomorrow's absolute log return by OLS, with HAC errors.", result.regression_basis)
    print_table(result.coefficients)
    print()
    if result.shap.is_empty():
        print(f"The {result.model} model had no feature to use, so it has no SHAP values.")
        return
    days: pl.Series = result.shap["day"]
    title = f"SHAP values of {result.model}, in {result.unit}, {days[0]} to {days[-1]}."
    _heading(title, result.basis)
    print_table(result.importance)


def _heading(title: str, basis: "Basis") -> None:
    sources = [
        f"{name} (scored by {basis.scorers[name]})" if name in basis.scorers else name
        for name in basis.text
    ]
    data = f"Prices: {basis.source}. Text: {', '.join(sources) or 'none'}."
    lines = [*[WARNING] * basis.simulated, title, data, *basis.notes]
    print(plain("\n".join(lines)), end="\n\n")


def _verdict(verdict: "Verdict") -> None:
    if found := verdict.evidence:
        print(
            f"Mean loss: {found.loss_without_text:.4g} without text, {found.loss_with_text:.4g} "
            f"with. The gain's {1 - found.level:.0%} interval: {found.interval[0]:+.2g} to "
            f"{found.interval[1]:+.2g}."
        )
    print(plain(verdict.sentence))


def _readable(row: dict[str, Any]) -> dict[str, Any]:
    low, high = row["volatility_lo80"], row["volatility_hi80"]
    spread = "" if low is None else f" ({low:.0%} to {high:.0%})"
    return {
        "days": row["horizon"],
        "yearly volatility (80%)": f"{row['volatility']:.0%}{spread}",
        "move": f"{row['abs_return']:.1%}",
        "80% within": f"±{row['hi80']:.1%}",
        "95% within": f"±{row['hi95']:.1%}",
        "VaR 95%": f"{row['value_at_risk95']:.1%}",
        "VaR 99%": f"{row['value_at_risk99']:.1%}",
    }
