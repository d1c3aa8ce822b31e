import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.bench_strategy import backtrader_returns
from benchmarks.strategy_simulation import simulated_market
from crowdtape.errors import InputError
from crowdtape.strategy.accounting import Costs, settle, simple_returns, summarise, take_positions

FREE = Costs(0, 0)


def ledger(position, returns, costs=FREE):
    return settle(np.array(position, float), np.array(returns, float), costs)


def test_by_hand():
    returns = [0.1, -0.2, 0.5, 0.1]
    ours = ledger([1, 1, 0, 1], returns, Costs(fee_bps=70, slippage_bps=30))
    assert ours.turnover.tolist() == [1, 0, 1, 1]
    assert ours.net_return == pytest.approx([0.09, -0.2, -0.01, 0.09])
    total = 1.09 * 0.8 * 0.99 * 1.09 - 1
    assert summarise(ours, ledger([1] * 4, returns)) == pytest.approx(
        {
            "total_return": total,
            "excess_return": total - 0.452,
            "sharpe": -0.0075 / np.sqrt(0.056075 / 3) * np.sqrt(365),
            "max_drawdown": 0.8 * 0.99 - 1,
            "turnover": 0.75 * 365,
            "exposure": 0.75,
        }
    )


def test_a_short_pays_to_stay_the_same_size():
    assert ledger([-1, -1, 1], [0.2, 0, 0]).turnover == pytest.approx([1, 1.2 / 0.8 - 1, 2])


def test_a_first_day_loss_is_a_drawdown_and_ruin_is_for_good():
    assert ledger([1, 1], [-0.1, 0.05]).drawdown[0] == pytest.approx(-0.1)
    assert ledger([-1, -1, -1], [1.5, 2, -0.5]).equity.tolist() == [0, 0, 0]
    assert ledger([0, 0], [0.1, 0.2]).sharpe is None


def test_a_gap_is_not_a_return_and_does_not_waive_a_fee():
    daily = pl.DataFrame({"close": [100.0, 110, None, 200, 220]})
    returns = simple_returns(daily.with_columns(log_return=pl.col("close").log().diff()))[1:]
    ours = ledger([1, 1, 0, 0], returns, Costs(100, 0))
    assert ours.net_return == pytest.approx([0.09, np.nan, np.nan, -0.01], nan_ok=True)


@given(st.lists(st.tuples(st.floats(-1, 1), st.floats(-0.99, 3)), min_size=1))
def test_without_costs_the_return_is_exactly_position_times_the_markets(days):
    position, returns = np.array(days).T
    assert (settle(position, returns, FREE).net_return == position * returns).all()


@pytest.mark.parametrize("choices", [(0, 1), (-1, 0, 1), (-0.5, 0.25, 1)])
@pytest.mark.parametrize(("costs", "slack"), [(FREE, 1e-12), (Costs(), 6e-6)])
def test_matches_backtrader(choices, costs, slack):
    """It also pays to trade back the drift that a fee itself causes: at most twice its square."""
    daily = simulated_market(150)
    position = np.random.default_rng(0).choice(choices, 149).astype(float)
    ours = settle(position, simple_returns(daily)[1:], costs)
    assert ours.net_return == pytest.approx(backtrader_returns(daily, position, costs), abs=slack)


def test_positions():
    forecasts = np.array([0.01, -0.01, 0, np.nan])
    assert take_positions(forecasts, short=False).tolist() == [1, 0, 0, 0]
    assert take_positions(forecasts, short=True).tolist() == [1, -1, 0, 0]


@pytest.mark.parametrize(
    ("options", "costs"),
    [((None, None), (10, 5)), ((0, None), (0, 0)), ((0, 3), (0, 3)), ((None, 3), (10, 3))],
)
def test_a_fee_alone_is_the_whole_cost(options, costs):
    assert Costs.given(*options) == Costs(*costs)


@pytest.mark.parametrize("bps", [-1, np.nan, np.inf])
def test_impossible_costs(bps):
    with pytest.raises(InputError, match="fee_bps"):
        Costs(bps)
