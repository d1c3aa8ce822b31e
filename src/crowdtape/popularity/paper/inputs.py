"""The paper's features (section 4.1) and its balanced training set (section 4.3.1)."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from crowdtape.errors import NotEnoughDataError
from crowdtape.popularity.curves import HOURS, Floats, hourly

TOP_PUBLISHERS = 10
CONCEPTS = (  # The paper does not print its list of keywords, so this one is ours.
    "bitcoin|btc",
    "ethereum|ether|eth",
    "ripple|xrp",
    "litecoin|ltc",
    "bitcoin cash|bch",
    "dogecoin|doge",
    "solana",
    "cardano",
    "tether|usdt|usdc|stablecoins?",
    "crypto|cryptocurrenc(y|ies)",
    "blockchain",
    "exchanges?|binance|coinbase|kraken",
    "mining|miners?",
    "wallets?",
    "icos?|tokens?|nfts?|defi",
    "sec|etfs?|regulat(ion|ors?)|ban",
    "hack(s|ed|ers?)?|scams?|fraud",
    "prices?",
)


def balanced(curves: pl.DataFrame, rng: np.random.Generator) -> pl.DataFrame:
    """The most mentioned 5%, and as many drawn from the next 20% and from the rest."""
    order, size = np.argsort(-curves["h24"].to_numpy(), kind="stable"), curves.height // 20
    if not size:
        raise NotEnoughDataError(
            f"This model needs 20 finished curves to learn from, and there are {curves.height}. "
            "Collect more, or use the default model, which starts from a prior."
        )
    high, medium, low = np.split(order, [size, curves.height // 4])
    drawn = (rng.choice(rows, size, replace=False) for rows in (medium, low))
    return curves[np.concatenate([high, *drawn])]


def series(known: pl.DataFrame) -> Floats:
    """The hourly counts. Hours not observed lie on a line between those that were, from zero."""
    counts = hourly(known)
    for row in np.flatnonzero((np.isnan(counts[:, :-1]) & np.isfinite(counts[:, 1:])).any(axis=1)):
        seen = np.isfinite(counts[row])
        counts[row] = np.interp(HOURS, [0, *HOURS[seen]], [0, *counts[row, seen]], right=np.nan)
    return counts


@dataclass(frozen=True)
class Flags:
    """A flag for each concept in the title, and for the ten most mentioned publishers."""

    publishers: tuple[str, ...] = ()

    @classmethod
    def of(cls, curves: pl.DataFrame) -> Self:
        totals = curves.drop_nulls("publisher").group_by("publisher").agg(pl.col("h24").sum())
        top = totals.sort(-pl.col("h24"), "publisher").head(TOP_PUBLISHERS)
        return cls(tuple(top["publisher"]))

    def features(self, articles: pl.DataFrame) -> Floats:
        flags = [pl.col("title").str.contains(rf"(?i)\b({words})\b") for words in CONCEPTS]
        flags += [pl.col("publisher") == name for name in self.publishers]
        named = (flag.alias(str(index)) for index, flag in enumerate(flags))
        return articles.select(named).fill_null(False).cast(pl.Float64).to_numpy()
