"""`crowdtape erase`."""

from typing import Annotated

import typer
from typer import Argument, Option

from crowdtape.cli.options import Json, Store, open_tape
from crowdtape.cli.output import print_json

app = typer.Typer()


@app.command()
def erase(
    *,
    ids: Annotated[
        list[str] | None, Argument(metavar="[ID]...", help="As `export posts` gives them.")
    ] = None,
    author: Annotated[
        list[str] | None, Option(help="Erase every post of this author. Repeatable.")
    ] = None,
    store: Store,
    json: Json = False,
) -> None:
    """Erase posts from disk for good, with any that their networks have deleted."""
    from crowdtape.studies.erasing import erase_posts

    tape = open_tape(store)
    count = erase_posts(tape, ids=ids or [], authors=author or [])
    if json:
        print_json({"erased": count})
    elif not count:
        print("No stored post was to be erased. `crowdtape export posts` shows ids and authors.")
    else:
        print(f"Erased {count:,} post{'' if count == 1 else 's'}. No import can undo that.")
