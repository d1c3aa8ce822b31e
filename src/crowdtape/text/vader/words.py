"""Splits texts into words as VADER does, and finds each in the lexicon."""

import string
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crowdtape.text.buffers import Bytes, Integers, inline, kernel

Ids = NDArray[np.uint16]
Hashes = NDArray[np.uint64]

UNKNOWN, UNKNOWN_NEGATION = 0, 1  # The ids of words outside the lexicon, without and with "n't".

# No word of the lexicon has a character beyond ASCII, so one byte can stand for any such
# character: VADER asks only for its case.
OTHER_UNCASED, OTHER_LOWER, OTHER_UPPER = b"\x80", b"\x81", b"\x82"

SPACE, PUNCTUATION, LOWER, UPPER, APOSTROPHE, EMPHASIS = 1, 2, 4, 8, 16, 32
KINDS = np.zeros(256, np.uint8)
KINDS[[byte for byte in range(128) if chr(byte).isspace()]] = SPACE
KINDS[list(string.punctuation.encode())] = PUNCTUATION
KINDS[list(string.ascii_lowercase.encode() + OTHER_LOWER)] = LOWER
KINDS[list(string.ascii_uppercase.encode() + OTHER_UPPER)] = UPPER
KINDS[ord("'")] |= APOSTROPHE
KINDS[list(b"!?")] |= EMPHASIS
LOWERED = np.frombuffer(bytes(range(256)).lower(), np.uint8)

FNV_START, FNV_PRIME = np.uint64(0xCBF29CE484222325), np.uint64(0x100000001B3)
SLOTS = 1 << 16


class Spellings(NamedTuple):
    """What stands for each code point beyond ASCII: an emoji's name, a space or one byte."""

    row_of: Ids
    data: Bytes
    offsets: Integers


class Vocabulary(NamedTuple):
    """An open-addressed table from a word's 64-bit hash to its id."""

    slots: Ids
    hashes: Hashes


class Words(NamedTuple):
    """All words of a chunk. Those of text i stand at `offsets[i]:offsets[i + 1]`."""

    ids: Ids
    in_capitals: NDArray[np.bool_]
    offsets: Integers
    exclamations: Integers
    questions: Integers


@kernel
def index_words(data: Bytes, offsets: Integers) -> Vocabulary:
    """A vocabulary in which each word's id is its position."""
    slots, hashes = np.zeros(SLOTS, np.uint16), np.zeros(len(offsets) - 1, np.uint64)
    for word in range(UNKNOWN_NEGATION + 1, len(hashes)):
        hashes[word] = _hash(data, offsets[word], offsets[word + 1])
        slots[_slot(slots, hashes, hashes[word])] = word
    return Vocabulary(slots, hashes)


@kernel
def spell_out(data: Bytes, offsets: Integers, spellings: Spellings) -> tuple[Bytes, Integers]:
    """The texts with one byte a character, emoji as their names, and a space after each text."""
    row_of, names, name_offsets = spellings
    longest = np.diff(name_offsets).max()
    spelled = np.empty(len(data) + len(offsets) + longest * _count_wide(data), np.uint8)
    ends, written = np.zeros(len(offsets), np.int64), 0
    for text in range(len(offsets) - 1):
        at, end = offsets[text], offsets[text + 1]
        while at < end:
            if data[np.uint64(at)] < 0x80:
                spelled[np.uint64(written)] = data[np.uint64(at)]
                at, written = at + 1, written + 1
                continue
            point, at = _decode(data, at)
            row = row_of[min(point, len(row_of) - 1)]
            for letter in range(name_offsets[row], name_offsets[row + 1]):
                spelled[written] = names[letter]
                written += 1
        spelled[written] = ord(" ")
        ends[text + 1] = written = written + 1
    return spelled[:written], ends


