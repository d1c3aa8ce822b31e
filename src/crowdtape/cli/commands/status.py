"""`crowdtape status`."""

from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

from crowdtape.cli.options import AsOf, Json, Store, open_tape
from crowdtape.cli.output import plain, print_json, print_table
from crowdtape.views.simulated import titled

if TYPE_CHECKING:
    from crowdtape.studies.status import Status

app = typer.Typer()
GAPS_SHOWN = 10
UNITS = {"d": 86_400, "h": 3_600, "min": 60}


@app.command()
def status(
    *,
    check: Annotated[
        bool, Option("--check", help="Exit with 1 unless the service runs and no source is dead.")
    ] = False,
    as_of: AsOf = None,
    store: Store,
    json: Json = False,
) -> None:
    """Show what is stored, and each source's freshness, rate, gaps and last error."""
    import polars as pl

    from crowdtape.studies.markets import markets
    from crowdtape.studies.status import holdings, scorers, status

    tape = open_tape(store, as_of, missing_ok=True)
    health, tables, candles = status(tape), holdings(tape), markets(tape)
    if json:
        about = {"store": tape.store.root, "simulated": tape.simulated, "running": health.running}
        print_json(
            about | vars(health) | {"tables": tables, "markets": candles, "scorers": scorers(tape)}
        )
    else:
        print(plain(titled(f"Store: {tape.store.root}", tape.simulated)))
        if tables.is_empty():
            print("It is empty. Fill it with `crowdtape run` or `crowdtape import FILE`.")
        else:
            print_table(
                tables.with_columns((pl.col("bytes") / 1e6).round(2)).rename({"bytes": "MB"})
            )
        for kind, scorer in scorers(tape).items():
            print(plain(f"The {kind} are scored by {scorer}."))
        if candles.height:
            print_table(candles, title="\nCandles")
        _print_sources(health)
    if check and (health.dead or not health.running):
        raise typer.Exit(1)


def _print_sources(health: "Status") -> None:
    import polars as pl

    from crowdtape.studies.status import NOT_RUNNING

    if health.sources.is_empty():
        return
    ago = pl.col("silent_seconds").map_elements(lambda seconds: f"{_long(seconds)} ago", pl.String)
    table = health.sources.select(
        "source", "state", ago.fill_null("never").alias("last heard"), "per_hour", "gaps"
    )
    print_table(table.rename({"per_hour": "rows an hour"}), title="\nSources and jobs")
    for row in health.sources.iter_rows(named=True):
        words = [f"{row['error_at']:%Y-%m-%d %H:%M}: {row['error']}"] if row["error"] else []
        words += [row["remedy"]] if row["remedy"] not in (None, NOT_RUNNING) else []
        words += [f"Next try at {row['retry_at']:%H:%M:%S}."] if row["retry_at"] else []
        if words:
            print(plain(f"{row['source']}, {' '.join(words)}"))
    if not health.running:
        print(NOT_RUNNING)
    if health.gaps.height:
        title = "\nGaps of the last week (`crowdtape backfill` fills what it can)"
        print_table(health.gaps.head(GAPS_SHOWN), title=title)


def _long(seconds: int) -> str:
    unit = next((unit for unit, size in UNITS.items() if seconds >= 2 * size), "s")
    return f"{seconds // UNITS.get(unit, 1)} {unit}"
