"""Any Hugging Face sentiment classifier as a scorer."""

import re
from collections.abc import Mapping
from datetime import date
from typing import Any

import numpy as np
import polars as pl
import torch
import transformers

from crowdtape.errors import InputError
from crowdtape.text.neural.runtime import Runtime

BODY_TOKENS = 400
POLARITIES = {
    **dict.fromkeys(["positive", "pos", "bullish", "bull"], 1),
    **dict.fromkeys(["neutral", "neu"], 0),
    **dict.fromkeys(["negative", "neg", "bearish", "bear"], -1),
}
DEGREE = re.compile(r"^(?:very|strong|strongly|slightly|somewhat)[ _-]")


class TransformerScorer:
    """P(positive) - P(negative) from the classifier at `source`, a hub name or a folder."""

    neutral_band = 1 / 3

    def __init__(
        self,
        source: str,
        *,
        name: str | None = None,
        trained_until: date | None = None,
        bfloat16: bool = True,
        cache: bool = True,
    ) -> None:
        kind = transformers.AutoModelForSequenceClassification
        self.runtime = Runtime(source, kind, _probabilities, bfloat16=bfloat16, cache=cache)
        self.name, self.version = name or source, self.runtime.version
        self.trained_until = trained_until
        self._polarities = polarities(self.runtime.model.config.id2label, source)

    def score(self, texts: pl.Series) -> pl.Series:
        """A blank text, as is left of a post that was only a link, scores 0."""
        probabilities = self.runtime.run(texts, width=len(self._polarities))
        scores = (probabilities * self._polarities).sum(axis=1).clip(-1, 1)
        scores[texts.cast(pl.String).str.strip_chars().eq_missing("").to_numpy()] = 0
        return pl.Series("sentiment", scores, nan_to_null=True)

    def score_articles(self, titles: pl.Series, bodies: pl.Series) -> pl.Series:
        texts = [self.article_text(title, body) for title, body in zip(titles, bodies, strict=True)]
        return self.score(pl.Series(texts, dtype=pl.String))

    def article_text(self, title: str | None, body: str | None) -> str | None:
        """The title and the last 400 tokens of the body, or as many as the model has room for."""
        if not body:
            return title
        tokenizer = self.runtime.tokenizer
        head = f"{title} {tokenizer.sep_token or ''} " if title else ""
        room = self.runtime.most_tokens - len(tokenizer(head, verbose=False)["input_ids"])
        tokens, kept = tokenizer.tokenize(body, verbose=False), min(BODY_TOKENS, room)
        if len(tokens) <= kept:
            return head + body
        return head + str(tokenizer.convert_tokens_to_string(tokens[len(tokens) - max(kept, 0) :]))


def polarities(label_names: Mapping[int, str], source: str) -> np.ndarray:
    """1, 0 or -1 for each output of a classifier, going by its name alone."""
    names = [label_names[index] for index in sorted(label_names)]
    found = [POLARITIES.get(DEGREE.sub("", str(name).strip().lower())) for name in names]
    if None in found or not {1, -1} <= set(found):
        raise InputError(
            f"Cannot tell which labels of {source!r} are positive and which negative: {names}. "
            "Copy the model to a folder, and under id2label in its config.json name each label "
            "positive, neutral or negative (or bullish or bearish), as the model's card describes."
        )
    return np.array(found, np.float64)


def _probabilities(output: Any, mask: torch.Tensor) -> torch.Tensor:
    logits: torch.Tensor = output.logits
    return logits.float().softmax(dim=-1)
