"""The `crypto` scorer."""

from pathlib import Path
from typing import Self

import numpy as np
import polars as pl

from crowdtape.text.buffers import Bytes, Integers, map_chunks, with_nulls_of
from crowdtape.text.crypto.network import Singles, read
from crowdtape.text.crypto.tokens import HANDLE, Keys, cut, token_table
from crowdtape.text.crypto.weights import SHIPPED, Weights


class CryptoScorer:
    """The tone of English crypto headlines and posts. Names are masked."""

    def __init__(self, weights: Weights | None = None, *, name: str = "crypto") -> None:
        self.weights = weights or Weights.load(SHIPPED)
        self.name = name
        self.version = self.weights.version()
        self.neutral_band = self.weights.neutral_band
        self.trained_until = self.weights.trained_until
        self._network = self.weights.network()

    @classmethod
    def from_file(cls, path: Path) -> Self:
        """A model that `crowdtape sentiment train` wrote. Its name is its full path."""
        return cls(Weights.load(path), name=str(path.resolve()))

    def score(self, texts: pl.Series) -> pl.Series:
        """From -1 to 1; exactly 0 where no word is known, and null for null."""
        scores = pl.Series("sentiment", self.unclipped(texts).clip(-1, 1))
        return with_nulls_of(texts, scores)

    def unclipped(self, texts: pl.Series) -> Singles:
        """The network's output, which may lie a little beyond -1 or 1."""

        def score_chunk(data: Bytes, offsets: Integers) -> Singles:
            keys, bounds, _ = cut(data, offsets)
            return read(self._network, keys, bounds)

        return np.concatenate(map_chunks(score_chunk, texts))

    def explain(self, text: str) -> pl.DataFrame:
        """Each distinct `word`, whether it is `known`, and its `effect`, greatest first.

        The effect is the text's score less its score with that word masked as names are.
        """
        tokens = token_table(pl.Series([text]))
        keys, words = tokens["key"].to_numpy(writable=True), tokens.unique("key", keep="first")
        masked = [self._read(np.where(keys == key, HANDLE, keys)) for key in words["key"]]
        table = words.select(
            "word",
            known=pl.col("key").is_in(pl.Series(self.weights.keys).implode()),
            effect=self._read(keys) - pl.Series(masked, dtype=pl.Float64),
        )
        return table.sort(pl.col("effect").abs(), "word", descending=[True, False])

    def _read(self, keys: Keys) -> float:
        return float(read(self._network, keys, np.array([0, len(keys)]))[0])
