"""`crowdtape import`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from typer import Argument, Option

from crowdtape.cli.options import Cluster, Encoding, Json, Store, Timezone, open_tape
from crowdtape.cli.output import plain, print_json, print_table, say
from crowdtape.errors import InputError

if TYPE_CHECKING:
    from crowdtape.importers.request import Imported, ImportOptions
    from crowdtape.studies.tape import Tape

app = typer.Typer()


@app.command()
def import_(
    *,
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
    timezone: Timezone = None,
    date_order: Annotated[
        Literal["dmy", "mdy"] | None, Option(help="How to read 01/02/2024.")
    ] = None,
    decimal: Annotated[
        Literal[".", ","] | None, Option(help="The decimal mark, where 1,234 could be either.")
    ] = None,
    encoding: Encoding = None,
    column: Annotated[
        list[str] | None, Option(metavar="FIELD=NAME", help="The column that holds a field.")
    ] = None,
    model: Annotated[
        str | None, Option(help="The scorer of this kind of text from now on.")
    ] = None,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Show how the files are understood, and store nothing.")
    ] = False,
    cluster: Cluster = None,
    store: Store,
    json: Json = False,
) -> None:
    """Add posts, articles, candles or daily series from files: CSV, JSON, Parquet, Excel, RSS."""
    from crowdtape.importers.importing import plan
    from crowdtape.importers.request import ImportOptions

    options = ImportOptions(
        *(kind, coin, name, venue, interval, timezone, date_order, encoding, model),
        columns=_pairs(column),
        decimal=decimal,
    )
    tape, outcomes = open_tape(store, missing_ok=True), []
    for file, its_options in plan(paths, options):
        outcomes.append(result := _import(tape, file, its_options, dry_run=dry_run))
        if result:
            (say if json else print)(_summary(result, dry_run=dry_run))
        if result and dry_run and not json:
            _show_reading(result)
    _close(list(filter(None, outcomes)), dry_run=dry_run, json=json)
    if not all(outcomes):
        raise typer.Exit(2)


def _import(
    tape: "Tape", file: Path, options: "ImportOptions", *, dry_run: bool
) -> "Imported | None":
    """What became of one file; None if it is refused, in which case the others go on."""
    from crowdtape.cli.progress import progress_bar
    from crowdtape.importers.importing import import_file, preview_file

    read = preview_file if dry_run else import_file
    try:
        with progress_bar(file.name, file.stat().st_size if file.exists() else 0) as progress:
            return read(tape.store, file, options, progress=progress)
    except InputError as error:
        say(f"Error: {error}")
        return None


def _close(results: list["Imported"], *, dry_run: bool, json: bool) -> None:
    totals = {key: sum(getattr(each, key) for each in results) for key in _counts(dry_run)}
    if json:
        files = [vars(each) | {"rejected": each.rejected} for each in results]
        print_json({**totals, "files": files})
    elif len(results) > 1:
        print("In all: " + ", ".join(f"{count:,} {key}" for key, count in totals.items()))
    if dry_run:
        say("This was a dry run: nothing was stored.")
    elif totals["rejected"]:
        say("See the rejected rows with `crowdtape export rejects`.")


def _counts(dry_run: bool) -> tuple[str, ...]:
    return ("read", "rejected") if dry_run else ("added", "repeated", "rejected")


def _pairs(columns: list[str] | None) -> dict[str, str]:
    for pair in columns or []:
        if "=" not in pair:
            raise InputError(f"--column {pair} names no field. Write it like --column text={pair}.")
    return dict(pair.split("=", 1) for pair in columns or [])


def _summary(result: "Imported", *, dry_run: bool) -> str:
    counts = ", ".join(f"{getattr(result, key):,} {key}" for key in _counts(dry_run))
    reasons = [f"{count:,} rejected: {reason}" for reason, count in result.reasons.most_common()]
    return plain("\n  ".join([f"{result.file}: {result.kind}, {counts}", *result.notes, *reasons]))


def _show_reading(result: "Imported") -> None:
    import polars as pl

    print(f"  {result.format}; layout: {result.layout}")
    print(f"  from {result.first:%Y-%m-%d %H:%M} to {result.last:%Y-%m-%d %H:%M} UTC")
    for field, names in result.columns.items():
        print(plain(f"  {field} <- {', '.join(names)}"))
    print_table(pl.DataFrame(result.first_rows).with_columns(pl.col(pl.String).str.head(70)))
