"""How popular will an article be? Train, predict, backtest and compare, on a store or a file."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from pathlib import Path

import numpy as np
import polars as pl

from crowdtape.errors import InputError, NotEnoughDataError
from crowdtape.importers.files import naming
from crowdtape.importers.tables import read_table
from crowdtape.importers.values import moment
from crowdtape.news.curves import LIFE, mention_curves
from crowdtape.news.stories import IS_NEW
from crowdtape.popularity import backtest as testing
from crowdtape.popularity import exploration, scores
from crowdtape.popularity.conformal import LEAST_ERRORS
from crowdtape.popularity.curves import HOURS, finished, hourly, parse_curves, snapshot, snapshot_at
from crowdtape.popularity.forecast import Model
from crowdtape.popularity.models import (
    DEFAULT_MODEL,
    WITH_PRIOR,
    installed_models,
    model_maker,
    new_model,
)
from crowdtape.popularity.saving import is_model_file, load_model, save_model
from crowdtape.records import LEDGER
from crowdtape.studies.articles import linked_articles
from crowdtape.studies.recent import keep_model, recent
from crowdtape.studies.tape import Tape

Source = Tape | Path | str | pl.DataFrame
"""A store, a curves file, or a table in that file's layout."""

PAPER_HOURS = (5, 10, 15, 20)


@dataclass(frozen=True)
class Trained:
    """A saved model, and how many finished curves it learned from."""

    path: Path | str
    curves: int


@dataclass(frozen=True)
class Backtest:
    """A row for each test article and start hour, and a summary for each start hour."""

    forecasts: pl.DataFrame
    summary: pl.DataFrame


@dataclass(frozen=True)
class Comparison:
    """A row for each model and start hour. `mape` and `ndcg` are on the top `k` of each sample."""

    table: pl.DataFrame
    k: int
    simulated: bool


def read_curves(source: Path | str | pl.DataFrame) -> pl.DataFrame:
    """The checked curves of a file or table, oldest first."""
    if isinstance(source, pl.DataFrame):
        return parse_curves(source.cast(pl.String))
    table = read_table(source)
    with naming(Path(source)):
        return parse_curves(table)


def history(source: Source, *, texts: bool = False) -> pl.DataFrame:
    """The curves whose 24 hours are finished and cross no outage, oldest first.

    With `texts`, an article whose page is unknown has the coins of its first post.
    """
    if not isinstance(source, Tape):
        return read_curves(source).drop_nulls("h24")
    linked = linked_articles(source.at(_reached(source)), texts=texts)
    curves = mention_curves(linked.articles, linked.mentions, linked.coverage)
    return finished(curves.filter(IS_NEW), _reached(source))


def train(source: Source, *, model: str | None = None, path: Path | None = None) -> Trained:
    """Fit a model to all the finished curves and save it: at `path`, else in the store."""
    name = model or DEFAULT_MODEL
    if name not in WITH_PRIOR:
        raise InputError(f"{name!r} cannot be saved. Train one of: {', '.join(WITH_PRIOR)}.")
    if not (is_model_file(str(path)) if path else isinstance(source, Tape)):
        raise InputError("The model needs a place whose name ends in .json. Give --save FILE.json.")
    if isinstance(source, Tape) and source.as_of and not path:
        _check_unused_since(source)
    curves = history(source)
    if curves.height < LEAST_ERRORS:
        raise NotEnoughDataError(
            f"Training needs {LEAST_ERRORS} articles observed through 24 unbroken hours, and there "
            f"are {curves.height}. Collect more; until then forecasts use the shipped prior."
        )
    fitted = new_model(name).fit(curves)
    if path:
        save_model(fitted, path)
        return Trained(path, curves.height)
    assert isinstance(source, Tape)
    return Trained(keep_model(source.store, name, fitted, until=_reached(source)), curves.height)


def predict(source: Source, *, model: str | None = None) -> pl.DataFrame:
    """Forecast the store's articles under 24 hours old, or a file's curves that lack `h24`.

    Each starts from its last observed `hour`. A model given by name first learns from the finished
    curves; one saved as a .json file is used as it is.
    """
    fitted, known = _live(source, model) if isinstance(source, Tape) else _unfinished(source, model)
    about = pl.selectors.by_name("id", "url", "title", require_all=False)
    return known.select(about, hour="age", count="count").hstack(fitted.predict(known).final)


