"""The keyword list: the tracked coins and the user's terms."""

import csv
from collections.abc import Mapping, Sequence
from importlib.resources import files
from itertools import compress

import polars as pl

from crowdtape.formats.rows import Article
from crowdtape.text.coins import tag_coins

OPENING = 1000  # Characters.


class Keywords:
    def __init__(
        self, coins: Sequence[str], terms: Sequence[str], extra: Mapping[str, Sequence[str]]
    ) -> None:
        """`extra` holds the names of the user's own coins."""
        listed = _listed_names()
        self.coins = list(dict.fromkeys(coins))
        self._extra = {coin: () for coin in coins if coin not in listed} | dict(extra)
        self._terms = [pl.escape_regex(term) for term in terms]
        names = {coin.upper(): [*own, coin.lower()] for coin, own in self._extra.items()} | listed
        spelt = [_search_name(coin, names[coin]) for coin in self.coins]
        symbols = [coin for coin in self.coins if coin.lower() in names[coin]]
        self.names = list(dict.fromkeys(word.lower() for word in (*spelt, *terms)))
        """The coins' names and the terms, to ask a search engine for."""
        self.searches = list(dict.fromkeys((*self.names, *map(str.lower, symbols))))
        """These, and the symbols that are no ordinary word."""

    def read(self, texts: pl.Series) -> pl.DataFrame:
        """For each text, all the `coins` that it names and whether it is `on_topic`."""
        rows = pl.DataFrame({"text": texts, "coins": tag_coins(texts, extra=self._extra)})
        on_topic = pl.col("coins").list.eval(pl.element().is_in(self.coins)).list.any()
        if self._terms:
            on_topic |= pl.col("text").str.contains(rf"(?i)(^|\W)({'|'.join(self._terms)})s?(\W|$)")
        return rows.select("coins", on_topic=on_topic.fill_null(False))

    def on_topic(self, articles: Sequence[Article]) -> list[Article]:
        """Those with a keyword in the title or the opening."""
        openings = [f"{each.title or ''}\n{(each.body or '')[:OPENING]}" for each in articles]
        return list(compress(articles, self.read(pl.Series(openings, dtype=pl.String))["on_topic"]))


def _listed_names() -> dict[str, list[str]]:
    """The names of each coin that mean nothing else."""
    listing = files("crowdtape.text").joinpath("coins.csv").read_text(encoding="utf-8")
    rows = csv.DictReader(listing.splitlines())
    return {row["symbol"]: f"{row['any_case']}|{row['capitalised']}".split("|") for row in rows}


def _search_name(coin: str, names: list[str]) -> str:
    """The coin's longest name of one word that is no plural, else its first."""
    singular = [name for name in names if name and name[:-1] not in set(names) - {coin.lower()}]
    return max(singular, key=lambda name: 0 if " " in name else len(name), default=coin)
