"""`crowdtape backfill`."""

from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument

from crowdtape.cli.collecting import Only, SourceUrls, prepare
from crowdtape.cli.options import End, Json, Start, Store
from crowdtape.cli.output import INTERRUPTED, plain, print_json, say

if TYPE_CHECKING:
    from crowdtape.service.backfill import Backfilled
    from crowdtape.sources.source import Span

app = typer.Typer()
GAPS_SHOWN = 5


@app.command()
def backfill(
    *,
    names: Annotated[
        list[str] | None, Argument(metavar="[SOURCE]...", help="Else all that are enabled.")
    ] = None,
    start: Start = None,
    end: End = None,
    only: Only = None,
    source_url: SourceUrls = None,
    store: Store,
    json: Json = False,
) -> None:
    """Fetch history, by default of the last week. The same command resumes it."""
    from crowdtape.cli.progress import progress_bar
    from crowdtape.service.backfill import backfill

    opened, config, sources = prepare(store, [*(names or []), *(only or [])], source_url or [])
    with progress_bar("backfill", 1000) as show:
        results = backfill(
            opened, config, sources, start=start, end=end, progress=lambda x: show(int(x * 1000))
        )
    if json:
        print_json([_fields(each) for each in results])
    for each in results:
        (say if json else print)(_summary(each))
    states = {each.state for each in results}
    if "stopped" in states:
        raise typer.Exit(INTERRUPTED)
    if "failed" in states:
        say("What was fetched is stored. Run the same command to go on from there.")
    if "failed" in states or states == {"no history"}:
        raise typer.Exit(2)


def _fields(result: "Backfilled") -> dict[str, object]:
    return vars(result) | {
        "asked": result.asked._asdict(),
        "heard": [span._asdict() for span in result.heard],
        "gaps": [span._asdict() for span in result.gaps],
        "share": result.share,
    }


def _summary(result: "Backfilled") -> str:
    if result.state == "no history":
        return plain(f"{result.source}: {result.error}")
    share = int(result.share * 1000) / 1000  # Never round a gap away.
    lines = [
        f"{result.source}: {result.state}, {result.rows:,} new rows, "
        f"covering {share:.1%} of {_times(result.asked)}",
        *(f"not covered: {_times(gap)}" for gap in result.gaps[:GAPS_SHOWN]),
    ]
    if (more := len(result.gaps) - GAPS_SHOWN) > 0:
        lines.append(f"and {more:,} more gaps (see --json)")
    return plain("\n  ".join([*lines, *filter(None, [result.error])]))


def _times(span: "Span") -> str:
    return f"{span.start:%Y-%m-%d %H:%M} to {span.end:%Y-%m-%d %H:%M}"
