"""Forecasts of past curves, each made from what was known at its start hour."""

from collections.abc import Callable, Iterator, Sequence
from datetime import datetime, timedelta

import numpy as np
import polars as pl

from crowdtape.cluster import spread
from crowdtape.errors import InputError, NotEnoughDataError
from crowdtape.evaluation.walk_forward import walk_forward
from crowdtape.news.curves import HORIZON, LIFE, age_at
from crowdtape.news.links import address
from crowdtape.popularity.curves import finished, snapshot
from crowdtape.popularity.forecast import Model

Split = tuple[pl.DataFrame, pl.DataFrame]
"""Curves to learn from, and curves to forecast."""

REFIT_ARTICLES = 2000
MOST_TRAINING = 20_000


def training_rows(curves: pl.DataFrame) -> int:
    """70% of the rows, rounded down."""
    return curves.height * 7 // 10


def file_splits(curves: pl.DataFrame) -> Iterator[Split]:
    """The first 70% of a file's rows train and the rest test, with no gap between them."""
    rows = np.arange(curves.height)
    for fold in walk_forward(rows, rows + 1, first_test=training_rows(curves)):
        yield curves[fold.train].drop_nulls("h24"), curves[fold.test].drop_nulls("h24")


def store_splits(curves: pl.DataFrame, *, start: datetime | None = None) -> Iterator[Split]:
    """Walk through finished curves from `start`, by default through the last 30% of them.

    Each fold learns from the curves that had finished when its first article was published, with
    the counts known then.
    """
    published = curves["published_at"]
    first = int((published < start).sum()) if start else training_rows(curves)
    made, settled = published.to_numpy(), (published + LIFE).to_numpy()
    folds = walk_forward(made, settled, first_test=first, step=REFIT_ARTICLES, window=MOST_TRAINING)
    for fold in folds:
        test = curves[fold.test]
        yield finished(curves[fold.train], test["published_at"][0]), test


def backtest(
    splits: Sequence[Split], new_model: Callable[[], Model], hours: Sequence[float]
) -> pl.DataFrame:
    """A row for each test curve and each start hour at which it was observed.

    The columns are `id, hour, predicted, lo80, hi80, lo95, hi95`, the `count` at the start hour
    and the `actual` count at 24 hours.
    """
    check_hours(hours)

    def run(split: Split) -> list[pl.DataFrame]:
        train, test = split
        model = new_model().fit(train)
        return [_forecast(model, test, hour) for hour in dict.fromkeys(hours)]

    rows = [part for parts in spread(run, splits) for part in parts]
    if not any(part.height for part in rows):
        raise NotEnoughDataError(
            "There is nothing to test: no curve was observed both at a start hour and at 24 hours. "
            "Choose other hours or days, or collect posts without a break for over a day."
        )
    forecasts = pl.concat(rows).sort("hour", maintain_order=True)
    whole = all(hour == int(hour) for hour in hours)
    return forecasts.cast({"hour": pl.Int64}) if whole else forecasts


def check_hours(hours: Sequence[float]) -> None:
    """Refuse start hours from which there is nothing to forecast."""
    for hour in hours:
        if not 0 <= hour < HORIZON:
            raise InputError(f"{hour:g} is no start hour. Give hours from 0 to under 24, like 1,5.")


def _forecast(model: Model, test: pl.DataFrame, hour: float) -> pl.DataFrame:
    if "mentions" in test.columns:
        test = _as_listed(test, hour)
        known = snapshot(test, test["age"])
    elif hour % 1:
        raise InputError(f"A curves file has no count at {hour:g} hours. Give whole hours.")
    else:
        known = snapshot(test, hour)
    seen = known["count"].is_not_null()
    known, actual = known.filter(seen), test["h24"].filter(seen)
    start = {"id": known["id"], "hour": np.full(known.height, float(hour))}
    final = model.predict(known).final.to_dict()
    return pl.DataFrame(start | final | {"count": known["count"], "actual": actual})


def _as_listed(curves: pl.DataFrame, hour: float) -> pl.DataFrame:
    """The articles that were known `hour` hours after publication, with their seeming `age`.

    One whose page came later had no title then, and was timed from its first mention. It must not
    be left out: which pages are fetched late depends on how popular they become.
    """
    mention, delay = pl.element().struct, pl.col("delay")
    first = pl.col("mentions").list.eval(mention["posted"].filter(mention["known"] <= hour))
    unread = age_at(pl.col("known_at")) > hour
    curves = curves.with_columns(
        delay=pl.when(unread).then(first.list.min().clip(0, hour)).otherwise(0)
    ).drop_nulls("delay")
    retimed = pl.col("mentions").struct.with_fields(pl.field(["posted", "known"]) - delay)
    links = (
        curves.filter(unread)
        .explode("mentions")
        .group_by("id", "url", pl.col("published_at") + timedelta(hours=1) * delay)
        .agg(retimed)
        .with_columns(title=pl.lit(None, pl.String), timed_from_mention=True)
    )
    links = links.with_columns(publisher=address(links["url"])["host"])
    return curves.update(links, on="id", include_nulls=True).with_columns(age=hour - delay)
