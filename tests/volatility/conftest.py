from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl
import pytest

from crowdtape.signals.prices import price_signals, repair
from crowdtape.volatility.history import History


def _candles(days, *, per_day=1, seed=0, shocks=None):
    rng = np.random.default_rng(seed)
    level = np.zeros(days)
    for day in range(1, days):
        level[day] = 0.95 * level[day - 1] + rng.normal(0, 0.12)
    spread = 0.03 * np.exp(level + (0 if shocks is None else shocks)) / np.sqrt(per_day * 8)
    steps = rng.normal(0, 1, (days * per_day, 8)) * np.repeat(spread, per_day)[:, None]
    path = 100 * np.exp(steps.ravel().cumsum()).reshape(steps.shape)
    opens = np.r_[100, path[:-1, -1]]
    span = timedelta(days=1) / per_day
    opened = pl.Series([datetime(2020, 1, 1, tzinfo=UTC) + n * span for n in range(len(path))])
    return pl.DataFrame(
        {
            "opened_at": opened,
            "known_at": opened + span,
            "open": opens,
            "high": np.maximum(opens, path.max(axis=1)),
            "low": np.minimum(opens, path.min(axis=1)),
            "close": path[:, -1],
            "volume": rng.lognormal(0, 0.3, len(path)),
        }
    )


def _history(candles, **text):
    candles = repair(candles)
    columns = (pl.Series(name, values).fill_nan(None) for name, values in text.items())
    return History(price_signals(candles).with_columns(columns), candles)


def _news(days, *, seed=0):
    rng = np.random.default_rng(seed + 1000)
    return {
        "news_volume": rng.poisson(20, days).astype(float),
        "news_sentiment": rng.normal(0, 0.2, days),
        "news_sentiment_std": rng.uniform(0.2, 0.4, days),
    }


@pytest.fixture(scope="session")
def candles():
    """Makes simulated candles from 2020-01-01. `shocks` adds to each day's log volatility."""
    return _candles


@pytest.fixture(scope="session")
def history():
    """Makes a history from candles and text columns."""
    return _history


@pytest.fixture(scope="session")
def news():
    """Makes text columns that hold only noise."""
    return _news
