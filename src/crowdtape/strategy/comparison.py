"""Indicators alone, text alone and both, against buy-and-hold."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date

import numpy as np
import polars as pl

from crowdtape.cluster import spread
from crowdtape.errors import InputError, NotEnoughDataError, choose
from crowdtape.evaluation.placebos import by_source, shift_text
from crowdtape.evaluation.significance import Floats
from crowdtape.evaluation.verdict import NO_TEXT, Verdict, check_variants, judge
from crowdtape.strategy.accounting import Costs, Ledger, take_positions
from crowdtape.strategy.boosting import TunedBoosting
from crowdtape.strategy.features import (
    correlate,
    foresight_caveats,
    indicator_features,
    text_features,
)
from crowdtape.strategy.period import Period
from crowdtape.strategy.pipeline import HISTORY_DAYS, LEAST_VALUES, REFIT_DAYS, Learner, Pipeline
from crowdtape.strategy.results import BUY_AND_HOLD, Backtest

MODELS = ("both", "indicators", "text", BUY_AND_HOLD)
WAYS_TO_USE_TEXT = 2
UNLEARNED = (
    f"it needs {LEAST_VALUES} days of changing values before a refit, "
    f"and refits come every {REFIT_DAYS} days"
)


@dataclass(frozen=True, kw_only=True)
class Rules:
    """How to trade, and how hard to check the result."""

    model: str = MODELS[0]
    short: bool = False
    costs: Costs = field(default_factory=Costs)
    seeds: int = 5
    placebos: int = 19
    variants: int = 1
    """How many settings have been tried on these days, this one included."""
    learner: Learner = TunedBoosting

    def __post_init__(self) -> None:
        choose(dict.fromkeys(MODELS), self.model, what="strategy")
        check_variants(self.variants)
        for name, least in {"seeds": 1, "placebos": 0}.items():
            if (value := getattr(self, name)) < least:
                raise InputError(f"{name} is {value}. Give {least} or more.")


class Forecaster:
    """Each strategy's forecasts for the decisions in `rows`, a row for each seed."""

    def __init__(
        self, daily: pl.DataFrame, text_columns: Sequence[str], rows: range, rules: Rules
    ) -> None:
        self.text_columns = text_columns
        self.pipeline = Pipeline(daily, rows, rules.learner)
        self.indicators = self.pipeline.prepare(indicator_features(daily))
        self.text = self.pipeline.prepare(text_features(daily, text_columns))
        plain = self.pipeline.forecast(self.indicators, seeds=rules.seeds)
        alone = self.pipeline.forecast(self.text, seeds=rules.seeds)
        both = self.pipeline.forecast(self.indicators, self.text, seeds=rules.seeds)
        self.forecasts = {"indicators": plain, "text": alone, "both": _or_else(both, plain)}
        self.heard = np.isfinite(alone[0])
        if rules.model == "text" and not self.heard.any():
            raise NotEnoughDataError(
                f"There is too little text to trade on: {UNLEARNED}. "
                "Import more, or choose --model indicators."
            )

    def placebo(self, shifted: pl.DataFrame) -> Floats:
        """The first seed's forecasts from both families, had the text been `shifted`."""
        text = self.pipeline.prepare(text_features(shifted, self.text_columns))
        both = self.pipeline.forecast(self.indicators, text, seeds=1)
        return _or_else(both[0], self.forecasts["indicators"][0])


def compare(
    daily: pl.DataFrame,
    text_columns: Sequence[str] = (),
    *,
    start: date | None = None,
    end: date | None = None,
    rules: Rules | None = None,
    trained_until: date | None = None,
    subject: str = "Text",
) -> Backtest:
    """Backtest every strategy, and judge whether both families earn more than indicators alone.

    Args:
        daily: `signals.prices.price_signals` with text beside it, a row for every day, each
            holding only what was known by that day's end.
        text_columns: The text side. On days without it, "both" trades as "indicators" does.
        start: The first day to hold a position. By default two years before the end.
        end: The last such day. No day's result depends on it.
        rules: By default long or flat, with the default costs.
        trained_until: The date of the latest text that the scorer learned from, where known.
        subject: What the verdict calls the text side.
    """
    rules = rules or Rules()
    period = Period.of(daily, start, end, history=HISTORY_DAYS)
    made = Forecaster(period.daily, text_columns, period.decisions, rules)

    def trade(forecasts: Floats) -> Ledger:
        return period.settle(take_positions(forecasts, short=rules.short), rules.costs)

    has_text = made.heard.any()
    runs = made.forecasts if has_text else {"indicators": made.forecasts["indicators"]}
    seeds = {name: [trade(run) for run in each] for name, each in runs.items()}
    ledgers = {name: trade(each.mean(axis=0)) for name, each in runs.items()}
    shifted = shift_text(period.daily, text_columns, count=rules.placebos if has_text else 0)
    placebos = list(map(trade, spread(made.placebo, shifted, threads=pl.thread_pool_size())))
    if has_text:
        verdict = judge(
            period.days,
            without_text=losses(seeds["indicators"]),
            with_text=losses(seeds["both"]),
            placebos=losses(placebos),
            variants=WAYS_TO_USE_TEXT * rules.variants,
            volume=coverage(period, text_columns, made.heard),
            trained_until=trained_until,
            caveats=foresight_caveats(period.daily, text_columns, period.decisions),
            subject=subject,
        )
    else:
        verdict = _unjudged(period, text_columns, subject)
    return Backtest(
        model="indicators" if rules.model == "both" and not has_text else rules.model,
        days=period.days,
        market_return=period.returns,
        costs=rules.costs,
        ledgers={**ledgers, BUY_AND_HOLD: trade(np.ones(len(period.days)))},
        verdict=verdict,
        fold_lengths=[len(fold.test) for fold in made.pipeline.folds],
        seeds=seeds,
        placebos=placebos,
        correlation=correlate(period.daily, text_columns, period.decisions),
        transforms=made.indicators[-1].transforms + made.text[-1].transforms,
    )


def losses(ledgers: Sequence[Ledger]) -> list[Floats]:
    return [-ledger.net_return for ledger in ledgers]


def coverage(period: Period, text_columns: Sequence[str], heard: np.ndarray) -> pl.DataFrame:
    """Each source's count, dated by the day it is traded on; null on test days it was not used."""
    used = pl.Series(np.append(np.ones(period.first, dtype=bool), heard))
    counts = {
        source: pl.col(f"{source}_volume")
        if f"{source}_volume" in names
        else pl.when(pl.any_horizontal(pl.col(names).is_not_null())).then(1)
        for source, names in by_source(text_columns).items()
    }
    return period.daily.select(
        "period_start",
        **{name: pl.when(used).then(count.shift()) for name, count in counts.items()},
    )


def _or_else(forecasts: Floats, others: Floats) -> Floats:
    return np.where(np.isnan(forecasts), others, forecasts)


def _unjudged(period: Period, text_columns: Sequence[str], subject: str) -> Verdict:
    if not any(period.daily[name][period.first - 1 :].count() for name in text_columns):
        return NO_TEXT
    return Verdict("too few days", f"{subject} cannot be judged: {UNLEARNED}.")
