"""VADER's rules for the valence of a word among its neighbours.

Each rule keeps the reference's order of arithmetic, and its quirks, so that scores are equal.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crowdtape.text.buffers import Floats, Integers, inline, kernel
from crowdtape.text.vader.words import Ids, Words

CAPITALS_BOOST, NEGATION = 0.733, -0.74
FADING = (1.0, 0.95, 0.9)  # What is left of a booster one, two and three words back.

# The words that the rules name take the ids after the two of unknown words.
NAMED = "no or nor never so this without doubt least at very kind of but"
NO, OR, NOR, NEVER, SO, THIS, WITHOUT, DOUBT, LEAST, AT, VERY, KIND, OF, BUT = range(2, 16)
NOTHING = 0  # What lies beyond a text's ends acts as an unknown word.


class Lexicon(NamedTuple):
    """By word id: its valence (NaN if it has none), its boost, and whether it negates.

    Idioms and boosting phrases are rows of three ids and a value; a pair starts with -1.
    """

    valence: Floats
    boost: Floats
    negates: NDArray[np.bool_]
    idioms: Floats
    boosting_phrases: Floats
    last_phrase_word: int


class Window(NamedTuple):
    """The ids of a word, of the three before it and of the two after it."""

    back3: int
    back2: int
    back1: int
    word: int
    next1: int
    next2: int


@kernel
def word_valences(words: Words, lexicon: Lexicon) -> Floats:
    """The valence of each word, before "but" has its say."""
    ids, in_capitals, offsets = words.ids, words.in_capitals, words.offsets
    valences = np.zeros(len(ids))
    for text in range(len(offsets) - 1):
        start, end = offsets[text], offsets[text + 1]
        capitals_stand_out = not _all(in_capitals, start, end)
        for at in range(start, end):
            if np.isnan(lexicon.valence[ids[np.uint64(at)]]):
                continue
            window = _window(ids, at, start, end)
            if window.word == KIND and window.next1 == OF:
                continue
            valence = _after_no(window, lexicon.valence)
            if capitals_stand_out and in_capitals[at]:
                valence += _capitals(valence)
            for back in range(1, min(at - start, 3) + 1):
                earlier = ids[at - back]
                if np.isnan(lexicon.valence[earlier]):
                    stressed = capitals_stand_out and in_capitals[at - back]
                    valence += _boost(lexicon.boost[earlier], valence, stressed) * FADING[back - 1]
                    valence *= _negation(window, back, lexicon.negates[earlier])
                    if back == 3:
                        valence = _after_idioms(valence, window, lexicon)
            if window.back1 == LEAST and window.back2 != AT and window.back2 != VERY:
                valence *= NEGATION
            valences[at] = valence
    return valences


@kernel
def apply_but(words: Words, valences: Floats) -> None:
    """Halve the valences before a text's first "but", and add half to those after it."""
    ids, offsets = words.ids, words.offsets
    children = np.empty((len(ids), 2), np.int64)
    for text in range(len(offsets) - 1):
        for at in range(offsets[text], offsets[text + 1]):
            if ids[np.uint64(at)] == BUT:
                start, end = offsets[text], offsets[text + 1]
                _contrast(valences[start:end], at - start, children)
                break


@inline
def _all(flags: NDArray[np.bool_], start: int, end: int) -> bool:
    while start < end and flags[start]:
        start += 1
    return start == end


@inline
def _window(ids: Ids, at: int, start: int, end: int) -> Window:
    def word(index: int) -> int:
        return np.int64(ids[index]) if start <= index < end else NOTHING  # type: ignore[return-value]

    return Window(word(at - 3), word(at - 2), word(at - 1), word(at), word(at + 1), word(at + 2))


@inline
def _after_no(window: Window, valence: Floats) -> float:
    """The word's own valence: "no" negates what follows it, and then counts for nothing itself."""
    back3, back2, back1, word, next1, _ = window
    own: float = valence[word]
    next_has_valence = not np.isnan(valence[next1])
    if back1 == NO or back2 == NO or (back3 == NO and back1 in (OR, NOR)):
        return own * NEGATION
    return 0.0 if word == NO and next_has_valence else own


