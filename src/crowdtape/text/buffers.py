"""Runs compiled kernels over the UTF-8 bytes of a Polars column, on all cores."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple, TypeVar, cast

import numba
import numpy as np
import polars as pl
from numpy.typing import NDArray

T = TypeVar("T")
F = TypeVar("F", bound=Callable[..., object])

Bytes = NDArray[np.uint8]
Integers = NDArray[np.int64]
Floats = NDArray[np.float64]

CHUNK_ROWS = 4096  # Few enough that a chunk and its working arrays stay in the processor's cache.


class Buffers(NamedTuple):
    """Texts as Arrow lays them out: text i is `data[offsets[i]:offsets[i + 1]]`."""

    data: Bytes
    offsets: Integers


def kernel(function: F) -> F:
    """Compile `function` to run without the GIL, and keep the machine code on disk.

    Numba notices edits to the function's own file only, so a kernel calls no other file's code.
    """
    try:
        return cast(F, numba.njit(function, nogil=True, cache=True))
    except RuntimeError:  # Neither the package's folder nor the user's cache can be written.
        return cast(F, numba.njit(function, nogil=True))


def inline(function: F) -> F:
    """Compile a kernel's helper into its callers. It counts no references, so makes no array."""
    return cast(F, numba.njit(function, forceinline=True, _nrt=False))  # type: ignore[call-overload]


def buffers_of(texts: pl.Series) -> Buffers:
    """The bytes of `texts`, read-only. A null is an empty text."""
    array = texts.cast(pl.String).fill_null("").to_arrow(compat_level=pl.CompatLevel.oldest())
    _, offsets, data = array.buffers()
    buffers = Buffers(
        np.frombuffer(data, np.uint8),
        np.frombuffer(offsets, np.int64, count=len(array) + 1, offset=8 * array.offset),
    )
    for buffer in buffers:
        buffer.flags.writeable = False  # Or Numba would compile once for each kind.
    return buffers


def map_chunks(function: Callable[[Bytes, Integers], T], texts: pl.Series) -> list[T]:
    """`function(data, offsets)` for each run of CHUNK_ROWS texts, in order; at least one call."""

    def run(start: int) -> T:
        return function(*buffers_of(texts.slice(start, CHUNK_ROWS)))

    if len(texts) <= CHUNK_ROWS:
        return [run(0)]
    with ThreadPoolExecutor(pl.thread_pool_size()) as pool:
        return list(pool.map(run, range(0, len(texts), CHUNK_ROWS)))


def with_nulls_of(texts: pl.Series, values: pl.Series) -> pl.Series:
    """`values`, null wherever the text is."""
    return values.set(texts.is_null(), None) if texts.has_nulls() else values
