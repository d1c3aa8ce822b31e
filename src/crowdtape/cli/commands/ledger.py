"""`crowdtape ledger`."""

from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

from crowdtape.cli.options import AsOf, Json, Out, Store, open_tape
from crowdtape.cli.output import print_json, print_table, say, write
from crowdtape.errors import choose
from crowdtape.views.simulated import WARNING

if TYPE_CHECKING:
    from crowdtape.studies.ledger import TrackRecord
    from crowdtape.studies.tape import Tape

app = typer.Typer()
SHOWN = 10
COLUMNS = ("family", "label", "step", "forecast", "baseline_forecast", "actual", "status")


@app.command()
def ledger(
    *,
    family: Annotated[str | None, Option(help="Such as popularity or volatility.")] = None,
    days: Annotated[
        int | None, Option(min=1, max=100_000, help="Only forecasts made in the last days.")
    ] = None,
    replay: Annotated[
        bool, Option("--replay", help="Make the forecasts again, and exit with 1 if any differs.")
    ] = False,
    as_of: AsOf = None,
    out: Out = None,
    store: Store,
    json: Json = False,
) -> None:
    """Show how the live forecasts did against their baselines. --out writes every one."""
    from crowdtape.studies.ledger import LOSSES, last_retraining, track_record

    tape = open_tape(store, as_of, missing_ok=True)
    if family:
        choose(LOSSES, family, what="family of forecasts")
    if tape.simulated:
        say(WARNING)
    record = track_record(tape, family=family, days=days)
    if out:
        write(record.entries, out, simulated=tape.simulated)
    if record.entries.is_empty():
        say("No forecast has been recorded. `crowdtape run` records them as it makes them.")
    if replay and record.entries.height:
        _replay(tape, record, family, json)
    elif json:
        parts = {"models": record.models, "latest_day": record.latest_day}
        print_json(parts | {"retraining": last_retraining(tape), "simulated": tape.simulated})
    elif record.entries.height:
        _print(tape, record)


def _print(tape: "Tape", record: "TrackRecord") -> None:
    import polars as pl

    from crowdtape.studies.ledger import LOSSES, last_retraining

    for (family,), models in record.models.group_by("family", maintain_order=True):
        models = models.drop("family").select(
            pl.all() if models["step"].max() else pl.exclude("step")
        )
        print_table(models, title=f"{family}: loss is the {LOSSES[family]}")
        print()
    if record.latest_day.height:
        largest = record.latest_day.group_by("family", maintain_order=True).head(SHOWN)
        print_table(largest.select(COLUMNS), title="The latest day's largest outcomes")
    if last := last_retraining(tape):
        print(
            f"Retrained at {last['at'][:16]}: loss {last['loss']:.4f} against "
            f"{last['old_loss']:.4f} on {last['validated_on']:,} articles, so the "
            + ("new model took over." if last["replaced"] else "old model stayed.")
        )


def _replay(tape: "Tape", record: "TrackRecord", family: str | None, json: bool) -> None:
    from crowdtape.cli.progress import progress_bar
    from crowdtape.service.ledger import replay

    with progress_bar("replay", 1000) as show:
        replayed = replay(
            tape,
            family=family,
            start=record.entries["made_at"][0],
            progress=lambda done, total: show(1000 * done // total),
        )
    different = replayed.remove("same").select(
        "family", "label", "known_at", "forecast", "replayed"
    )
    if json:
        print_json({"forecasts": replayed.height, "different": different})
    else:
        print(f"{replayed['same'].sum():,} of {replayed.height:,} forecasts came out the same.")
    if different.height and not json:
        print_table(different.head(SHOWN))
        print("Erased posts, an undone import and another release each change a replay.")
    if different.height:
        raise typer.Exit(1)
