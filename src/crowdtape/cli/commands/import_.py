"""`crowdtape import`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from typer import Argument, Option

from crowdtape.cli.options import Json, Store, open_tape
from crowdtape.cli.output import plain, print_json, say
from crowdtape.errors import InputError

if TYPE_CHECKING:
    from crowdtape.importers.request import Imported

app = typer.Typer()
COUNTS = ("added", "repeated", "rejected")


@app.command()
def import_(
    paths: Annotated[list[Path], Argument(help="Files, or folders to search.")],
    kind: Annotated[
        Literal["posts", "articles", "candles", "series"] | None,
        Option(help="What the files hold, where their columns do not tell."),
    ] = None,
    coin: Annotated[
        str | None, Option(help="The coin of a price file, or a tag for every text.")
    ] = None,
    name: Annotated[str | None, Option(help="The name of a series; else its file's.")] = None,
    venue: Annotated[str | None, Option(help="The venue of a price file.")] = None,
    interval: Annotated[str | None, Option(help="The length of its candles, such as 1h.")] = None,
    timezone: Annotated[
        str | None, Option(help="The zone of times that name none, such as Europe/Berlin.")
    ] = None,
    date_order: Annotated[
        Literal["dmy", "mdy"] | None, Option(help="How to read 01/02/2024.")
    ] = None,
    encoding: Annotated[str | None, Option(help="Such as cp1252, if not UTF-8.")] = None,
    column: Annotated[
        list[str] | None, Option(metavar="FIELD=NAME", help="The column that holds a field.")
    ] = None,
    model: Annotated[str | None, Option(help="The sentiment scorer to use from now on.")] = None,
    store: Store = None,
    json: Json = False,
) -> None:
    """Add posts, articles, candles or daily series from CSV, JSON, JSON Lines or Parquet."""
    from crowdtape.cli.progress import progress_bar
    from crowdtape.importers.importing import import_file, plan
    from crowdtape.importers.request import ImportOptions

    options = ImportOptions(
        kind, coin, name, venue, interval, timezone, date_order, encoding, model, _pairs(column)
    )
    tape, results, failed = open_tape(store), [], False
    for file, its_options in plan(paths, options):
        try:
            with progress_bar(file.name, file.stat().st_size if file.exists() else 0) as progress:
                results.append(import_file(tape.store, file, its_options, progress=progress))
        except InputError as error:
            say(f"Error: {error}")
            failed = True
        else:
            (say if json else print)(_summary(results[-1]))
    totals = {key: sum(getattr(each, key) for each in results) for key in COUNTS}
    if json:
        print_json(
            {**totals, "files": [vars(each) | {"rejected": each.rejected} for each in results]}
        )
    elif len(results) > 1:
        print("In all: " + ", ".join(f"{count:,} {key}" for key, count in totals.items()))
    if totals["rejected"]:
        say("See the rejected rows with `crowdtape export rejects`.")
    if failed:
        raise typer.Exit(2)


def _pairs(columns: list[str] | None) -> dict[str, str]:
    for pair in columns or []:
        if "=" not in pair:
            raise InputError(f"--column {pair} names no field. Write it like --column text={pair}.")
    return dict(pair.split("=", 1) for pair in columns or [])


def _summary(result: "Imported") -> str:
    counts = ", ".join(f"{getattr(result, key):,} {key}" for key in COUNTS)
    reasons = [f"{count:,} rejected: {reason}" for reason, count in result.reasons.most_common()]
    return plain("\n  ".join([f"{result.file}: {result.kind}, {counts}", *result.notes, *reasons]))
