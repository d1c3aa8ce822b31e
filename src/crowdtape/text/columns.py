"""Texts as users hold them -> a Polars column."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import polars as pl

from crowdtape.errors import InputError


def as_column(texts: Any) -> pl.Series:
    """A string, a list or other iterable of them, or a pandas or Polars column."""
    texts = [texts] if isinstance(texts, str) else texts
    if hasattr(texts, "columns") or isinstance(texts, Mapping) or not isinstance(texts, Iterable):
        raise InputError(f"Give a text, or a list or column of them, not a {type(texts).__name__}.")
    if isinstance(texts, pl.Series) and texts.dtype in (pl.String, pl.Categorical, pl.Enum):
        return texts.cast(pl.String)
    if hasattr(texts, "iloc"):
        texts = texts.to_numpy(dtype=object, na_value=None)  # type: ignore[attr-defined]
    return pl.Series([_as_text(text) for text in texts], dtype=pl.String)


def _as_text(value: Any) -> str | None:
    if isinstance(value, str):
        return value.encode(errors="replace").decode()  # Half an emoji is left by cutting a tweet.
    if value is None or (isinstance(value, float) and np.isnan(value)):
        return None
    raise InputError(f"{value!r:.60} is not text. Give strings, and None where one is missing.")
