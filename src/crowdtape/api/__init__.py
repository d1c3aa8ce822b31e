"""The Python API. Users reach it as `crowdtape.open`, `crowdtape.load` and so on."""

import shutil
import tempfile
import weakref
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import polars as pl

from crowdtape.api.crowd import Crowd
from crowdtape.api.result import Result
from crowdtape.api.tables import Data, Moment
from crowdtape.importers.layouts import Kind
from crowdtape.studies.tape import Tape

__all__ = ["Crowd", "Result", "load", "open", "score", "tag_coins"]


def open(store: Path | str | None = None, *, as_of: Moment | None = None) -> Crowd:
    """The store at that place, else the one that the commands use, as known at `as_of`.

    Where there is none, `add` starts one, and everything else says that it is missing.
    """
    return Crowd(Tape.open(store, as_of=as_of))


def load(
    *,
    posts: "Data | None" = None,
    articles: "Data | None" = None,
    candles: "Data | None" = None,
    series: "Data | None" = None,
    coin: str | None = None,
    **options: Any,
) -> Crowd:
    """Work on pandas or Polars frames, or on files, and leave nothing behind.

    `coin` is that of the candles. Texts are tagged by their words. `options` are as for `add`.
    """
    folder = tempfile.mkdtemp(prefix="crowdtape-")
    crowd = open(folder)
    crowd.tape.store.settled()  # Makes the store.
    weakref.finalize(crowd.tape.store, shutil.rmtree, folder, ignore_errors=True)
    given: dict[Kind, Data | None] = {
        "posts": posts,
        "articles": articles,
        "candles": candles,
        "series": series,
    }
    for kind, data in given.items():
        if data is not None:
            crowd.add(data, kind=kind, coin=coin if kind == "candles" else None, **options)
    return crowd


def score(texts: Any, *, model: str | Path | None = None, clean: bool = False) -> Any:
    """Sentiment from -1 to 1 of a string, a list, or a pandas or Polars column, in that form."""
    from crowdtape.studies import sentiment

    return sentiment.score(texts, model=model, clean=clean)


def tag_coins(texts: str | Iterable[str | None]) -> Any:
    """The symbols of the coins that each text names, as a column. One string gives one list."""
    from crowdtape.text import coins

    if isinstance(texts, str):
        return tag_coins([texts]).item().to_list()
    return coins.tag_coins(pl.Series(texts, dtype=pl.String))
