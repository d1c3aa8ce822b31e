import polars as pl
import pytest

from benchmarks.strategy_simulation import simulated_market
from crowdtape.errors import InputError
from crowdtape.strategy.given import trade_as_given


@pytest.mark.parametrize(("effect", "outcome"), [(0.5, "helped"), (0, "no edge")])
def test_positions_are_held_the_day_after_and_judged(effect, outcome):
    daily = simulated_market(500, effect=effect).with_columns(side=pl.col("series_mood").sign())
    result = trade_as_given(daily, "side")
    assert result.table["position"].to_list() == daily["side"].to_list()[:-1]
    assert result.verdict.outcome == outcome
    assert result.folds.height == 6


def test_a_score_is_not_a_position():
    with pytest.raises(InputError, match="from -1 to 1"):
        trade_as_given(simulated_market(100), "series_mood")
