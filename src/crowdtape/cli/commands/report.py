"""`crowdtape report`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from crowdtape.cli.options import Days, Known
from crowdtape.cli.output import say
from crowdtape.errors import InputError

app = typer.Typer()


@app.command()
def report(
    *,
    out: Annotated[Path, Option(help="The .html file to write.")] = Path("report.html"),
    days: Days,
    tape: Known,
) -> None:
    """Write the top stories and every study, with charts and verdicts, as one HTML file."""
    if out.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"Cannot write {out}: end its name with .html.")
    from crowdtape.cli.progress import progress_bar
    from crowdtape.studies.report import gather
    from crowdtape.views.report import save_report

    with progress_bar("Running the studies") as progress:
        found = gather(tape, progress=progress, **days)
    save_report(found, out)
    for name, part in found.parts.items():
        if part.lack:
            say(f"Left out {name}: {part.lack}")
    say(f"Wrote {out}.")
