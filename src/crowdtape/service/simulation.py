"""A made-up market for the demo: prices, headlines and the posts that share them.

Mood follows past returns and foretells nothing, so an honest backtest finds no edge in it.
"""

from dataclasses import dataclass
from datetime import datetime, timedelta

import numpy as np
import polars as pl
from numpy.random import Generator
from numpy.typing import NDArray

from crowdtape.records import TIME

COINS = {"BTC": ("Bitcoin", 40_000, 0.005), "ETH": ("Ethereum", 2_500, 0.007)}
"""Symbol -> name, first price and usual hourly move."""
OUTLETS = ("dailyblock", "coinwire", "hashpost", "chainbeat", "nodenews", "bitherald", "tokentimes")
PUBLISHERS = [f"{name}.example" for name in OUTLETS]
DAYS = 500
BUSY_DAYS = 20
"""The last days, in which posts share links. Before them there is only chatter."""
HEADLINES = {
    1: [
        "{coin} surges {n}% as {who} pile in",
        "{coin} hits a {n}-week high on strong demand in {place}",
        "{place} approves its first {coin} fund, and {who} cheer",
        "{coin} payments grow {n}% in {place}",
    ],
    0: [
        "What {who} in {place} should know about {coin} this week",
        "{n} charts that explain {coin} for {who}",
        "{place} opens a consultation on {coin} custody",
    ],
    -1: [
        "{coin} plunges {n}% as {who} rush for the exit",
        "Exchange in {place} loses ${n} million of {coin} in a hack",
        "{place} warns {who} over {coin} risks",
        "{coin} slides to a {n}-week low as {who} sell",
    ],
}
REMARKS = {
    1: ["Bullish on {coin} 🚀", "Bought more {coin}, great entry", "{coin} is digital gold, hodl"],
    0: ["Watching the {coin} chart", "Paid for lunch with my {coin} wallet", "New {coin} tax law?"],
    -1: ["{coin} is dumping, ouch", "Got rekt on my {coin} long", "Regulators will ban {coin}"],
}
WHO = ["miners", "pension funds", "traders", "banks", "developers", "merchants", "whales"]
PLACES = ["Brazil", "Japan", "Kenya", "Canada", "Germany", "Singapore", "Australia", "Norway"]


@dataclass(frozen=True)
class Market:
    """Tables in the ordinary columns of an import, each with its `published_at`."""

    candles: pl.DataFrame
    articles: pl.DataFrame
    posts: pl.DataFrame


def simulate(end: datetime, *, days: int = DAYS, seed: int = 0) -> Market:
    """The market of the `days` up to the hour `end`."""
    rng = np.random.default_rng(seed)
    hours = pl.datetime_range(end - timedelta(days), end, "1h", closed="left", eager=True)
    candles = [_candles(rng, coin, hours.cast(TIME)) for coin in COINS]
    articles = pl.concat(_articles(rng, each) for each in candles)
    chatter = [_chatter(rng, each) for each in candles]
    shares = _shares(rng, articles.filter(pl.col("published_at") > end - timedelta(BUSY_DAYS)))
    posts = pl.concat([*chatter, shares]).sort("published_at").with_row_index("id")
    posts = posts.with_columns(
        network=pl.lit("simulated"),
        author=pl.format("account{}", pl.Series(rng.integers(4000, size=posts.height))),
    )
    return Market(pl.concat(candles), articles.select("published_at", "title", "url"), posts)


def _candles(rng: Generator, coin: str, hours: pl.Series) -> pl.DataFrame:
    """Volatility wanders slowly and is lower at weekends."""
    _, price, usual = COINS[coin]
    memory = 0.997 ** np.arange(1500)
    level = np.convolve(rng.normal(0, 0.03, len(hours)), memory)[: len(hours)]
    move = usual * np.exp(level) * np.where(hours.dt.weekday() > 5, 0.7, 1)
    close = price * np.exp(np.cumsum(move * rng.standard_t(5, len(hours)) * 0.7))
    opened = np.r_[price, close[:-1]]
    wicks = np.exp(np.abs(rng.normal(0, move / 2, (2, len(hours)))))
    return pl.DataFrame(
        {
            "coin": coin,
            "published_at": hours,
            "open": opened,
            "high": np.maximum(opened, close) * wicks[0],
            "low": np.minimum(opened, close) / wicks[1],
            "close": close,
            "volume": move * rng.lognormal(11, 0.3, len(hours)),
        }
    )


def _texts(
    rng: Generator, candles: pl.DataFrame, forms: dict[int, list[str]], an_hour: float
) -> pl.DataFrame:
    """More is said after a big move, in the mood of that move."""
    name, _, usual = COINS[candles["coin"][0]]
    past = (candles["open"].log().diff(24).fill_null(0) / (usual * 5)).to_numpy()
    hour = np.repeat(np.arange(len(past)), rng.poisson(an_hour * (0.7 + np.abs(past) / 2)))
    moods = np.clip(np.round(past[hour] / 3 + rng.normal(0.1, 0.9, len(hour))), -1, 1)
    picks = rng.integers(840, size=(len(hour), 4))
    texts = [
        forms[mood][form % len(forms[mood])].format(
            coin=name, n=3 + n % 17, who=WHO[who % len(WHO)], place=PLACES[place % len(PLACES)]
        )
        for mood, (form, n, who, place) in zip(moods.astype(int), picks.tolist(), strict=True)
    ]
    times = _later(candles["published_at"].gather(hour), rng.random(len(hour)))
    return pl.DataFrame({"published_at": times, "text": texts})


def _articles(rng: Generator, candles: pl.DataFrame) -> pl.DataFrame:
    rows = _texts(rng, candles, HEADLINES, 0.5).with_row_index()
    hosts = pl.Series(rng.choice(PUBLISHERS, rows.height, p=np.arange(7, 0, -1) / 28))
    url = pl.format("https://{}/{}/{}", hosts, pl.lit(candles["coin"][0].lower()), "index")
    return rows.select("published_at", title="text", url=url)


def _chatter(rng: Generator, candles: pl.DataFrame) -> pl.DataFrame:
    return _texts(rng, candles, REMARKS, 1.5)


def _shares(rng: Generator, articles: pl.DataFrame) -> pl.DataFrame:
    """A few articles spread widely, and most attention comes in the first hours."""
    counts = rng.poisson(rng.lognormal(2.2, 1.1, articles.height))
    shared = articles[np.repeat(np.arange(articles.height), counts)]
    hours = rng.lognormal(np.repeat(rng.normal(1, 0.3, articles.height), counts), 1.1)
    words = sorted({word for forms in REMARKS.values() for form in forms for word in form.split()})
    own_words = rng.choice([word for word in words if word.isalpha()], (shared.height, 4))
    return shared.select(
        published_at=_later(shared["published_at"], hours),
        text=pl.format("{}: {} {}", pl.Series(own_words.tolist()).list.join(" "), "title", "url"),
    )


def _later(times: pl.Series, hours: NDArray[np.float64]) -> pl.Series:
    return times + pl.Series((hours * 3600).astype("int64") * 1_000_000).cast(pl.Duration("us"))
