"""Sums the valences of a text's words into VADER's four scores."""

import math
import sys

import numpy as np

from crowdtape.text.buffers import Floats, inline, kernel
from crowdtape.text.vader.words import Words

SCORES = ("neg", "neu", "pos", "compound")

# The reference calls sum(), which makes up for rounding from Python 3.12 on. It shows in the
# score: a sum of 1e-16 takes the whole boost of exclamation marks, and a sum of 0 takes none.
COMPENSATED_SUM = sys.version_info >= (3, 12)


@kernel
def total_scores(words: Words, valences: Floats) -> Floats:
    """A row of SCORES for each text."""
    offsets = words.offsets
    scores = np.zeros((len(offsets) - 1, len(SCORES)))
    for text in range(len(scores)):
        if offsets[text] == offsets[text + 1]:
            continue
        total, positive, negative, neutral = _sums(valences, offsets[text], offsets[text + 1])
        emphasis = _emphasis(words.exclamations[text], words.questions[text])
        total += np.sign(total) * emphasis
        if positive > negative:
            positive += emphasis
        elif positive < negative:
            negative += emphasis
        whole = positive + negative + neutral
        scores[text, 0] = _round(negative / whole, 1e3)
        scores[text, 1] = _round(neutral / whole, 1e3)
        scores[text, 2] = _round(positive / whole, 1e3)
        scores[text, 3] = _round(total / math.sqrt(total * total + 15), 1e4)
    return scores


@inline
def _sums(valences: Floats, start: int, end: int) -> tuple[float, float, float, int]:
    """The sum of the valences, the weights of the positive and negative words, and the rest."""
    total = lost = positive = negative = 0.0
    neutral = end - start
    for at in range(start, end):
        valence = valences[np.uint64(at)]
        if valence == 0:
            continue
        larger, smaller = (total, valence) if abs(total) >= abs(valence) else (valence, total)
        total += valence
        lost += (larger - total) + smaller
        positive += valence + 1 if valence > 0 else 0.0
        negative += 1 - valence if valence < 0 else 0.0
        neutral -= 1
    return total + lost if COMPENSATED_SUM else total, positive, negative, neutral


@inline
def _emphasis(exclamations: int, questions: int) -> float:
    asking = 0.0 if questions < 2 else questions * 0.18 if questions < 4 else 0.96
    return min(exclamations, 4) * 0.292 + asking


@inline
def _round(value: float, scale: float) -> float:
    """Python's round(), which breaks a seeming tie by the exact product (found as Dekker does)."""
    scaled = value * scale
    nearest: float = np.rint(scaled)
    if abs(scaled - nearest) == 0.5:
        spread = value * (2**27 + 1)
        high = spread - (spread - value)
        error = (high * scale - scaled) + (value - high) * scale
        if error:
            nearest = scaled + math.copysign(0.5, error)
    return nearest / scale
