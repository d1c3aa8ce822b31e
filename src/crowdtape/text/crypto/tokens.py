"""Cut UTF-8 text into tokens, in one pass, and name each by a 64-bit key.

A key is the FNV-1a hash of a token's plain form: lower case, no apostrophes, no letter more than
twice running, each number a single 0. Training and scoring both cut text here.
"""

from typing import NamedTuple

import numpy as np
import polars as pl
import pyarrow as pa
from numpy.typing import NDArray

from crowdtape.text.buffers import Bytes, Integers, buffers_of, inline, kernel

Keys = NDArray[np.uint64]

SEED, PRIME = np.uint64(0xCBF29CE484222325), np.uint64(0x100000001B3)
SKIPPED = np.uint64(0)
HANDLE = np.uint64(1)  # Every @user and $TICKER, so that $HOPE is not the word "hope".

SPACE, APOSTROPHE, ZERO, PERCENT, DOLLAR, AT, AMPERSAND, COLON, SEMICOLON, SLASH = b" '0%$@&:;/"
POINT, COMMA, PLUS, MINUS, OPEN, CLOSE, UNDERSCORE = b".,+-()_"
BLANK, LETTER, DIGIT, MARK, SYMBOL = range(5)


def _kinds() -> Bytes:
    """What a token that begins with each byte is."""
    kinds = np.full(256, BLANK, dtype=np.uint8)
    kinds[[byte for byte in range(128) if chr(byte).isalpha()]] = LETTER
    kinds[0xC3:0xF0] = LETTER
    kinds[list(b"0123456789")] = DIGIT
    kinds[list(b"!?.,:;$@&+-")] = MARK
    kinds[[0xE2, 0xEF, 0xF0]] = SYMBOL
    return kinds


KINDS = _kinds()
LOWER = np.frombuffer(bytes(range(256)).lower(), dtype=np.uint8)


class Tokens(NamedTuple):
    """Text i has tokens `bounds[i]` to `bounds[i + 1]`. A span is a start and end in the bytes."""

    keys: Keys
    bounds: Integers
    spans: Integers


@inline
def _mix(key: np.uint64, byte: int) -> np.uint64:
    return (key ^ np.uint64(byte)) * PRIME


@inline
def _byte(text: Bytes, at: int) -> int:
    return int(text[at]) if 0 <= at < len(text) else SPACE


@inline
def _in_word(byte: int) -> bool:
    return bool(KINDS[byte] == LETTER or KINDS[byte] == DIGIT or 0x80 <= byte < 0xC0)


@inline
def _apostrophe(text: Bytes, at: int) -> int:
    """The bytes in a straight or curly apostrophe at `at` that a letter follows, else 0."""
    curly = text[at] == 0xE2 and _byte(text, at + 1) == 0x80 and _byte(text, at + 2) == 0x99
    width = 3 if curly else int(text[at] == APOSTROPHE)
    return width if width and KINDS[_byte(text, at + width)] == LETTER else 0


@inline
def _word(text: Bytes, at: int, key: np.uint64) -> tuple[np.uint64, int]:
    """Read on to the end of a word."""
    last = before = 0
    while at < len(text):
        byte = int(LOWER[text[at]])
        if _in_word(byte):
            if byte != last or byte != before:
                key = _mix(key, byte)
            before, last, at = last, byte, at + 1
        elif _apostrophe(text, at):
            at += _apostrophe(text, at)
        else:
            break
    return key, at


@inline
def _digits_end(text: Bytes, at: int) -> int:
    while KINDS[_byte(text, at)] == DIGIT:
        at += 1
    return at


@inline
def _number(text: Bytes, start: int) -> tuple[np.uint64, int]:
    """A number and its unit. Percentages keep their size: 0%, 00% or 000%."""
    whole = at = _digits_end(text, start)
    while (_byte(text, at) == POINT or _byte(text, at) == COMMA) and (
        KINDS[_byte(text, at + 1)] == DIGIT
    ):
        at = _digits_end(text, at + 1)
    key = _mix(SEED, ZERO)
    if _byte(text, at) != PERCENT:
        return _word(text, at, key)
    for _ in range(min(whole - start, 3) - 1):
        key = _mix(key, ZERO)
    return _mix(key, PERCENT), at + 1


