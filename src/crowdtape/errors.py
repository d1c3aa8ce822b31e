"""Faults that the user can put right. Each message names the cause and the remedy."""

from collections.abc import Mapping
from importlib.util import find_spec
from typing import TypeVar

T = TypeVar("T")
LIBRARIES = {"torch": "PyTorch", "transformers": "transformers", "ray": "Ray"}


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


def require(*modules: str, extra: str, by: str) -> None:
    """Unless `modules` are installed, give the command that installs the `extra` that has them."""
    if missing := [LIBRARIES[module] for module in modules if not find_spec(module)]:
        raise InputError(
            f"{by} needs {' and '.join(missing)}. "
            f"""In crowdtape's folder, run: pip install ".[{extra}]\""""
        )
