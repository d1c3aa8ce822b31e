"""`crowdtape rescore`."""

from typing import Annotated, Literal

import typer
from typer import Option

from crowdtape.cli.options import Cluster, Json, Store, open_tape
from crowdtape.cli.output import print_json

app = typer.Typer()


@app.command()
def rescore(
    *,
    model: Annotated[
        str | None, Option(help="The scorer to change to; else the newest version of today's.")
    ] = None,
    kind: Annotated[
        Literal["posts", "articles"] | None, Option(help="Only these, and not both.")
    ] = None,
    cluster: Cluster = None,
    store: Store,
    json: Json = False,
) -> None:
    """Score the stored texts with another scorer. If it is stopped, run it again to resume."""
    from crowdtape.cli.progress import progress_bar
    from crowdtape.studies import rescore as study

    tape, results = open_tape(store, missing_ok=True), []
    for name in [kind] if kind else study.TEXT_TABLES:
        with progress_bar(name) as progress:
            count, scoring = study.rescore(
                tape.store, study.TEXT_TABLES[name], model, progress=progress
            )
        results.append({"kind": name, "scored": count, "scorer": scoring.tag})
        if not json:
            print(f"{name}: {count:,} scored; all are now read with {scoring.tag}")
    if json:
        print_json(results)
