"""Options that go together are declared once, as the parameters of a function."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from inspect import Parameter, Signature, signature
from typing import Any, get_args


@dataclass(frozen=True)
class From:
    """A parameter `Annotated[T, From(make)]` stands for those of `make`, and gets its result."""

    make: Callable[..., Any]


def flattened(function: Callable[..., Any]) -> Callable[..., Any]:
    """`function` as Typer needs it, with each group's options in the place of its parameter."""
    makers: dict[str, Callable[..., Any]] = {}
    options: list[Parameter] = []
    for name, parameter in signature(function).parameters.items():
        if isinstance(mark := (None, *get_args(parameter.annotation))[-1], From):
            makers[name] = flattened(mark.make)
            options += signature(makers[name]).parameters.values()
        else:
            options.append(parameter.replace(kind=Parameter.KEYWORD_ONLY))

    @wraps(function, assigned=("__name__", "__doc__"))
    def run(**given: Any) -> Any:
        for name, make in makers.items():
            given[name] = make(**{each: given.pop(each) for each in signature(make).parameters})
        return function(**given)

    run.__signature__ = Signature(options)  # type: ignore[attr-defined]
    run.__annotations__ = {each.name: each.annotation for each in options}
    return run
