"""Every study of one coin, with what it takes to repeat them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import date, datetime
from functools import partial
from importlib.metadata import version
from platform import python_version

import polars as pl

from crowdtape.errors import MissingExtraError, NotEnoughDataError
from crowdtape.studies import calls, frames, popularity, strategy, volatility
from crowdtape.studies.markets import markets
from crowdtape.studies.signals import day_bounds
from crowdtape.studies.status import holdings
from crowdtape.studies.stories import top_stories
from crowdtape.studies.tape import Tape

LIBRARIES = ("crowdtape", "polars", "numpy", "scipy", "scikit-learn", "statsmodels", "arch")
STORIES = 10
POPULARITY_MODELS = ("default", "szabo-huberman", "count")
POPULARITY_HOURS = (1, 5, 10)


@dataclass(frozen=True)
class Part:
    """One study's result, or what it lacks."""

    command: str
    """What gives the same figures."""
    found: object | None = None
    lack: str | None = None


@dataclass(frozen=True)
class Report:
    coin: str
    made_at: datetime
    as_of: datetime | None
    simulated: bool
    parts: dict[str, Part]
    tables: pl.DataFrame
    markets: pl.DataFrame
    versions: dict[str, str]


def gather(
    tape: Tape,
    coin: str = "BTC",
    *,
    start: date | None = None,
    end: date | None = None,
    progress: Callable[[int, int], None] = lambda *_: None,
) -> Report:
    """Run each study with its defaults. One that lacks data or an extra says so; the rest run."""
    day_bounds(start, end)
    coin = coin.upper()
    parts: dict[str, Part] = {}
    moment = f" --as-of {tape.as_of:%Y-%m-%dT%H:%M:%SZ}" if tape.as_of else ""
    studies = list(_studies(tape, coin, start, end))
    for name, words, study in studies:
        progress(len(parts), len(studies))
        command = f"crowdtape {words}{moment}"
        try:
            parts[name] = Part(command, study())
        except (NotEnoughDataError, MissingExtraError) as error:
            parts[name] = Part(command, lack=str(error))
    return Report(
        coin,
        tape.store.clock(),
        tape.as_of,
        tape.simulated,
        parts,
        holdings(tape).drop("bytes"),
        markets(tape).filter(coin=coin),
        _versions(),
    )


def _studies(
    tape: Tape, coin: str, start: date | None, end: date | None
) -> Iterator[tuple[str, str, Callable[[], object]]]:
    days = {"start": start, "end": end}
    ranged = f"--coin {coin}" + "".join(f" --{name} {day}" for name, day in days.items() if day)
    yield "stories", f"top --limit {STORIES}", partial(top_stories, tape, limit=STORIES)
    models, hours = (",".join(map(str, each)) for each in (POPULARITY_MODELS, POPULARITY_HOURS))
    words = f"popularity compare --models {models} --hours {hours}"
    yield "popularity", words, partial(_popularity, tape)
    yield "forecast", f"volatility forecast --coin {coin}", partial(volatility.forecast, tape, coin)
    for name, study in {"volatility": volatility, "strategy": strategy, "calls": calls}.items():
        yield name, f"{name} backtest {ranged}", partial(study.backtest, tape, coin, **days)
    overview = partial(frames.overview, tape, coin=coin, start=start, end=end)
    yield "frames", f"frames show {ranged}", overview


def _popularity(tape: Tape) -> popularity.Comparison:
    found = popularity.compare(tape, models=POPULARITY_MODELS, hours=POPULARITY_HOURS)
    if not found.table.filter(model="count")["log_error"].sum():
        raise NotEnoughDataError(
            "No tested article gained a mention after its first hour, so there was nothing to "
            "forecast. Collect more posts with links."
        )
    return found


def _versions() -> dict[str, str]:
    import xgboost

    found = {name: version(name) for name in LIBRARIES}
    return found | {"xgboost": xgboost.__version__, "Python": python_version()}
