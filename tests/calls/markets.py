"""Made-up markets and posts. They test the machinery, and say nothing of accuracy."""

from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl

from crowdtape.calls.days import Days
from crowdtape.calls.features import prepare
from crowdtape.calls.posts import Selection, select, thinned
from crowdtape.records import DAY, POSTS

FIRST = datetime(2020, 1, 1, tzinfo=UTC)
FILLER = ("block", "wallet", "miner", "node", "fee", "chain", "bank", "chart", "halving", "ledger")


def closes(days, seed=0):
    """A third of the days move by 5% or more."""
    growth = 1 + np.random.default_rng(seed).normal(0, 0.05, days)
    starts = [FIRST + day * DAY for day in range(days)]
    return pl.DataFrame({"date": starts, "close": 100 * growth.cumprod()})


def chatter(prices, *, foresight, a_day=6, seed=0):
    """Each day's posts. A share `foresight` of them name the next day's move."""
    rng, rows = np.random.default_rng(seed), []
    changes = prices["close"].pct_change().shift(-1).fill_null(0)
    for start, change in zip(prices["date"], changes, strict=True):
        for hour in range(a_day):
            words = ["bitcoin", *rng.choice(FILLER, 4)]
            if rng.random() < foresight:
                words.append("moon" if change >= 0.05 else "doom" if change <= -0.05 else "calm")
            at = start + timedelta(hours=hour, minutes=30)
            rows.append({"id": f"p{len(rows):05}", "published_at": at, "text": " ".join(words)})
    return pl.DataFrame(rows)


def as_days(prices):
    daily = prices.select("close", period_start="date", high="close", low="close")
    inputs = pl.DataFrame({"level": np.full(daily.height, np.log(0.05)), "other": 0.0})
    return Days.after(daily, inputs, pl.repeat(True, daily.height, eager=True))


def as_stored(rows):
    rows = pl.DataFrame(rows)
    known = "known_at" if "known_at" in rows.columns else "published_at"
    return POSTS.conform(rows.with_columns(known_at=known)).lazy()


def as_read(rows):
    return prepare(thinned(select(as_stored(rows), Selection()), 200), ["words"])
