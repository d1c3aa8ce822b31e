"""Does a strategy that reads text earn more than one that reads prices alone?"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date

import polars as pl

from crowdtape.errors import NotEnoughDataError, choose
from crowdtape.evaluation.placebos import by_source, named_sources
from crowdtape.strategy.bots import decide, for_candles
from crowdtape.strategy.comparison import Rules, compare
from crowdtape.strategy.results import Backtest
from crowdtape.studies.history import history
from crowdtape.studies.signals import Signals
from crowdtape.studies.tape import Market, Tape
from crowdtape.text.scorers import last_learned


@dataclass(frozen=True, kw_only=True)
class StrategyBacktest(Backtest):
    """A backtest, and what it was made from."""

    source: Market | None
    simulated: bool
    text_columns: Sequence[str]
    scorers: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class BotSignals:
    """Rows to join onto a bot's candles by `date`, and the candles that they were made from."""

    table: pl.DataFrame
    source: Market | None
    simulated: bool


def backtest(
    tape: Tape,
    coin: str = "BTC",
    *,
    start: date | None = None,
    end: date | None = None,
    rules: Rules | None = None,
    text: Sequence[str] | None = None,
    venue: str | None = None,
    interval: str | None = None,
) -> StrategyBacktest:
    """Compare indicators, text and both with buy-and-hold, from `start` to `end` inclusive.

    `text` names the sources to read: "news", "social", "frames" or a series. By default all but
    frames are read.
    """
    signals = history(tape, coin, start=start, end=end, venue=venue, interval=interval, text=text)
    columns = _text_columns(signals, text)
    scorers = {side: name for side, name in signals.scorers.items() if side in by_source(columns)}
    trained_until = last_learned(scorers.values())
    result = compare(
        signals.table, columns, start=start, end=end, rules=rules, trained_until=trained_until
    )
    return StrategyBacktest(
        **vars(result),
        source=signals.source,
        simulated=tape.simulated,
        text_columns=columns,
        scorers=scorers,
    )


def bot_signals(
    tape: Tape,
    coin: str = "BTC",
    *,
    timeframe: str | None = None,
    start: date | None = None,
    end: date | None = None,
    rules: Rules | None = None,
    text: Sequence[str] | None = None,
    venue: str | None = None,
    interval: str | None = None,
) -> BotSignals:
    """The backtest's positions and the text behind them, dated for candles of `timeframe`."""
    signals = history(tape, coin, start=start, end=end, venue=venue, interval=interval, text=text)
    columns = _text_columns(signals, text)
    decisions = decide(signals.table, columns, start=start, end=end, rules=rules)
    return BotSignals(for_candles(decisions, timeframe), signals.source, tape.simulated)


def _text_columns(signals: Signals, wanted: Sequence[str] | None) -> list[str]:
    if wanted is None:
        return signals.text_columns
    named = named_sources(signals.text_columns)
    if wanted and not named:
        raise NotEnoughDataError("There is no text for these days. Import some, or drop --text.")
    chosen = {column for name in wanted for column in choose(named, name, what="text source")}
    return [column for column in signals.text_columns if column in chosen]
