"""The blog's rolling XGBoost, against the loop that the blog prints."""

from collections.abc import Iterator

import numpy as np
import polars as pl
from xgboost import XGBRegressor

from benchmarks.harness import DATA, Race, seconds
from crowdtape.records import DAY
from crowdtape.signals.prices import price_signals, repair
from crowdtape.volatility.history import History
from crowdtape.volatility.models import MODELS
from crowdtape.volatility.walk import walk

DAYS = 365
FIRST_LEARNED = 7


def blog_booster(n_jobs: int | None = None) -> XGBRegressor:
    return XGBRegressor(
        n_estimators=800,
        max_depth=3,
        learning_rate=0.05,
        subsample=0.8,
        colsample_bytree=0.8,
        random_state=42,
        n_jobs=n_jobs,
    )


def plain_loop(
    history: History, *, days: int, log_target: bool = False, n_jobs: int | None = None
) -> list[float]:
    """A new XGBRegressor on the 30 rows before each of the last `days`, clipped by their past."""
    table = history.daily.to_pandas()
    table["volatility"] = table["log_return"].abs()
    table["target"] = table["volatility"].shift(-1)
    features = []
    for name in ("volatility", "news_sentiment"):
        for lag in (1, 3, 7):
            table[f"{name}_lag{lag}"] = table[name].shift(lag - 1)
            features.append(f"{name}_lag{lag}")
    moves, predictions = ["target", *features[:3]], []
    for row in range(len(table) - days, len(table)):
        window = table.iloc[row - 30 : row + 1][["target", *features]]
        limits = table["target"].iloc[FIRST_LEARNED:row].quantile([0.01, 0.99])
        window[moves] = window[moves].clip(*limits).transform(np.log1p if log_target else abs)
        model = blog_booster(n_jobs).fit(window[features].iloc[:-1], window["target"].iloc[:-1])
        predictions.append(float(model.predict(window[features].iloc[-1:])[0]))
    return (np.expm1(predictions) if log_target else np.array(predictions)).clip(0).tolist()


def _bitcoin() -> History:
    """Daily prices since 2021, with the headlines' mean VADER score."""
    from crowdtape.text.scorers import load_scorer

    opened = pl.from_epoch("unix_timestamp").dt.replace_time_zone("UTC")
    prices = pl.read_csv(DATA / "prices/btc-usd-1d-2011-2023.csv.gz").tail(1095)
    candles = repair(prices.with_columns(opened_at=opened, known_at=opened + DAY))
    news = pl.read_csv(DATA / "news/headlines-2021-2023.csv.gz")
    day = pl.col("published_at").str.to_datetime(time_zone="UTC").dt.truncate("1d")
    scored = news.select(period_start=day, news_sentiment=load_scorer("vader").score(news["title"]))
    tone = scored.group_by("period_start").mean()
    daily = price_signals(candles).join(tone, on="period_start", how="left", maintain_order="left")
    return History(daily, candles)


def races() -> Iterator[Race]:
    history, results = _bitcoin(), {}

    def ours() -> None:
        made = walk(MODELS["xgboost"], history, start=history.days[-DAYS])
        results["ours"] = made["abs_return"].to_numpy()

    def plain() -> None:
        results["plain"] = plain_loop(history, days=DAYS)

    times = seconds(plain, repeats=2), seconds(ours, repeats=2)
    gap = np.abs(results["ours"] - results["plain"]).max()
    job = f"Rolling XGBoost, 800 trees on each of {DAYS} windows"
    yield Race(job, "The blog's loop", *times, note=f"predictions differ by at most {gap:.1g}")
