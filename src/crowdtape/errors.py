"""Faults that the user can put right. Each message names the cause and the remedy."""

import json
import shlex
import sys
from collections.abc import Mapping
from importlib.util import find_spec
from typing import TypeVar

T = TypeVar("T")
LIBRARIES = {"torch": "PyTorch", "transformers": "transformers", "ray": "Ray"}


class CrowdtapeError(Exception):
    """Base of every error that crowdtape raises on purpose."""


class InputError(CrowdtapeError, ValueError):
    """A file, option or value cannot be used as given."""


class MissingExtraError(InputError):
    """What was asked for needs an extra that is not installed."""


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
        raise MissingExtraError(f"{by} needs {' and '.join(missing)}. {_how_to_install(extra)}")


def _how_to_install(extra: str) -> str:
    """Whoever installed from a git URL or a wheel has no checkout, so name that source again."""
    from importlib.metadata import distribution

    source = json.loads(distribution("crowdtape").read_text("direct_url.json") or "{}")
    pip = f"{shlex.quote(sys.executable)} -m pip"
    if vcs := source.get("vcs_info"):
        url = f"{vcs['vcs']}+{source['url']}@{vcs['commit_id']}"
    elif "archive_info" in source:
        url = source["url"]
    else:
        return f"""In crowdtape's folder, run: {pip} install ".[{extra}]\""""
    return f'Run: {pip} install "crowdtape[{extra}] @ {url}"'
