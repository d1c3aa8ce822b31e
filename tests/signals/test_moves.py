from datetime import UTC, datetime, timedelta

import polars as pl
import pytest

from crowdtape.errors import InputError
from crowdtape.signals.moves import day_moves


def prices(closes):
    days = [datetime(2021, 1, 1, tzinfo=UTC) + timedelta(days=n) for n in range(len(closes))]
    return pl.DataFrame({"period_start": days, "close": pl.Series(closes, dtype=pl.Float64)})


def test_five_percent_either_way_is_a_move_and_a_gap_is_not_a_hold():
    moves = day_moves(prices([100, 105, 100, 95, None, 200, 201]))
    assert moves["move"].to_list() == [None, "buy", "hold", "sell", None, None, "hold"]
    assert moves["next_move"].to_list() == ["buy", "hold", "sell", None, None, "hold", None]


def test_the_threshold_is_a_share():
    assert day_moves(prices([100, 102]), threshold=0.02)["move"][1] == "buy"
    with pytest.raises(InputError, match="means 5%"):
        day_moves(prices([100, 102]), threshold=5)
