"""Sentence embeddings."""

from functools import lru_cache, partial
from typing import Any

import numpy as np
import polars as pl
import torch
import transformers

from crowdtape.cluster import shares, spread
from crowdtape.text.columns import as_column
from crowdtape.text.neural.cache import Rows
from crowdtape.text.neural.runtime import Runtime

DEFAULT_EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"


def embed(texts: Any, *, model: str = DEFAULT_EMBEDDER, cache: bool = True) -> Rows:
    """A row of length one for each text: the mean of its tokens' vectors. A null's row is NaN.

    `model` is a Hugging Face encoder's name or folder.
    """
    column = as_column(texts)
    blocks = (column[share] for share in shares(len(column), gpu=True))
    return np.concatenate(list(spread(partial(_embed, model, cache), blocks, gpu=True)))


def _embed(model: str, cache: bool, texts: pl.Series) -> Rows:
    runtime = _encoder(model, cache)
    return runtime.run(texts, width=runtime.model.config.hidden_size)


@lru_cache(maxsize=2)
def _encoder(model: str, cache: bool) -> Runtime:
    return Runtime(model, transformers.AutoModel, _mean_of_tokens, bfloat16=True, cache=cache)


def _mean_of_tokens(output: Any, mask: torch.Tensor) -> torch.Tensor:
    total = (output.last_hidden_state.float() * mask[..., None]).sum(dim=1)
    return torch.nn.functional.normalize(total, dim=-1)