@inline
def _capitals(valence: float) -> float:
    return CAPITALS_BOOST if valence > 0 else -CAPITALS_BOOST


@inline
def _boost(boost: float, valence: float, stressed: bool) -> float:
    signed = -boost if valence < 0 else boost
    return signed + _capitals(valence) if boost and stressed else signed


@inline
def _negation(window: Window, back: int, negates: bool) -> float:
    """The factor that the word `back` places earlier puts on the valence."""
    back3, back2, back1 = window.back3, window.back2, window.back1
    if back == 2:
        if back2 == NEVER and back1 in (SO, THIS):
            return 1.25
        if back2 == WITHOUT and back1 == DOUBT:
            return 1.0
    if back == 3:
        if (back3 == NEVER and back2 in (SO, THIS)) or back1 in (SO, THIS):
            return 1.25
        if back3 == WITHOUT and DOUBT in (back2, back1):
            return 1.0
    return NEGATION if negates else 1.0


@inline
def _after_idioms(valence: float, window: Window, lexicon: Lexicon) -> float:
    """An idiom such as "the bomb" replaces the valence; a phrase such as "sort of" adds to it."""
    back3, back2, back1, word, next1, next2 = window
    for phrase in (  # The last that is an idiom wins.
        (-1, back3, back2),
        (back3, back2, back1),
        (-1, back2, back1),
        (back2, back1, word),
        (-1, back1, word),
        (-1, word, next1),
        (word, next1, next2),
    ):
        valence = _look_up(lexicon.idioms, phrase, lexicon.last_phrase_word, valence)
    for phrase in ((back3, back2, back1), (-1, back3, back2), (-1, back2, back1)):
        valence += _look_up(lexicon.boosting_phrases, phrase, lexicon.last_phrase_word, 0.0)
    return valence


@inline
def _look_up(phrases: Floats, phrase: tuple[int, int, int], last_word: int, value: float) -> float:
    """The phrase's value if it has one, else `value`."""
    first, second, third = phrase
    possible = (0 < second <= last_word) & (0 < third <= last_word)
    for row in range(len(phrases) if possible else 0):
        if (phrases[row, 0] == first) & (phrases[row, 1] == second) & (phrases[row, 2] == third):
            value = phrases[row, 3]
    return value


@kernel
def _contrast(valences: Floats, but: int, children: Integers) -> None:
    """For each word, scale the *first* that now has its valence, as the reference does.

    The reference searches the list each time. Here each valence has a heap of its positions.
    """
    size = 1
    for valence in valences:
        size += 4 * (valence != 0)
    keys, heaps = np.zeros(size), np.full(size, -1)
    for at in range(len(valences)):
        if valences[at] == 0:
            continue
        slot = _claim(keys, valences[at])
        children[at, 0] = children[at, 1] = -1
        first = _merge(children, heaps[slot], at)
        heaps[slot] = _merge(children, children[first, 0], children[first, 1])
        valences[first] *= 0.5 if first < but else 1.5
        slot = _claim(keys, valences[first])
        children[first, 0] = children[first, 1] = -1
        heaps[slot] = _merge(children, heaps[slot], first)


@inline
def _claim(keys: Floats, valence: float) -> int:
    """The slot of a valence in an open-addressed table where zero marks a free one."""
    slot = int(valence * 1e12) % len(keys)
    while keys[slot] != 0 and keys[slot] != valence:
        slot = (slot + 1) % len(keys)
    keys[slot] = valence
    return slot


@inline
def _merge(children: Integers, one: int, other: int) -> int:
    """Merge two skew heaps of positions (-1 is the empty one), and return the root."""
    if one < 0 or other < 0:
        return max(one, other)
    root = parent = min(one, other)
    other = max(one, other)
    while other >= 0:
        right = children[parent, 1]
        lower, other = (right, other) if 0 <= right < other else (other, right)
        children[parent, 1], children[parent, 0] = children[parent, 0], lower
        parent = lower
    return root