@kernel
def split_words(data: Bytes, offsets: Integers, vocabulary: Vocabulary) -> Words:
    """The words of texts that have been through `spell_out`."""
    slots, hashes = vocabulary
    ids, in_capitals = np.empty(len(data) // 2, np.uint16), np.empty(len(data) // 2, np.bool_)
    ends, count = np.zeros(len(offsets), np.int64), 0
    exclamations, questions = np.zeros_like(ends[1:]), np.zeros_like(ends[1:])
    for text in range(len(offsets) - 1):
        at = offsets[text]
        while at < offsets[text + 1]:
            end, kinds, hashed = _scan(data, at)
            if kinds & EMPHASIS:
                exclamations[text] += _count(data, at, end, ord("!"))
                questions[text] += _count(data, at, end, ord("?"))
            if kinds & PUNCTUATION:
                first, last = _strip(data, at, end)
                if 2 < last - first < end - at:  # Anything shorter is taken for an emoticon.
                    hashed = _hash(data, first, last)
            word = slots[_slot(slots, hashes, hashed)]
            if kinds & APOSTROPHE and word == UNKNOWN and _has_nt(data, at, end):
                word = UNKNOWN_NEGATION
            if end > at:
                ids[count], in_capitals[count] = word, kinds & (LOWER | UPPER) == UPPER
                count += 1
            at = end + 1
        ends[text + 1] = count
    return Words(ids[:count], in_capitals[:count], ends, exclamations, questions)


@inline
def _count_wide(data: Bytes) -> int:
    """How many characters take more than one byte."""
    count = 0
    for at in range(len(data)):
        count += data[at] >= 0xC0
    return count


@inline
def _decode(data: Bytes, at: int) -> tuple[int, int]:
    """The code point of the wide character at `at`, and where the next character starts."""
    width = 2 if data[at] < 0xE0 else 3 if data[at] < 0xF0 else 4
    point = data[at] & (0x7F >> width)
    for following in range(at + 1, at + width):
        point = point << 6 | data[following] & 0x3F
    return point, at + width


@inline
def _scan(data: Bytes, at: int) -> tuple[int, int, np.uint64]:
    """Read up to the next space: where it is, the kinds of byte on the way, and their hash."""
    kinds, hashed = 0, FNV_START
    while KINDS[data[np.uint64(at)]] != SPACE:
        kinds |= KINDS[data[np.uint64(at)]]
        hashed = (hashed ^ LOWERED[data[np.uint64(at)]]) * FNV_PRIME
        at += 1
    return at, kinds, hashed


@inline
def _hash(data: Bytes, start: int, end: int) -> np.uint64:
    hashed = FNV_START
    for at in range(start, end):
        hashed = (hashed ^ LOWERED[data[np.uint64(at)]]) * FNV_PRIME
    return hashed


@inline
def _slot(slots: Ids, hashes: Hashes, hashed: np.uint64) -> np.uint16:
    """The slot that holds this hash, or the empty one where it would go."""
    slot = np.uint16(hashed ^ hashed >> np.uint64(32))
    while (slots[slot] != UNKNOWN) & (hashes[slots[slot]] != hashed):
        slot = np.uint16(slot + 1)
    return slot


@inline
def _strip(data: Bytes, start: int, end: int) -> tuple[int, int]:
    while start < end and KINDS[data[start]] & PUNCTUATION:
        start += 1
    while start < end and KINDS[data[end - 1]] & PUNCTUATION:
        end -= 1
    return start, end


@inline
def _count(data: Bytes, start: int, end: int, byte: int) -> int:
    count = 0
    for at in range(start, end):
        count += data[at] == byte
    return count


@inline
def _has_nt(data: Bytes, start: int, end: int) -> bool:
    found = False
    for at in range(start + 1, end - 1):
        before, after = LOWERED[data[at - 1]], LOWERED[data[at + 1]]
        found |= (before == ord("n")) & (data[at] == ord("'")) & (after == ord("t"))
    return found
