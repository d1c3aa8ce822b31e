"""The same scrutiny for a user's own work: a file of signals, or a function that makes features."""

import runpy
import sys
from collections.abc import Callable, Sequence
from datetime import UTC, date, datetime
from pathlib import Path
from typing import Any

import polars as pl

from crowdtape.errors import InputError, NotEnoughDataError, choose
from crowdtape.importers.figures import to_series
from crowdtape.importers.files import naming
from crowdtape.importers.reading import Reading
from crowdtape.importers.recognise import recognise
from crowdtape.importers.stamps import StampReader
from crowdtape.importers.tables import read_whole
from crowdtape.importers.values import NumberReader, is_blank, numbers
from crowdtape.records import DAY, PRICES
from crowdtape.signals.periods import period_known
from crowdtape.strategy.comparison import Rules, compare
from crowdtape.strategy.given import trade_as_given
from crowdtape.strategy.lookahead import LookAhead, check_lookahead
from crowdtape.studies.history import history
from crowdtape.studies.signals import daily_signals
from crowdtape.studies.strategy import StrategyBacktest
from crowdtape.studies.tape import Tape

Features = Callable[[Any], Any]


def read_signal(
    path: Path | str,
    *,
    values: Sequence[str] = (),
    time: str | None = None,
    timezone: str | None = None,
) -> pl.DataFrame:
    """A file as a `dated_signal`."""
    file = read_whole(path)
    with naming(Path(path)):
        return dated_signal(file.rows, values=values, time=time, timezone=timezone, form=file.form)


def dated_signal(
    raw: pl.DataFrame,
    *,
    values: Sequence[str] = (),
    time: str | None = None,
    timezone: str | None = None,
    form: str = "",
) -> pl.DataFrame:
    """The `values` of a table of text, by default its first numbers, and each row's `known_at`.

    Times are read as an import reads them, except that midnight in a `known_at` column means
    midnight. A row that has only a date is known when that day ends. `form` is the format of
    the table's file.
    """
    time = time or ("known_at" if "known_at" in raw.columns else None)
    reading = _recognise(raw, time, next(iter(values), None))
    rows = to_series(reading.fields(raw), StampReader(timezone), now=datetime.now(UTC))
    exact = ~pl.col("date_only") & (time == "known_at")
    known_at = rows.select(pl.when(exact).then("published_at").otherwise("known_at")).to_series()
    names = dict.fromkeys(values or [reading.places["value"][0][0]])
    cells = pl.DataFrame(choose(raw.to_dict(), name, what="column") for name in names)
    filled = ~cells.select(pl.all_horizontal(is_blank(pl.all()))).to_series()
    for row in (known_at.is_null() & filled).arg_true().head(1):
        raise InputError(f"the time of row {row + 1} cannot be read. Mend or remove that row.")
    read = numbers(cells, NumberReader.of(form))
    return read.with_columns(known_at=known_at).drop_nulls("known_at")


def audit_signal(
    tape: Tape,
    signal: pl.DataFrame,
    coin: str = "BTC",
    *,
    positions: bool = False,
    start: date | None = None,
    end: date | None = None,
    rules: Rules | None = None,
    venue: str | None = None,
    interval: str | None = None,
) -> StrategyBacktest:
    """Judge `signal`, which has `known_at` and columns of numbers, in place of the store's text.

    With `positions`, its one column is traded as it stands and judged against buy-and-hold.
    By default the test ends with the signal.
    """
    daily = _by_day(signal)
    columns, days = daily.columns[1:], daily["period_start"].dt.date() + DAY
    if positions and len(columns) != 1:
        raise InputError("Positions come from one column. Give --value once.")
    end = end or days[-1]
    prices = history(tape, coin, start=start, end=end, venue=venue, interval=interval)
    table = prices.table.select("period_start", *PRICES, "volume", "log_return")
    table = table.join(daily, "period_start", "left", maintain_order="left")
    if not any(table[name].count() for name in columns):
        raise NotEnoughDataError(
            f"The signal can be traded from {days[0]} to {days[-1]}, and {prices.source} cover "
            "none of those days. Check its times, or import candles for them."
        )
    if positions:
        start = start or max(days[0], table.drop_nulls("close")["period_start"][0].date() + DAY)
        result = trade_as_given(table, columns[0], start=start, end=end, rules=rules)
    else:
        result = compare(table, columns, start=start, end=end, rules=rules, subject="The signal")
    return StrategyBacktest(
        **vars(result), source=prices.source, simulated=tape.simulated, text_columns=columns
    )


def audit_features(
    tape: Tape,
    function: Features,
    coin: str = "BTC",
    *,
    candles: bool = False,
    polars: bool = False,
    cuts: int = 50,
    start: date | None = None,
    end: date | None = None,
    venue: str | None = None,
    interval: str | None = None,
) -> LookAhead:
    """Check `function` for look-ahead on the coin's daily signals, or on its `candles`."""
    signals = daily_signals(tape, coin, venue=venue, interval=interval, start=start, end=end)
    table = signals.candles if candles else signals.table
    table = table.rename({"opened_at" if candles else "period_start": "date"})
    table = table.filter(pl.col("date").dt.date() >= (start or date.min))
    return check_lookahead(function, table, cuts=cuts, polars=polars)


def load_function(target: str) -> Features:
    """Run the Python file of `FILE.py:NAME`, and give its function `NAME`, else `features`."""
    file, _, name = target.partition(".py:")
    path = Path(f"{file}.py" if name else file)
    if not path.is_file():
        raise InputError(f"There is no file {path}. Name a function like features.py:make.")
    sys.path.append(str(path.absolute().parent))  # As for a script, its neighbours can be imported.
    try:
        defined = runpy.run_path(str(path))
    except Exception as error:
        raise InputError(f"{path} failed to run: {error!r}. Mend it and try again.") from error
    functions: dict[str, Features] = {key: each for key, each in defined.items() if callable(each)}
    return choose(functions, name or "features", what=f"function in {path}")


def _recognise(raw: pl.DataFrame, time: str | None, value: str | None) -> Reading:
    named = {field: name for field, name in {"published_at": time, "value": value}.items() if name}
    try:
        return recognise(raw, kind="series", columns=named, has_coin=False)
    except InputError as error:
        raise InputError(
            f"its times and values were not found among {', '.join(raw.columns[:30])}. "
            "Name them with --time and --value."
        ) from error


def _by_day(signal: pl.DataFrame) -> pl.DataFrame:
    """The last value of each column that became known in each day, its closing moment included."""
    values = pl.exclude("known_at")
    signal = signal.filter(pl.any_horizontal(False, values.is_not_null()))
    if signal.is_empty():
        raise NotEnoughDataError("The signal has no values. Name their column with --value.")
    known_at = pl.col("known_at").dt.convert_time_zone("UTC").dt.cast_time_unit("us")
    signal = signal.with_columns(known_at).sort("known_at", maintain_order=True)
    days = signal.group_by(period_start=period_known(DAY))
    return days.agg(values.drop_nulls().last().name.prefix("signal_")).sort("period_start")
