"""`crowdtape undo`."""

from typing import Annotated

import typer
from typer import Argument, Option

from crowdtape.cli.options import Json, Store, open_tape
from crowdtape.cli.output import plain, print_json, print_table, say

app = typer.Typer()


@app.command()
def undo(
    *,
    which: Annotated[
        str | None, Argument(metavar="[IMPORT]", help="Its file, or its id. Else list them.")
    ] = None,
    force: Annotated[
        bool, Option("--force", help="Also remove rows shared with a file that is gone.")
    ] = False,
    store: Store,
    json: Json = False,
) -> None:
    """Take back an import, or list those that can be taken back."""
    from crowdtape.importers.history import import_table
    from crowdtape.importers.undo import undo_import

    tape = open_tape(store)
    if which is None:
        (print_json if json else print_table)(import_table(tape.store))
        say("Take one back with `crowdtape undo ID`.")
        return
    result = undo_import(tape.store, which, force=force)
    if json:
        print_json(result)
        return
    print(plain(f"{result.origin}: {result.removed:,} rows removed"))
    for origin in result.reread:
        print(plain(f"  {origin} had some of the same rows, and gave them again"))
    for origin in result.missing:
        print(plain(f"  {origin} lost the rows that it shared, as its file is gone"))