@inline
def _symbol(text: Bytes, at: int) -> tuple[np.uint64, int]:
    """An emoji or arrow. Quotes, dashes, joiners and skin tones are skipped."""
    first, second, third = text[at], _byte(text, at + 1), _byte(text, at + 2)
    key = _mix(_mix(_mix(SEED, first), second), third)
    if first != 0xF0:
        return (key if first == 0xE2 and second >= 0x86 else SKIPPED), at + 3
    skin_tone = second == 0x9F and third == 0x8F and _byte(text, at + 3) >= 0xBB
    return (SKIPPED if skin_tone else _mix(key, _byte(text, at + 3))), at + 4


@inline
def _mark(text: Bytes, at: int) -> tuple[np.uint64, int]:
    """Punctuation, a sign, a smiley, or the start of a handle or of an HTML entity."""
    mark, following = int(text[at]), _byte(text, at + 1)
    key = _mix(SEED, mark)
    if mark in (AT, DOLLAR, AMPERSAND) and KINDS[following] == LETTER:
        end = at + 1
        while _in_word(_byte(text, end)) or _byte(text, end) == UNDERSCORE:
            end += 1
        if mark != AMPERSAND:
            return HANDLE, end
        return SKIPPED, (end + 1 if _byte(text, end) == SEMICOLON else at + 1)
    if mark in (PLUS, MINUS):
        opens = _byte(text, at - 1) <= SPACE or _byte(text, at - 1) == OPEN
        return (key if opens and KINDS[following] == DIGIT else SKIPPED), at + 1
    if mark == COLON and following in (OPEN, CLOSE):
        return _mix(key, following), at + 2
    while _byte(text, at) == mark:
        at += 1
    return (SKIPPED if mark in (AT, AMPERSAND) else key), at


@inline
def _token(text: Bytes, at: int) -> tuple[np.uint64, int]:
    """The key and the end of whatever starts at `at`. Links are skipped."""
    kind = KINDS[text[at]]
    if kind == LETTER:
        key, end = _word(text, at, SEED)
        if _byte(text, end) == COLON and _byte(text, end + 1) == _byte(text, end + 2) == SLASH:
            while _byte(text, end) > SPACE:
                end += 1
            return SKIPPED, end
        return key, end
    if kind == BLANK:
        return SKIPPED, at + 1
    if kind == DIGIT:
        return _number(text, at)
    return _mark(text, at) if kind == MARK else _symbol(text, at)


@kernel
def cut(data: Bytes, offsets: Integers) -> Tokens:
    """The tokens of every text."""
    room = offsets[-1] - offsets[0]
    keys, spans = np.empty(room, np.uint64), np.empty((room, 2), np.int64)
    bounds = np.zeros(len(offsets), np.int64)
    count = 0
    for row in range(len(offsets) - 1):
        first = offsets[row]
        text, at = data[first : offsets[row + 1]], 0
        while at < len(text):
            key, end = _token(text, at)
            if key != SKIPPED:
                keys[count], spans[count, 0], spans[count, 1] = key, first + at, first + end
                count += 1
            at = end
        bounds[row + 1] = count
    return Tokens(keys[:count], bounds, spans[:count])


def token_table(texts: pl.Series) -> pl.DataFrame:
    """A row a token: `row` (the position of its text), `key`, and `word` as it is spelt there."""
    data, offsets = buffers_of(texts)
    keys, bounds, spans = cut(data, offsets)
    edges = np.append(spans, offsets[-1])  # They bound a token, the gap after it, and so on.
    parts = [None, pa.py_buffer(edges), pa.py_buffer(data)]
    words = pl.Series(pa.Array.from_buffers(pa.large_string(), spans.size, parts)).gather_every(2)
    rows = np.repeat(np.arange(len(texts), dtype=np.uint32), np.diff(bounds))
    return pl.DataFrame({"row": rows, "key": keys, "word": words})
