"""A method's keywords, checked and made into the arguments of what it calls."""

from collections.abc import Callable
from difflib import get_close_matches
from inspect import signature
from typing import Any

from crowdtape.errors import InputError

SUPPLIED = {"tape", "source"}


class KeywordError(InputError, TypeError):
    """Also a `TypeError`, as Python's own complaint would be."""


def arguments(
    options: dict[str, Any], target: Callable[..., Any], **groups: Callable[..., Any]
) -> dict[str, Any]:
    """`options` for `target`. Each of `groups`, in order, makes one argument of those it takes."""
    known = {name for each in (target, *groups.values()) for name in signature(each).parameters}
    _check(options, sorted(known - SUPPLIED - set(groups)))
    left = dict(options)
    if isinstance(left.get("text"), str):
        left["text"] = [left["text"]]
    for name, make in groups.items():
        left[name] = make(
            **{key: left.pop(key) for key in signature(make).parameters if key in left}
        )
    return left


def _check(options: dict[str, Any], known: list[str]) -> None:
    for name in options:
        if name not in known:
            near = "".join(f" Did you mean {each}?" for each in get_close_matches(name, known, n=1))
            raise KeywordError(
                f"There is no keyword {name!r} here.{near} Choose from: {', '.join(known)}."
            )
