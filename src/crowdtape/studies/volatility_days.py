"""The days of a volatility backtest: those asked for, cut to those that can be forecast."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import date

import polars as pl

from crowdtape.errors import NotEnoughDataError
from crowdtape.evaluation.verdict import Verdict
from crowdtape.records import DAY
from crowdtape.studies.signals import day_bounds
from crowdtape.studies.tape import Tape
from crowdtape.studies.volatility_inputs import Basis, Inputs, faults, load
from crowdtape.text.scorers import last_learned
from crowdtape.volatility.forecasts import issue
from crowdtape.volatility.history import History, check_horizon
from crowdtape.volatility.protocol import Model
from crowdtape.volatility.trial import try_text
from crowdtape.volatility.walk import first_day

USUAL_DAYS = 730
EPOCH = date(1970, 1, 1)


@dataclass(frozen=True)
class Stretch:
    """The test days from `start` to `end`, and the history that reaches their last outcome."""

    tape: Tape
    inputs: Inputs
    history: History
    basis: Basis
    start: date
    end: date
    horizon: int
    scorers: Mapping[str, str]
    """Those that were asked for. `basis` has those that were used."""

    @classmethod
    def open(
        cls,
        tape: Tape,
        coin: str,
        model: Model,
        inputs: Inputs,
        start: date | None,
        end: date | None,
        horizon: int,
    ) -> "Stretch":
        day_bounds(start, end)
        check_horizon(horizon)
        settled = end and min(end, date.max - horizon * DAY) + (horizon - 1) * DAY
        history, basis = load(
            tape, coin, model, inputs, start=start and max(start, EPOCH), end=settled
        )
        earliest, latest = first_day(model, history, horizon=horizon), history.days[-1]
        last = min(end, latest) if end else max(history.complete_days[-1], earliest)
        first = max(start or last - (USUAL_DAYS - 1) * DAY, earliest)
        if first > last:
            raise NotEnoughDataError(
                f"With {basis.source}, the {model.name} model can forecast from {earliest} to "
                f"{latest}. Choose days between, or import more candles."
            )
        if (start or first) < first or (end or last) > last:
            basis = basis.noting(f"There is history enough only for {first} to {last}.")
        basis = basis.noting(*faults(history, since=first))
        return cls(tape, inputs, history, basis, first, last, horizon, model.scorers)

    def scored_for(self, model: Model) -> "Stretch":
        """The same days and candles, with the text scored as `model` wants it."""
        alike = all(model.scorers.get(s) == self.scorers.get(s) for s in self.basis.scorers)
        if alike or self.inputs.scorer or not (model.reads_text and self.basis.source):
            return self
        source, settled = self.basis.source, self.history.days[-1] - DAY
        inputs = replace(self.inputs, venue=source.venue, interval=source.interval)
        history, basis = load(self.tape, source.coin, model, inputs, start=None, end=settled)
        return replace(self, history=history, basis=basis, scorers=model.scorers)

    def run(self, model: Model) -> pl.DataFrame:
        made = issue(model, self.history, horizon=self.horizon, start=self.start, end=self.end)
        if made.is_empty():
            raise NotEnoughDataError(
                f"The {model.name} model has too few prices before {self.start} to {self.end} to "
                "forecast those days. Import more candles, or choose other days."
            )
        return made

    def verdict(self, model: Model, variants: int) -> Verdict:
        return try_text(
            model,
            self.history,
            start=self.start,
            end=self.end,
            horizon=self.horizon,
            variants=variants,
            trained_until=last_learned(self.basis.scorers.values()),
        )
