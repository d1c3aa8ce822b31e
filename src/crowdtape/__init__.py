"""Record what the crowd says about crypto, forecast from it, and keep score.

`open` reads a store, and `load` takes DataFrames or files with no store at all. Nothing heavy is
imported until it is used.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from crowdtape.errors import (
    ClusterError,
    CrowdtapeError,
    InputError,
    NotEnoughDataError,
    StoreError,
)

if TYPE_CHECKING:
    from crowdtape.api import Crowd, Result, load, open, score, tag_coins

__all__ = [
    "ClusterError",
    "Crowd",
    "CrowdtapeError",
    "InputError",
    "NotEnoughDataError",
    "Result",
    "StoreError",
    "load",
    "open",
    "score",
    "tag_coins",
]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'crowdtape' has no attribute {name!r}")
    return getattr(import_module("crowdtape.api"), name)


def __dir__() -> list[str]:
    return __all__
