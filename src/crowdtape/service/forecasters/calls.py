"""Each coin's call for the day, against class frequencies.

The `forecast` is the chance of a move either way, and `actual` is 1 if one came. The loss is over
all three classes, whose chances are in the details. A hit is a call that came true.
"""

import json
from collections.abc import Iterator, Sequence
from typing import Any

import polars as pl

from crowdtape.records import DAY
from crowdtape.service.forecasters.shared import (
    RELEASE,
    daily_entries,
    has_closed,
    midnight,
    with_prices,
)
from crowdtape.signals.moves import MOVES, move_of
from crowdtape.studies import calls
from crowdtape.studies.tape import Tape

KEPT = ("call", "chances", "without_posts", "usual", "posts_read")
CHANCES = pl.Struct(dict.fromkeys(MOVES, pl.Float64))
DETAILS = pl.Struct(
    {"call": pl.String, "chances": CHANCES, "usual": CHANCES, "threshold": pl.Float64}
)


def forecast(tape: Tape, coins: Sequence[str]) -> pl.DataFrame:
    """Today's call for each coin whose history is long enough."""
    return daily_entries(tape, "calls", coins, _entry)


def outcomes(tape: Tape, waiting: pl.DataFrame) -> pl.DataFrame:
    """Score against the closes of the venue that the call was made from."""
    made = pl.col("details").str.json_decode(DETAILS).struct
    move = move_of(pl.col("log_return").exp() - 1, made["threshold"])

    def loss(chances: str) -> pl.Expr:
        said = (pl.when(move == name).then(made[chances].struct[name]) for name in MOVES)
        return -pl.coalesce(said).log()

    return with_prices(tape, waiting, "log_return").with_columns(
        actual=move != "hold",
        loss=loss("chances"),
        baseline_loss=loss("usual"),
        hit=move == made["call"],
    )


def _entry(tape: Tape, coin: str) -> Iterator[dict[str, Any]]:
    made = calls.today(tape, coin, record=False)
    market, threshold = made.basis.source, made.basis.threshold
    if not (market and has_closed(tape, market) and made.day == midnight(tape).date()):
        return
    details = {name: getattr(made, name) for name in KEPT}
    yield {
        "subject": coin,
        "step": 0,
        "due_at": midnight(tape) + DAY,
        "label": f"{coin} on {made.day}: {made.call}, with this chance of a {threshold:.0%} move",
        "model": made.model,
        "version": RELEASE,
        "forecast": 1 - made.chances["hold"],
        "baseline": "frequencies",
        "baseline_forecast": 1 - made.usual["hold"],
        "details": json.dumps(details | {"threshold": threshold, "market": vars(market)}),
    }
