"""The strategy's accounting against backtrader, and its model against a plain grid search."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date

import backtrader
import numpy as np
import polars as pl
from sklearn.model_selection import GridSearchCV, TimeSeriesSplit
from xgboost import XGBRegressor

from benchmarks.harness import DATA, Race, seconds
from crowdtape.records import DAY, TIME
from crowdtape.signals.prices import price_signals
from crowdtape.strategy import boosting
from crowdtape.strategy.accounting import BPS, Costs, settle, simple_returns
from crowdtape.strategy.comparison import Rules, compare

SPARE_CASH = 100
"""Lets backtrader's broker pay fees and hold shorts; it is never invested."""


def backtrader_returns(daily: pl.DataFrame, position: np.ndarray, costs: Costs) -> np.ndarray:
    """Order each position at the close before its day, and read off the broker's daily value."""
    equity = []

    class Follow(backtrader.Strategy):
        def next(self) -> None:
            equity.append(self.broker.getvalue() - SPARE_CASH)
            if len(self) <= len(position):
                size = position[len(self) - 1] * equity[-1] / self.data.close[0]
                self.order_target_size(target=size)

    engine = backtrader.Cerebro(stdstats=False)
    engine.broker = backtrader.brokers.BackBroker(cash=SPARE_CASH + 1, coc=True)
    engine.broker.setcommission((costs.fee_bps + costs.slippage_bps) / BPS)
    bars = daily.to_pandas().set_index("period_start")
    engine.adddata(backtrader.feeds.PandasData(dataname=bars))
    engine.addstrategy(Follow)
    engine.run()
    return np.divide(equity[1:], equity[:-1]) - 1


@dataclass
class GridSearched:
    """The same model and grid, as scikit-learn's own tools would tune and refit them."""

    seeds: int

    def fit(self, features, returns):
        grid = {"max_depth": boosting.DEPTHS, "n_estimators": boosting.ROUNDS}
        search = GridSearchCV(
            XGBRegressor(**boosting.SETTINGS, random_state=0),
            grid,
            cv=TimeSeriesSplit(boosting.SPLITS),
            scoring="neg_mean_squared_error",
            refit=False,
        )
        best = boosting.SETTINGS | search.fit(features, returns).best_params_
        self.models = [
            XGBRegressor(**best, random_state=seed).fit(features, returns)
            for seed in range(self.seeds)
        ]
        return self

    def predict(self, features):
        return np.array([model.predict(features) for model in self.models])


def bitcoin_with_fear_and_greed() -> pl.DataFrame:
    opened_at = pl.from_epoch("unix_timestamp").cast(TIME)
    candles = pl.read_csv(DATA / "prices" / "btc-usd-1d-2011-2023.csv.gz")
    daily = price_signals(candles.with_columns(opened_at=opened_at, known_at=opened_at + DAY))
    index = pl.read_csv(DATA / "series" / "fear-greed-2018-2023.csv.gz").select(
        period_start=pl.from_epoch("timestamp").cast(TIME), series_fear="fear_greed_index"
    )
    return daily.join(index, "period_start", "left", maintain_order="left")


def races() -> Iterator[Race]:
    daily = bitcoin_with_fear_and_greed()
    position = np.random.default_rng(0).choice([-1.0, 0.0, 1.0], 730)
    recent = daily.tail(731)
    yield Race(
        "Account for 730 days of positions",
        "backtrader",
        seconds(lambda: backtrader_returns(recent, position, Costs()), repeats=3),
        seconds(lambda: settle(position, simple_returns(recent)[1:], Costs()).equity, repeats=3),
        "backtrader also simulates orders and a broker",
    )

    tables = []

    def backtest(rules: Rules) -> None:
        days = {"start": date(2022, 1, 1), "end": date(2023, 12, 31)}
        tables.append(compare(daily, ["series_fear"], rules=rules, **days).table)

    plain = seconds(lambda: backtest(replace(Rules(), learner=GridSearched)))
    ours = seconds(lambda: backtest(Rules()))
    same = (tables[0]["position"] == tables[1]["position"]).mean()
    job = "Two-year strategy backtest, 5 seeds and 19 placebos"
    yield Race(job, "GridSearchCV in each fold", plain, ours, f"{same:.0%} of positions agree")
