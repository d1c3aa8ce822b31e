"""The whole strategy backtest on SIMULATED markets: python -m benchmarks.strategy_simulation

This measures how often the verdict errs. It says nothing of whether any real text helps.
"""

from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl

from benchmarks.verdict_simulation import autoregressive
from crowdtape.signals.prices import price_signals
from crowdtape.strategy.comparison import Rules, compare

FIRST_DAY = datetime(2020, 1, 1, tzinfo=UTC)


def simulated_market(days: int, *, effect: float = 0.0, seed: int = 0) -> pl.DataFrame:
    """Daily prices, and a `series_mood` whose correlation with the next shock is `effect`."""
    rng = np.random.default_rng(seed)
    mood = autoregressive(0.5)(rng, days + 1)
    shocks = effect * mood[:-1] + np.sqrt(1 - effect**2) * rng.standard_t(5, days) * 0.6**0.5
    close = 100 * np.exp(np.cumsum(0.03 * np.exp(autoregressive(0.95)(rng, days) / 3) * shocks))
    opens = np.append(100, close[:-1])
    opened_at = pl.datetime_range(FIRST_DAY, FIRST_DAY + timedelta(days - 1), eager=True)
    candles = {
        "opened_at": opened_at,
        "known_at": opened_at + timedelta(1),
        "open": opens,
        "high": np.maximum(opens, close) * rng.uniform(1, 1.02, days),
        "low": np.minimum(opens, close) / rng.uniform(1, 1.02, days),
        "close": close,
        "volume": rng.lognormal(size=days),
    }
    return price_signals(pl.DataFrame(candles)).with_columns(series_mood=mood[1:])


def count_helped(effect: float, markets: int) -> int:
    """Placebos can only withhold a "helped", so they are run only where one is at stake."""

    def helped(daily: pl.DataFrame) -> bool:
        verdicts = (
            compare(daily, ["series_mood"], rules=rules).verdict
            for rules in (Rules(placebos=0), Rules())
        )
        return all(verdict.outcome == "helped" for verdict in verdicts)

    return sum(helped(simulated_market(1095, effect=effect, seed=seed)) for seed in range(markets))


if __name__ == "__main__":
    print("| Planted correlation | Simulated markets | Judged helped |\n|--:|--:|--:|")
    for effect, markets in {0.0: 100, 0.1: 20, 0.2: 20, 0.3: 20}.items():
        print(f"| {effect} | {markets} | {count_helped(effect, markets)} |", flush=True)
