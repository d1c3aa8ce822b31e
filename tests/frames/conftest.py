"""Made-up posts whose frames are known."""

from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl
import pytest

FIRST_DAY = datetime(2021, 1, 1, tzinfo=UTC)
SUBJECTS = {
    "trading": "chart breakout resistance candle wedge longs shorts rally futures leverage",
    "application": "wallet lightning merchant payments node segwit protocol mainnet software atm",
    "political": "government senate regulators ban congress election taxes minister court liberty",
}


@pytest.fixture(scope="session")
def make_posts():
    """`a_day` posts on each of `days`. `mix` gives each subject's chance on a day by its number."""

    def make(days, *, a_day=20, first=0, mix=lambda day: (1 / 3,) * 3, seed=0):
        random, rows = np.random.default_rng([seed, first]), []
        for day in range(first, first + days):
            for number, subject in enumerate(random.choice(list(SUBJECTS), a_day, p=mix(day))):
                words = random.choice(SUBJECTS[subject].split(), 5, replace=False)
                rows.append(
                    {
                        "id": f"{day}-{number}",
                        "published_at": FIRST_DAY + timedelta(day + (number + 0.5) / a_day),
                        "author": f"user{number % 7}",
                        "text": f"Bitcoin {' '.join(words)}",
                        "subject": str(subject),
                    }
                )
        return pl.DataFrame(rows)

    return make


@pytest.fixture
def add_posts(store, add_rows, make_posts):
    def add(days, **options):
        posts = make_posts(days, **options)
        add_rows(store, posts.drop("subject"), kind="posts")
        return posts

    return add


@pytest.fixture
def add_prices(store, add_rows):
    """Daily candles from the first day on, with these simple returns."""

    def add(returns):
        close = 100 * np.cumprod(1 + np.asarray(returns))
        days = [FIRST_DAY + timedelta(day) for day in range(len(close))]
        opens = np.append(100, close[:-1])
        prices = {"open": opens, "close": close, "volume": np.ones(len(close))}
        prices |= {"high": np.maximum(opens, close) * 1.01, "low": np.minimum(opens, close) * 0.99}
        add_rows(store, {"date": days, **prices}, kind="candles", coin="BTC")

    return add
