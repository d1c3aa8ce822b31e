"""Faults that the user can put right. Each message names the cause and the remedy."""

from collections.abc import Mapping
from typing import TypeVar

T = TypeVar("T")


class CrowdtapeError(Exception):
    """Base of every error that crowdtape raises on purpose."""


class InputError(CrowdtapeError, ValueError):
    """A file, option or value cannot be used as given."""


class NotEnoughDataError(CrowdtapeError):
    """The question is sound, but too little is known to answer it."""


class StoreError(CrowdtapeError):
    """The store cannot be opened or written."""


class ClusterError(CrowdtapeError):
    """The cluster cannot be reached, or cannot do the work."""


def choose(table: Mapping[str, T], name: str, *, what: str) -> T:
    """Look `name` up in `table`, or say which names there are."""
    if name not in table:
        raise InputError(f"There is no {what} named {name!r}. Choose from: {', '.join(table)}.")
    return table[name]
