"""The names of coins, and the kernel that finds them in texts."""

import csv
import string
from bisect import bisect_left
from collections.abc import Iterator
from enum import IntEnum
from functools import lru_cache
from importlib.resources import files
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crowdtape.text.buffers import Bytes, Integers, inline, kernel

Extra = tuple[tuple[str, tuple[str, ...]], ...]
Entry = tuple[str, str, str]  # A symbol, a name, and the column of the list that the name is in.
Grid = NDArray[np.int32]

LOWER, CAPITALISED, CAPITALS = CASES = range(3)
BARE, HASHTAG, CASHTAG, START_OF_HASHTAG = MARKS = range(4)
SHORTEST_START = 7  # "#BitcoinHalving" names a coin; "#ethernet" does not.

LETTER, DIGIT, INSIDE = 1, 2, 3
KINDS = np.zeros(256, np.uint8)
KINDS[[*string.ascii_letters.encode(), ord("_"), *range(0xC3, 0xCA)]] = LETTER  # With accents.
KINDS[list(string.digits.encode())] = DIGIT
KINDS[0x80:0xC0] = INSIDE  # The later bytes of a wide character.
FOLDING = bytes(range(256)).lower().replace(b"-", b" ")
FOLDED = np.frombuffer(FOLDING, np.uint8)


class Rule(IntEnum):
    """Whether a name, written in some way, means its coin; from weakest to strongest."""

    NEVER = 0
    WITH_CUE = 1
    UNLESS_SHOUTED = 2
    ALWAYS = 3
    STARTS_LINK = 4


class Names(NamedTuple):
    """A trie of names. By state: the next state for each byte, the coin, and the rules."""

    steps: Grid
    coins: Grid  # -1 where no name ends.
    rules: Bytes  # By state, mark and case.


@lru_cache(maxsize=4)
def load_names(extra: Extra) -> tuple[list[str], Names]:
    """The symbols in order, and the trie of their names. A name belongs to its last claimant."""
    entries = [*_listed_names(), *_extra_names(extra)]
    symbols = sorted({symbol for symbol, _, _ in entries})
    states, steps = _trie([name for _, name, _ in entries])
    coins = np.full(len(steps), -1, np.int32)
    rules = np.zeros((len(steps), len(MARKS), len(CASES)), np.uint8)
    for state, (symbol, name, column) in zip(states, entries, strict=True):
        coin = bisect_left(symbols, symbol)
        earlier = rules[state] * (coins[state] == coin)
        coins[state], rules[state] = coin, np.maximum(earlier, _rules(name, column))
    return symbols, Names(steps, coins, rules)


def _trie(names: list[str]) -> tuple[list[int], Grid]:
    """The state at which each name ends, and the steps between states."""
    edges: dict[tuple[int, int], int] = {}
    ends = []
    for name in names:
        state = 0
        for byte in name.encode().translate(FOLDING):
            state = edges.setdefault((state, byte), len(edges) + 1)
        ends.append(state)
    steps = np.zeros((len(edges) + 1, 256), np.int32)
    steps[tuple(zip(*edges, strict=True))] = list(edges.values())
    return ends, steps


def _listed_names() -> Iterator[Entry]:
    """The list that ships. Its rows without a symbol hold phrases that are no coin."""
    yield from (("", start, "link") for start in ("http", "https", "www"))
    listing = files("crowdtape.text").joinpath("coins.csv").read_text(encoding="utf-8")
    for row in csv.DictReader(listing.splitlines()):
        symbol = row.pop("symbol")
        if not symbol:
            yield from (("", phrase, "no_coin") for phrase in row["any_case"].split("|"))
            continue
        yield from _symbol_names(symbol, "cashtag")
        for column, names in row.items():
            for name in filter(None, names.split("|")):
                yield symbol, name, column
                if " " in name:
                    yield symbol, name.replace(" ", ""), "any_case"


def _extra_names(extra: Extra) -> Iterator[Entry]:
    for symbol, names in extra:
        yield from _symbol_names(symbol, "capitalised")
        for name in names:
            for spelling in (name.lower(), name.title(), name.upper(), name, name.replace(" ", "")):
                yield symbol, spelling, "any_case"