def backtest(
    source: Source,
    *,
    model: str | Callable[[], Model] | None = None,
    hours: Sequence[float] = (1, 5),
    start: date | None = None,
) -> Backtest:
    """Forecast past articles at each of `hours` of age, with a model's name or your own's class.

    On a file the first 70% train. On a store the model walks forward from the day `start`.
    """
    testing.check_hours(hours)
    make = model if callable(model) else model_maker(model)
    forecasts = testing.backtest(_splits(source, start), make, hours)
    return Backtest(forecasts, scores.summarize(forecasts))


def compare(
    source: Source,
    *,
    models: Sequence[str] = (),
    hours: Sequence[float] = PAPER_HOURS,
    start: date | None = None,
    k: int = 100,
    seed: int = 0,
    progress: Callable[[str], None] = lambda _: None,
) -> Comparison:
    """The paper's evaluation of `models`: by default all, the GRU if PyTorch is installed."""
    testing.check_hours(hours)
    fresh = {name: model_maker(name) for name in models or installed_models()}
    splits, tables = _splits(source, start), []
    for name, make in fresh.items():
        progress(name)
        forecasts = testing.backtest(splits, make, hours)
        table = scores.bootstrap(forecasts, k=k, seed=seed).join(
            scores.summarize(forecasts), "hour"
        )
        tables.append(table.sort("hour").insert_column(0, pl.lit(name).alias("model")))
    return Comparison(pl.concat(tables, how="vertical_relaxed"), k, is_simulated(source))


def explore(source: Source, *, limit: int = 10) -> exploration.Exploration:
    """How long attention lasts, and the weekdays, publishers and coins that get it."""
    curves = history(source, texts=True)
    if "coins" not in curves.columns:
        from crowdtape.text.coins import tag_coins

        curves = curves.with_columns(coins=tag_coins(curves["title"]))
    return exploration.explore(curves, limit=limit)


def is_simulated(source: Source) -> bool:
    """Whether the data is made up, which must be said wherever it shows."""
    return isinstance(source, Tape) and source.simulated


def _live(tape: Tape, model: str | None) -> tuple[Model, pl.DataFrame]:
    days = recent(tape, model=model)
    live = days.curves.filter(pl.col("published_at") > days.at - LIFE)
    return days.model, snapshot_at(live, days.at).with_columns(live["url"])


def _unfinished(file: Path | str | pl.DataFrame, model: str | None) -> tuple[Model, pl.DataFrame]:
    curves = read_curves(file)
    running = curves.filter(pl.col("h24").is_null())
    if running.is_empty():
        raise NotEnoughDataError(
            "Every curve has its count at 24 hours. Leave the hours to forecast empty, "
            "or use `crowdtape popularity backtest`."
        )
    known = snapshot(running, (np.isfinite(hourly(running)) * HOURS).max(axis=1))
    if model and is_model_file(model):
        return load_model(Path(model)), known
    return new_model(model).fit(curves.drop_nulls("h24")), known


def _splits(source: Source, start: date | None) -> list[testing.Split]:
    if isinstance(source, Tape):
        return list(testing.store_splits(history(source), start=moment(start) if start else None))
    if start:
        raise InputError("A curves file is split at 70% of its rows. Leave out --start.")
    return list(testing.file_splits(read_curves(source)))


def _check_unused_since(tape: Tape) -> None:
    """A model that is dated back would take the place of the one behind recorded forecasts."""
    later = tape.store.scan(LEDGER, start=tape.now).filter(family="popularity")
    if later.head(1).collect().height:
        raise InputError(
            f"The ledger has forecasts from after {tape.now:%Y-%m-%d %H:%M}, which a model of "
            "that moment would change. Leave out --as-of, or give --save FILE.json."
        )


def _reached(tape: Tape) -> datetime:
    """The tape's moment to the second, or the present if that moment is still to come."""
    return min(tape.now, tape.store.clock()).replace(microsecond=0)
