"""Each coin's variance for the day, against log-HAR. The intervals are of its log return."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

import polars as pl

from crowdtape.records import BOUNDS, DAY
from crowdtape.service.forecasters.shared import (
    RELEASE,
    daily_entries,
    has_closed,
    held,
    midnight,
    with_prices,
)
from crowdtape.studies import volatility
from crowdtape.studies.tape import Tape
from crowdtape.volatility.scores import qlike

BASELINE = "log-har"
DETAILS = ("abs_return", "volatility", "value_at_risk95", "value_at_risk99", "text_used")


def forecast(tape: Tape, coins: Sequence[str]) -> pl.DataFrame:
    """Today's forecast for each coin whose history is long enough."""
    return daily_entries(tape, "volatility", coins, _entry)


def outcomes(tape: Tape, waiting: pl.DataFrame) -> pl.DataFrame:
    """Score against the realized variance of the venue that the forecast was made from."""
    days = with_prices(tape, waiting, "realized_variance")
    ours, theirs = (
        days.with_columns(variance=name).select(qlike()).to_series()
        for name in ("forecast", "baseline_forecast")
    )
    move = pl.when(pl.col("realized_variance").is_not_null()).then("log_return")
    return days.with_columns(
        actual="realized_variance", loss=ours, baseline_loss=theirs, **held(move)
    )


def _entry(tape: Tape, coin: str) -> Iterator[dict[str, Any]]:
    ours = volatility.forecast(tape, coin, horizons=[1])
    market = ours.basis.source
    if not (market and has_closed(tape, market) and ours.day == midnight(tape).date()):
        return
    inputs = volatility.Inputs(venue=market.venue, interval=market.interval, text=())
    theirs = volatility.forecast(tape, coin, model=BASELINE, horizons=[1], inputs=inputs)
    row = ours.table.row(0, named=True)
    details = {name: row[name] for name in DETAILS} | {"market": vars(market)}
    yield {name: row[name] for name in BOUNDS} | {
        "subject": coin,
        "step": 0,
        "due_at": midnight(tape) + DAY,
        "label": f"{coin} on {ours.day}",
        "model": ours.model,
        "version": RELEASE,
        "forecast": row["variance"],
        "baseline": BASELINE,
        "baseline_forecast": theirs.table["variance"][0],
        "details": json.dumps(details | {"scorers": dict(ours.basis.scorers)}),
    }
