"""Tags texts with the coins that they name."""

import re
from collections.abc import Iterable, Mapping

import numpy as np
import polars as pl
import pyarrow as pa

from crowdtape.errors import InputError
from crowdtape.text.buffers import Bytes, Integers, map_chunks
from crowdtape.text.coin_names import Extra, Names, Rule, find_names, load_names

SYMBOL = re.compile(r"[A-Z0-9]{1,20}")
CONTEXT_BYTES = 24

# What shows that a word such as "ONE" or "Optimism" is a coin.
CUE_BEFORE = r"(?i)\b(?:price of|buy|buying|bought|sell|selling|sold|staking|staked|[0-9][km]?) $"
CUE_AFTER = (
    r"(?i)^(?:'s)?(?:/(?:usd|btc|eth)| (?:"
    r"price|token|network|protocol|blockchain|foundation|ecosystem|mainnet|testnet|dao|etf|"
    r"holder|whale|staking|airdrop|\w+ (?:by |over )?[0-9.]+%))"
)
BETWEEN_LISTED = r"^[)\]]? ?(?:[,/(\[&|+]|,? ?(?:and|or|vs\.?) ) ?$"
MID_SENTENCE = r"\b[a-z]+,? [a-z]+ $"
SHOUT_BEFORE, SHOUT_AFTER = r"\b[A-Z']{2,}[,:]? $", r"^[,:]? (?:[A-Z']{2,}\b|https?:)"


def tag_coins(texts: pl.Series, *, extra: Mapping[str, Iterable[str]] | None = None) -> pl.Series:
    """The sorted symbols of the coins that each text names; an empty list for a null text.

    `extra` maps more symbols to their names, which count in any case.
    """
    symbols, names = load_names(_checked(extra or {}))
    chunks = map_chunks(lambda data, offsets: _mentions(data, offsets, names), texts)
    starts = np.cumsum([0, *(rows for rows, _, _ in chunks)])
    for start, (_, found, _) in zip(starts, chunks, strict=False):
        found[:, 0] += start
    found = np.concatenate([found for _, found, _ in chunks])
    contexts = np.concatenate([contexts for _, _, contexts in chunks])
    meant = found[_are_meant(found, contexts)]
    return _as_lists(meant[:, 0], meant[:, 3], symbols, len(texts))


def _checked(extra: Mapping[str, Iterable[str]]) -> Extra:
    checked = []
    for symbol, given in extra.items():
        names = tuple(" ".join(n.split()) for n in ([given] if isinstance(given, str) else given))
        if not SYMBOL.fullmatch(symbol.upper()) or not all(names):
            raise InputError(
                f"Cannot add the coin {symbol!r} with the names {list(names)}. "
                "Give a symbol of letters and digits, and no empty name."
            )
        checked.append((symbol.upper(), names))
    return tuple(checked)


def _mentions(data: Bytes, offsets: Integers, names: Names) -> tuple[int, Integers, Bytes]:
    """How many texts there are, the names in them, and the bytes around each doubtful name."""
    found = find_names(data, offsets, names)
    text, start, end = found[found[:, 4] != Rule.ALWAYS, :3].T[..., None]
    reach = np.arange(CONTEXT_BYTES)
    places = np.stack([start - CONTEXT_BYTES + reach, start + reach, end + reach], axis=1)
    inside = (offsets[text, None] <= places) & (places < offsets[text + 1, None])
    around = np.where(inside, data.take(places, mode="clip"), ord("\n"))
    return len(offsets) - 1, found, np.where((around > 0) & (around < 0x80), around, ord("~"))


def _are_meant(found: Integers, contexts: Bytes) -> np.ndarray:
    """Whether each name means its coin. A gap is the distance to the neighbouring name."""
    text, start, end, _, rule = found.T
    meant: np.ndarray = rule == Rule.ALWAYS
    if meant.all():
        return meant
    gaps = np.where(np.diff(text) == 0, start[1:] - end[:-1], CONTEXT_BYTES).clip(0, CONTEXT_BYTES)
    before, word, after = contexts.view(f"S{CONTEXT_BYTES}")[..., 0].T
    doubtful = pl.DataFrame(
        {
            "rule": rule[~meant],
            "gap_before": np.r_[CONTEXT_BYTES, gaps][~meant],
            "gap_after": np.r_[gaps, CONTEXT_BYTES][~meant],
            "before": before,
            "word": word,
            "after": after,
        }
    ).cast({pl.Binary: pl.String})
    meant[~meant] = doubtful.select(_context_agrees()).to_series().to_numpy()
    return meant


def _context_agrees() -> pl.Expr:
    before, word, after = (pl.col(name).str for name in ("before", "word", "after"))
    to_last, to_next = before.tail(pl.col("gap_before")), after.head(pl.col("gap_after"))
    cued = (
        before.contains(CUE_BEFORE)
        | after.contains(CUE_AFTER)
        | (before.contains(MID_SENTENCE) & word.contains("^[A-Z][a-z]"))
    )
    listed = to_last.str.contains(BETWEEN_LISTED) | to_next.str.contains(BETWEEN_LISTED)
    among_hashtags = word.starts_with("#") & ((to_last == " ") | (to_next == " "))
    shouted_before = before.contains(SHOUT_BEFORE) & (to_last != " ")
    shouted_after = after.contains(SHOUT_AFTER) & (to_next != " ")
    calm = (pl.col("rule") == Rule.UNLESS_SHOUTED) & ~shouted_before & ~shouted_after
    return cued | listed | among_hashtags | calm


def _as_lists(texts: Integers, coins: Integers, symbols: list[str], length: int) -> pl.Series:
    pairs = pl.Series(texts * len(symbols) + coins).sort().unique(maintain_order=True).to_numpy()
    texts, coins = np.divmod(pairs, len(symbols))
    offsets = np.r_[0, np.bincount(texts, minlength=length).cumsum()]
    tags = pl.Series(symbols).gather(coins)
    lists = pa.LargeListArray.from_arrays(pl.Series(offsets).to_arrow(), tags.to_arrow())
    return pl.Series("coins", lists, pl.List(pl.String))