def _symbol_names(symbol: str, column: str) -> list[Entry]:
    pairs = [(symbol, symbol + quote, "any_case") for quote in ("USD", "USDT")]
    return [(symbol, symbol, column), *pairs]


def _rules(name: str, column: str) -> list[list[Rule]]:
    """For each mark, the rule in each case."""
    never, always, cue = [Rule.NEVER] * 3, [Rule.ALWAYS] * 3, Rule.WITH_CUE
    match column, name.isupper():
        case "any_case", _:
            return [always, always, always, always if len(name) >= SHORTEST_START else never]
        case "capitalised", True:
            return [[Rule.NEVER, Rule.NEVER, Rule.UNLESS_SHOUTED], always, always, never]
        case "capitalised", False:
            return [[cue, *always[1:]], always, always, never]
        case "with_cue", ticker:
            bare = [Rule.NEVER, Rule.NEVER if ticker else cue, cue]
            return [bare, [cue, *always[1:]], always, never]
        case "cashtag", _:
            return [never, [Rule.NEVER, Rule.NEVER, cue], always, never]
        case "link", _:
            return [[Rule.STARTS_LINK] * 3, never, never, never]
    return [never] * 4


@kernel
def find_names(data: Bytes, offsets: Integers, names: Names) -> Integers:
    """A row of `text, start, end, coin, rule` for each name found; the longest name wins."""
    steps, coins, rules = names
    found, count = np.empty((len(data) // 2 + len(offsets), 5), np.int64), 0
    for text in range(len(offsets) - 1):
        at, limit = offsets[text], offsets[text + 1]
        while at < limit:
            state, end, whole = _longest_name(data, at, limit, steps, coins)
            if state == 0:
                at = _past_word(data, at, limit)
                continue
            before = data[at - 1] if at > offsets[text] else 0
            mark = CASHTAG if before == ord("$") else HASHTAG if before == ord("#") else BARE
            if not whole and mark != HASHTAG:
                at = _past_word(data, at, limit)
                continue
            rule = rules[state, mark if whole else START_OF_HASHTAG, _case(data, at, end)]
            if rule == Rule.STARTS_LINK:
                while end < limit and ord(" ") < data[end] < 0x80 and data[end] != ord(")"):
                    end += 1
            elif rule != Rule.NEVER and count < len(found):
                start = at - (mark != BARE)
                found[count] = text, start, end, np.int64(coins[state]), np.int64(rule)
                count += 1
            at = end if whole else _past_word(data, end, limit)
    return found[:count].copy()


@inline
def _longest_name(
    data: Bytes, at: int, limit: int, steps: Grid, coins: Grid
) -> tuple[int, int, bool]:
    """The state and end of the longest name at `at`, and whether a word ends there too."""
    state, best, end, whole = 0, 0, at, False
    while at < limit:
        state = steps[np.uint64(state), FOLDED[data[np.uint64(at)]]]
        if state == 0:
            break
        at += 1
        if coins[np.uint64(state)] >= 0:
            word_ends = at == limit or KINDS[data[at]] == 0
            if word_ends or not whole:
                best, end, whole = state, at, word_ends
    return best, end, whole


@inline
def _past_word(data: Bytes, at: int, limit: int) -> int:
    """Where the next name could start. One may follow a number, as in "0.5BTC"."""
    kind = KINDS[data[np.uint64(at)]]
    at += 1
    if kind == LETTER:
        while at < limit and KINDS[data[np.uint64(at)]]:
            at += 1
        if at < limit and data[np.uint64(at)] == ord(" "):
            at += 1
    elif kind == DIGIT:
        while at < limit and KINDS[data[at]] == DIGIT:
            at += 1
    return at


@inline
def _case(data: Bytes, start: int, end: int) -> int:
    any_lower = lower_initial = False
    for at in range(start, end):
        lower = (ord("a") <= data[at]) & (data[at] <= ord("z"))
        any_lower |= lower
        lower_initial |= lower & ((at == start) | (data[at - 1] == ord(" ")))
    return LOWER if lower_initial else CAPITALISED if any_lower else CAPITALS
