"""`crowdtape score`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from crowdtape.cli.options import Column, Encoding, Json, Out
from crowdtape.cli.output import print_json, print_table, say, write_table

app = typer.Typer()
ROWS_SHOWN = 20


@app.command()
def score(
    file: Annotated[Path, Argument(help="A CSV, JSON, JSON Lines or Parquet file of texts.")],
    out: Out = None,
    model: Annotated[
        str | None, Option(help="crypto (the default), vader, finbert, a model's name or its path.")
    ] = None,
    column: Column = None,
    clean: Annotated[bool, Option("--clean", help="Take out HTML and links first.")] = False,
    encoding: Encoding = None,
    json: Json = False,
) -> None:
    """Add sentiment (-1 to 1) and sentiment_label (-1, 0, 1) to each row of a file."""
    from crowdtape.cli.progress import progress_bar
    from crowdtape.importers.files import naming
    from crowdtape.importers.labelled import text_column
    from crowdtape.importers.tables import read_table
    from crowdtape.studies.sentiment import score_table

    table = read_table(file, encoding=encoding, typed=not out or out.suffix.lower() != ".csv")
    with naming(file):
        column = text_column(table, column)
    with progress_bar(file.name):
        scored = score_table(table, column=column, model=model, clean=clean)
    if out:
        write_table(scored, out)
    if json:
        print_json({"rows": scored.height, "column": column, "out": out} if out else scored)
    elif not out:
        print_table(scored[[column, "sentiment", "sentiment_label"]].head(ROWS_SHOWN))
    where = f"into {out}" if out else "(keep them all with --out)"
    say(f"Scored the column {column!r} of {scored.height:,} rows {where}.")
