"""Rebuild the shipped weights: python -m training.sentiment [--data DIR] [--lessons DIR]."""

from pathlib import Path
from typing import Annotated

import typer

from benchmarks.harness import DATA
from crowdtape.text.crypto.weights import SHIPPED
from training.sentiment.distil import distil, on_held_out
from training.sentiment.lessons import Lessons, prepare
from training.sentiment.teacher import Teacher


def rebuild(
    data: Annotated[Path, typer.Option(help="The folder of real data.")] = DATA,
    lessons: Annotated[
        Path | None, typer.Option(help="Keep the teacher's work here, or reuse it from here.")
    ] = None,
    out: Annotated[Path, typer.Option(help="The weights to write.")] = SHIPPED,
) -> None:
    """Train the teacher, then the small model, and report both on the held-out headlines."""
    if lessons and lessons.exists():
        taught = Lessons.load(lessons)
    else:
        taught = prepare(data, Teacher())
        if lessons:
            taught.save(lessons)
    weights = distil(taught)
    out.write_bytes(weights.to_bytes())
    print(on_held_out(taught, weights))


if __name__ == "__main__":
    typer.run(rebuild)
