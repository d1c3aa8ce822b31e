"""The prices and text that a volatility model is given, and a record of what they were."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date

import polars as pl

from crowdtape.errors import CrowdtapeError, NotEnoughDataError, choose
from crowdtape.evaluation.placebos import named_sources
from crowdtape.records import DAY
from crowdtape.studies.markets import markets
from crowdtape.studies.signals import SIDES, daily_signals
from crowdtape.studies.tape import Market, Tape
from crowdtape.text.scorers import load_scorer
from crowdtape.volatility.history import History
from crowdtape.volatility.protocol import Model

NO_TEXT = "none"


@dataclass(frozen=True, kw_only=True)
class Inputs:
    """The user's choice of data. By default: the finest candles, and all the text there is."""

    venue: str | None = None
    interval: str | None = None
    text: Sequence[str] | None = None
    """Of "news", "social", "frames" and names of series. Empty, or "none", for prices alone."""
    scorer: str | None = None
    """For news and posts alike, in place of the model's own choice or the store's."""


@dataclass(frozen=True)
class Basis:
    """What a result was made from."""

    coin: str
    source: Market | None
    text: Sequence[str]
    scorers: Mapping[str, str]
    simulated: bool
    notes: Sequence[str] = ()
    """What the reader should know: bad prints, missing days, a scorer that was not to be had."""

    def noting(self, *notes: str) -> "Basis":
        return replace(self, notes=tuple(dict.fromkeys((*self.notes, *notes))))


def load(
    tape: Tape, coin: str, model: Model, inputs: Inputs, *, start: date | None, end: date | None
) -> tuple[History, Basis]:
    """All history up to `end`, from the candles that suit the days since `start`."""

    def read(scorers: Mapping[str, str]) -> tuple[History, Basis]:
        found = daily_signals(
            tape,
            coin,
            venue=inputs.venue,
            interval=inputs.interval,
            start=start,
            end=end,
            scorers=scorers,
            frames="frames" in (inputs.text or ()),
        )
        history = _only(History(found.table, found.candles), inputs.text)
        used = {side: name for side, name in found.scorers.items() if side in history.sources}
        return history, Basis(coin.upper(), found.source, history.sources, used, tape.simulated)

    history, basis = read({})
    if history.complete_days.is_empty():
        raise NotEnoughDataError(
            f"{basis.source} hold no complete day, and the {model.name} model needs "
            f"{model.least_days} or more to learn from. Import more candles."
        )
    wanted = dict.fromkeys(SIDES, inputs.scorer) if inputs.scorer else model.scorers
    changes, notes = {}, []
    for side, name in wanted.items():
        if basis.scorers.get(side, name) == name:
            continue
        if inputs.scorer or _is_installed(name):
            changes[side] = name
        else:
            notes.append(f"{name} is not available, so {basis.scorers[side]} scored the {side}.")
    history, basis = read(changes) if changes else (history, basis)
    return history, basis.noting(*notes)


def last_whole_day(tape: Tape, coin: str) -> date | None:
    """The day before the tape's moment, or that of the last candle if it is earlier."""
    lasts = markets(tape).filter(coin=coin.upper())["last"].dt.date()
    return min(max(lasts), tape.now.date() - DAY) if len(lasts) else None


def faults(history: History, *, since: date) -> list[str]:
    """Notes on the bad prints and the incomplete days from `since` on."""
    daily = history.daily.filter(history.days > since)
    days = daily["period_start"].dt.date()
    found = {
        "Bad prints were repaired on": days.filter(daily["bad_print"]),
        "Prices are incomplete, and nothing is scored, on": days.filter(
            daily["realized_variance"].is_null()
        ),
    }
    return [f"{what} {_listed(which)}." for what, which in found.items() if len(which)]


def _listed(days: pl.Series) -> str:
    more = f" and {len(days) - 3:,} more days" if len(days) > 3 else ""
    return ", ".join(map(str, days[:3])) + more


def _only(history: History, wanted: Sequence[str] | None) -> History:
    if wanted is None:
        return history
    named = {**named_sources(history.sources), NO_TEXT: []}
    chosen = (choose(named, name, what="text source") for name in wanted)
    return history.reading([source for group in chosen for source in group])


def _is_installed(scorer: str) -> bool:
    try:
        load_scorer(scorer)
    except CrowdtapeError:
        return False
    return True
