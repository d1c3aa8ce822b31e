"""The options that every `crowdtape calls` command takes."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any

from typer import Option

from crowdtape.cli import options
from crowdtape.cli.output import print_json
from crowdtape.cli.progress import progress_bar


def _sources(
    *,
    coin: options.Coin = "BTC",
    threshold: Annotated[
        float, Option(help="The move that is a buy or a sell; 0.05 is 5%.")
    ] = 0.05,
    account_type: Annotated[
        list[str] | None, Option(help="Only influencer, media or company accounts. Repeatable.")
    ] = None,
    min_followers: Annotated[int, Option(help="Only accounts with this many followers.")] = 0,
    keyword: Annotated[list[str] | None, Option(help="Only posts with it. Repeatable.")] = None,
    posts_a_day: Annotated[int | None, Option(help="The most posts of a day to read.")] = None,
    embedder: Annotated[str | None, Option(help="An encoder other than DistilBERT.")] = None,
    venue: options.Venue = None,
    interval: options.Interval = None,
    as_of: options.AsOf = None,
    store: options.Store = None,
    json: options.Json = False,
) -> dict[str, Any]:
    from crowdtape.studies.calls_inputs import ALL_INPUTS, Inputs

    inputs = Inputs(
        account_types=account_type or (),
        min_followers=min_followers,
        keywords=keyword or (),
        venue=venue,
        interval=interval,
        threshold=threshold,
        posts_a_day=posts_a_day,
        embedder=embedder or ALL_INPUTS.embedder,
    )
    return {"tape": options.open_tape(store, as_of), "coin": coin, "inputs": inputs}


def shown_by(show: Callable[[Any], None]) -> Callable[[Callable[..., Any]], Callable[..., None]]:
    """Add the shared options to a command, and print the result that it returns.

    Its first parameter is given what every study of calls takes: tape, coin, inputs and progress.
    """
    shared = inspect.signature(_sources).parameters

    def decorate(command: Callable[..., Any]) -> Callable[..., None]:
        @wraps(command, assigned=("__name__", "__doc__"))
        def run(**given: Any) -> None:
            chosen = {name: given.pop(name) for name in shared}
            with progress_bar("Reading posts") as progress:
                result = command(_sources(**chosen) | {"progress": progress}, **given)
            (print_json if chosen["json"] else show)(result)

        _, *own = inspect.signature(command).parameters.values()
        signature = inspect.Signature([*own, *shared.values()])
        run.__signature__ = signature  # type: ignore[attr-defined]
        run.__annotations__ = {name: each.annotation for name, each in signature.parameters.items()}
        return run

    return decorate
