"""How far will a coin move, how good have such forecasts been, and does text help to tell?"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date

import polars as pl

from crowdtape.errors import NotEnoughDataError
from crowdtape.evaluation.verdict import Verdict
from crowdtape.records import DAY
from crowdtape.studies.tape import Tape
from crowdtape.studies.volatility_days import Stretch
from crowdtape.studies.volatility_inputs import Basis, faults, last_whole_day, load
from crowdtape.studies.volatility_inputs import Inputs as Inputs
from crowdtape.volatility.blog import coefficients
from crowdtape.volatility.drivers import Drivers, drivers
from crowdtape.volatility.forecasts import OUTCOMES, issue
from crowdtape.volatility.models import MODELS, find_model
from crowdtape.volatility.protocol import Model
from crowdtape.volatility.risk import coverage
from crowdtape.volatility.scores import league
from crowdtape.volatility.shap import importance, shap_values

HORIZONS = (1, 7, 30)
ALL_INPUTS = Inputs()


@dataclass(frozen=True)
class Forecast:
    day: date
    """The forecasts are made at the start of this day, for the days from it on."""
    model: str
    table: pl.DataFrame
    """A row for each `horizon` in days: `variance` and `abs_return` of its log return, annualised
    `volatility`, intervals, and value at risk as a share of a long position."""
    basis: Basis
    drivers: Drivers | None
    """What makes the default's one-day forecast what it is. None for any other."""


@dataclass(frozen=True)
class Backtest:
    model: str
    horizon: int
    table: pl.DataFrame
    """A row for each `day`, as in a `Forecast`, with `realized_variance` and `log_return`."""
    scores: pl.DataFrame
    """The model beside log-HAR."""
    coverage: pl.DataFrame
    verdict: Verdict
    basis: Basis


@dataclass(frozen=True)
class Comparison:
    start: date
    end: date
    horizon: int
    table: pl.DataFrame
    """A row for each model, scored on the days that all of them forecast."""
    verdict: Verdict
    """On the first model."""
    basis: Basis


@dataclass(frozen=True)
class Explanation:
    model: str
    unit: str
    """That of the SHAP values."""
    shap: pl.DataFrame
    importance: pl.DataFrame
    basis: Basis
    coefficients: pl.DataFrame
    """The blog's regression for each source, fitted on the days asked for, else on all."""
    regression_basis: Basis


def forecast(
    tape: Tape,
    coin: str = "BTC",
    *,
    model: str | Model | None = None,
    horizons: Sequence[int] = HORIZONS,
    inputs: Inputs = ALL_INPUTS,
) -> Forecast:
    """Forecast from the start of the day of `tape.as_of`, else of the last day that can be.

    A longer horizon for which history is too short is left out, with a note.
    """
    chosen = find_model(model)
    horizons = sorted(set(horizons)) or HORIZONS
    inputs = inputs if chosen.reads_text else replace(inputs, text=())
    history, basis = load(tape, coin, chosen, inputs, start=last_whole_day(tape, coin), end=None)
    day = history.complete_days[-1] + DAY
    ready = history.outcomes(1).filter("ready")["day"]
    today = tape.now.date()
    day = today if today in ready else day
    history, rows = history.before(day), []
    chosen = chosen.on(history)
    for horizon in horizons:
        try:
            made = issue(chosen, history, horizon=horizon, start=day).drop(OUTCOMES)
            rows.append(made.select("day", pl.lit(horizon).alias("horizon"), pl.exclude("day")))
        except NotEnoughDataError as error:
            if not rows:
                raise
            basis = basis.noting(str(error))
    if day < today:
        basis = basis.noting(f"The prices stop short, so this forecast is for {day}, not {today}.")
    basis = basis.noting(*faults(history, since=day - 30 * DAY))
    return Forecast(day, chosen.name, pl.concat(rows), basis, drivers(chosen, history, rows[0]))


def backtest(
    tape: Tape,
    coin: str = "BTC",
    *,
    start: date | None = None,
    end: date | None = None,
    model: str | Model | None = None,
    horizon: int = 1,
    variants: int = 1,
    inputs: Inputs = ALL_INPUTS,
) -> Backtest:
    """Each day's forecast as it would have been made, by default over the last two years.

    `variants` is how many ways of using text you have tried on these days, for the verdict.
    """
    chosen = find_model(model)
    stretch = Stretch.open(tape, coin, chosen, inputs, start, end, horizon)
    runs = {chosen.name: stretch.run(chosen)}
    with suppress(NotEnoughDataError):
        runs.setdefault("log-har", stretch.run(MODELS["log-har"]))
    table = runs[chosen.name]
    return Backtest(
        chosen.name,
        horizon,
        table,
        league(runs, horizon=horizon),
        coverage(table, horizon=horizon),
        stretch.verdict(chosen, variants),
        stretch.basis,
    )


def compare(
    tape: Tape,
    coin: str = "BTC",
    *,
    start: date | None = None,
    end: date | None = None,
    models: Sequence[str | Model] | None = None,
    horizon: int = 1,
    inputs: Inputs = ALL_INPUTS,
) -> Comparison:
    """Score `models`, by default all that have history enough, and test each against the first."""
    first, *others = map(find_model, models or MODELS)
    stretch = Stretch.open(tape, coin, first, inputs, start, end, horizon)
    runs, scorers, basis, own = {}, {}, stretch.basis, stretch
    for model in (first, *others):
        own = own.scored_for(model)
        try:
            runs[model.name] = own.run(model)
        except NotEnoughDataError as error:
            if models or model is first:
                raise
            basis = basis.noting(f"Left out: {error}")
        named = (f"{side}: {name}" for side, name in own.basis.scorers.items() if model.reads_text)
        scorers[model.name], basis = ", ".join(named) or None, basis.noting(*own.basis.notes)
    table = league(runs, horizon=horizon)
    table = table.with_columns(scorers=pl.Series([scorers[name] for name in runs], dtype=pl.String))
    return Comparison(stretch.start, stretch.end, horizon, table, stretch.verdict(first, 1), basis)


def explain(
    tape: Tape,
    coin: str = "BTC",
    *,
    start: date | None = None,
    end: date | None = None,
    model: str | Model | None = None,
    inputs: Inputs = ALL_INPUTS,
) -> Explanation:
    """The blog's regressions, and the SHAP values of `model`, by default its rolling XGBoost."""
    chosen = find_model(model or "xgboost")
    stretch = Stretch.open(tape, coin, chosen, inputs, start, end, 1)
    values = shap_values(chosen, stretch.history.before(stretch.end), start=stretch.start)
    ols = stretch.scored_for(MODELS["ols"])
    table = coefficients(ols.history, start=start or date.min)
    unit = "log variance" if chosen.aims_at == "variance" else "absolute log return"
    return Explanation(
        chosen.name, unit, values, importance(values), stretch.basis, table, ols.basis
    )
