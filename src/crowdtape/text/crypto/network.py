"""The network's forward pass: a convolution over words, pooling, and one hidden layer.

A word's share of each filter does not depend on the text, so it is multiplied out once, when the
weights are loaded. Reading a word is then three look-ups and additions. Memory sets the pace, so
the shares are 16-bit integers.

Headlines and posts use words differently, so each has an output of its own. A third output, the
log odds that the text is a post, blends the two.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crowdtape.text.buffers import Integers, inline, kernel
from crowdtape.text.crypto.tokens import Keys

Singles = NDArray[np.float32]

UNKNOWN, EDGE, FIRST_WORD = 0, 1, 2  # Rows of the word vectors. Every name is UNKNOWN.
AS_HEADLINE, AS_POST, POST_ODDS = OUTPUTS = range(3)
PASSAGE = 48  # A longer text is read in equal passages, as long as those seen in training.


class Network(NamedTuple):
    """Weights laid out for reading."""

    slots: NDArray[np.int32]  # A hash table of positions in `keys`; -1 is free.
    keys: Keys  # Those past the end of `shares` have a tone and no vector.
    tones: Singles  # What each key adds to the score directly, from a user's own labels.
    shares: NDArray[np.int16]  # By word, place (before, at or after the centre) and filter.
    hidden: Singles  # By pooled filter and unit. The last row is the bias.
    output: Singles  # By unit and output. The last row is the bias.


@inline
def _slot(slots: NDArray[np.int32], keys: Keys, key: np.uint64) -> int:
    at = int(np.int64(key >> np.uint64(24))) & (len(slots) - 1)
    while slots[at] >= 0 and keys[slots[at]] != key:
        at = (at + 1) & (len(slots) - 1)
    return at


@kernel
def index_keys(keys: Keys) -> NDArray[np.int32]:
    """The hash table for `keys`."""
    slots = np.full(1 << int(np.log2(len(keys) + 1) + 2), -1, np.int32)
    for position, key in enumerate(keys):
        slots[_slot(slots, keys, key)] = position
    return slots


@inline
def _look_up(net: Network, keys: Keys, rows: Integers) -> tuple[int, float]:
    """Write the rows of a text's words; return their number, and the words' own tone.

    A run of unknown words is one row, so that the length of a name tells nothing.
    """
    count, tone = 0, 0.0
    for key in keys:
        position = net.slots[_slot(net.slots, net.keys, key)]
        row = UNKNOWN
        if position >= 0:
            tone += net.tones[position]
            row = position + FIRST_WORD if position + FIRST_WORD < len(net.shares) else UNKNOWN
        if row != UNKNOWN or count == 0 or rows[count - 1] != UNKNOWN:
            rows[count] = row
            count += 1
    return count, tone / np.sqrt(max(len(keys), 1))


@inline
def _pool(shares: NDArray[np.int16], rows: Integers, pooled: Singles) -> None:
    """Write each filter's greatest response, then each filter's mean response."""
    filters = shares.shape[2]
    pooled[:] = 0
    greatest, mean, weight = pooled[:filters], pooled[filters:], np.float32(1 / len(rows))
    for at in range(len(rows)):
        before = shares[rows[at - 1] if at > 0 else EDGE, 0]
        centre = shares[rows[at], 1]
        after = shares[rows[at + 1] if at + 1 < len(rows) else EDGE, 2]
        for f in range(filters):
            total = np.float32(before[f]) + np.float32(centre[f]) + np.float32(after[f])
            response = max(total, np.float32(0))
            greatest[f] = max(greatest[f], response)
            mean[f] += weight * response


@inline
def _output(net: Network, units: Singles, which: int) -> float:
    total = net.output[-1, which]
    for unit in range(len(units)):
        total += max(units[unit], np.float32(0)) * net.output[unit, which]
    return float(total)


@inline
def _judge(net: Network, pooled: Singles, units: Singles) -> float:
    for unit in range(len(units)):
        units[unit] = net.hidden[-1, unit]
    for at in range(len(pooled)):
        for unit in range(len(units)):
            units[unit] += pooled[at] * net.hidden[at, unit]
    post = float(1 / (1 + np.exp(-_output(net, units, POST_ODDS))))
    return (1 - post) * _output(net, units, AS_HEADLINE) + post * _output(net, units, AS_POST)


@kernel
def read(net: Network, keys: Keys, bounds: Integers) -> Singles:
    """Each text's score, not yet clipped. The network says nothing where it knows no word."""
    scores, rows = np.zeros(len(bounds) - 1, np.float32), np.empty(len(keys), np.int64)
    pooled = np.empty(len(net.hidden) - 1, np.float32)
    units = np.empty(len(net.output) - 1, np.float32)
    for text in range(len(scores)):
        count, score = _look_up(net, keys[bounds[text] : bounds[text + 1]], rows)
        passages = 0 if count == 1 and rows[0] == UNKNOWN else -(-count // PASSAGE)
        for part in range(passages):
            _pool(
                net.shares, rows[part * count // passages : (part + 1) * count // passages], pooled
            )
            score += _judge(net, pooled, units) / passages
        scores[text] = score
    return scores
