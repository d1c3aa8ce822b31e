"""`crowdtape sentiment`."""

from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from crowdtape.cli.options import Column, Encoding, Json, Model, day
from crowdtape.cli.output import print_json, print_table, say
from crowdtape.cli.progress import progress_bar
from crowdtape.errors import InputError

if TYPE_CHECKING:
    import polars as pl

app = typer.Typer(help="Compare scorers on your own labels, train on them, or explain a score.")

File = Annotated[Path, Argument(help="A table with a column of text and a column of labels.")]
LabelColumn = Annotated[str | None, Option(help="The column of labels, if it is not found.")]
Labels = Annotated[
    str | None, Option(help="What the labels mean, such as 0=negative,1=positive,2=neutral.")
]
TONES = {-1: "negative", 0: "neutral", 1: "positive"}


@app.command()
def evaluate(
    file: File,
    model: Annotated[
        list[str] | None, Option(help="A scorer to compare; else crypto and vader. Repeatable.")
    ] = None,
    column: Column = None,
    label_column: LabelColumn = None,
    labels: Labels = None,
    encoding: Encoding = None,
    json: Json = False,
) -> None:
    """Measure how well scorers agree with a file's labels."""
    from crowdtape.studies import sentiment

    rows = _read(file, column, label_column, labels, encoding)
    with progress_bar("Scoring"):
        table = sentiment.evaluate(rows["text"], rows["label"], models=model or ())
    (print_json if json else print_table)(table)


@app.command()
def train(
    file: File,
    out: Annotated[Path, Option(help="The model to write.")] = Path("sentiment.safetensors"),
    column: Column = None,
    label_column: LabelColumn = None,
    labels: Labels = None,
    until: Annotated[
        date | None,
        Option(parser=day, metavar="DAY", help="When the labels were made. Else today."),
    ] = None,
    encoding: Encoding = None,
    json: Json = False,
) -> None:
    """Adapt the default scorer to a file's labels."""
    from crowdtape.studies import sentiment

    if out.suffix != ".safetensors":
        raise InputError(f"Cannot write {out}: end its name with .safetensors.")
    rows = _read(file, column, label_column, labels, encoding)
    adapted = sentiment.train(rows["text"], rows["label"], until=until)
    adapted.save(out)
    if json:
        print_json({"out": out, "version": adapted.scorer.version, "trial": adapted.trial})
    else:
        print_table(adapted.trial, title="On a fifth of the rows, after training on the rest")
    before, after, _ = adapted.trial["macro_f1"]
    advice = "" if after > before else " It did no better than crypto in the trial: label more."
    say(f"Trained on all the rows. Use it with --model {out}.{advice}")


@app.command()
def explain(
    text: Annotated[str, Argument(help="A headline or post, in quotes.")],
    model: Model = None,
    json: Json = False,
) -> None:
    """Show which words decided a text's score."""
    from crowdtape.studies import sentiment

    found = sentiment.explain(text, model=model)
    if json:
        print_json(found)
        return
    words = found.words.with_columns(found.words["effect"].round(3))
    print_table(words, title=f"{found.sentiment:+.2f}, {TONES[found.sentiment_label]}")


def _read(
    file: Path, column: str | None, label: str | None, labels: str | None, encoding: str | None
) -> "pl.DataFrame":
    from crowdtape.importers.files import naming
    from crowdtape.importers.labelled import labelled_texts
    from crowdtape.importers.tables import read_table

    pairs = [pair.rpartition("=") for pair in labels.split(",")] if labels else []
    if not all(value for value, *_ in pairs):
        raise InputError(f"Cannot read --labels {labels}. Write it like 0=negative,1=positive.")
    meanings = {value: meaning.strip() for value, _, meaning in pairs}
    table = read_table(file, encoding=encoding)
    with naming(file):
        rows = labelled_texts(table, column=column, label_column=label, meanings=meanings)
    if rows.height < table.height:
        say(f"Left out {table.height - rows.height:,} rows that lack a text or a label.")
    return rows
