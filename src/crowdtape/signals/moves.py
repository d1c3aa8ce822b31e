"""Daily prices -> whether each day, and the day after it, was one to buy, hold or sell."""

import polars as pl

from crowdtape.errors import InputError

MOVES = ("buy", "hold", "sell")
THRESHOLD = 0.05


def day_moves(prices: pl.DataFrame, *, threshold: float = THRESHOLD) -> pl.DataFrame:
    """Label each day by its close against the last: "buy" at +`threshold` or more, "sell" at minus.

    Args:
        prices: `period_start` and `close`, ascending, with a row for every day.
        threshold: A simple return, so 0.05 is 5%.

    Returns:
        `period_start`, its date as `day`, that day's `change` and `move`, which are known at its
        end, and `next_change` and `next_move`, which label that day's posts and are known a day
        later. Where a close is missing they are null, never "hold".
    """
    if not 0 < threshold < 1:
        raise InputError(f"A move of {threshold} cannot be used. Give a share: 0.05 means 5%.")
    change = (pl.col("close") / pl.col("close").shift() - 1).round(12)
    move = move_of(change, threshold)
    return prices.select(
        "period_start",
        day=pl.col("period_start").dt.date(),
        change=change,
        move=move,
        next_change=change.shift(-1),
        next_move=move.shift(-1),
    )


def move_of(change: pl.Expr, threshold: float | pl.Expr) -> pl.Expr:
    """The one of `MOVES` that a simple return is, and null for null."""
    # Rounded, or a rise from 100 to 105 and a fall to 95 would land on either side of 5%.
    change = change.round(12)
    return (
        pl.when(change >= threshold)
        .then(pl.lit("buy"))
        .when(change <= -threshold)
        .then(pl.lit("sell"))
        .when(change.is_not_null())
        .then(pl.lit("hold"))
    )
