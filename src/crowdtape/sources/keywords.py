"""The keyword list: the tracked coins and the user's terms."""

import csv
from collections.abc import Mapping, Sequence
from importlib.resources import files

import polars as pl

from crowdtape.text.coins import tag_coins


class Keywords:
    def __init__(
        self, coins: Sequence[str], terms: Sequence[str], extra: Mapping[str, Sequence[str]]
    ) -> None:
        """`extra` holds the names of the user's own coins."""
        listed = _listed_names()
        self.coins = list(dict.fromkeys(coins))
        self._extra = {coin: () for coin in coins if coin not in listed} | dict(extra)
        self._terms = [pl.escape_regex(term) for term in terms]
        names = listed | {coin.upper(): [coin, *own] for coin, own in self._extra.items()}
        wanted = [word for coin in self.coins for word in _search_words(coin, names[coin])]
        self.searches = list(dict.fromkeys(word.lower() for word in (*wanted, *terms)))
        """What to ask a search engine for. Its answers are checked with `read`."""

    def read(self, texts: pl.Series) -> pl.DataFrame:
        """For each text, all the `coins` that it names and whether it is `on_topic`."""
        rows = pl.DataFrame({"text": texts, "coins": tag_coins(texts, extra=self._extra)})
        on_topic = pl.col("coins").list.eval(pl.element().is_in(self.coins)).list.any()
        if self._terms:
            on_topic |= pl.col("text").str.contains(rf"(?i)(^|\W)({'|'.join(self._terms)})s?(\W|$)")
        return rows.select("coins", on_topic=on_topic.fill_null(False))


def _listed_names() -> dict[str, list[str]]:
    """The names of each coin that mean nothing else."""
    listing = files("crowdtape.text").joinpath("coins.csv").read_text(encoding="utf-8")
    rows = csv.DictReader(listing.splitlines())
    return {row["symbol"]: f"{row['any_case']}|{row['capitalised']}".split("|") for row in rows}


def _search_words(coin: str, names: list[str]) -> list[str]:
    """The coin's longest name of one word, else its first, and its symbol if that is no word."""
    singular = [name for name in names if name and name[:-1] not in set(names) - {coin.lower()}]
    name = max(singular, key=lambda name: 0 if " " in name else len(name), default=coin)
    return [name, coin] if coin.lower() in names or len(coin) > 4 else [name]
