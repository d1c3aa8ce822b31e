"""`python -m benchmarks [NAME]...` runs the races, and writes their rows into docs/speed.md.

A name is a module's, such as `text` for bench_text.py, or `interfaces` for the timings of every
command. Without names, all run.
"""

import importlib
import re
import sys
from pathlib import Path

from benchmarks.harness import Race

PAGE = Path(__file__).parents[1] / "docs" / "speed.md"
HEAD = "| Job | Baseline | Its time | Ours | Ratio | Note |\n|---|---|--:|--:|--:|---|"


def row(race: Race) -> str:
    theirs, ours = race.baseline_seconds, race.our_seconds
    ratio = f"{theirs / ours:,.1f}×"
    times = " | ".join(
        f"{each:,.0f} s" if each >= 100 else f"{each:.3g} s" for each in (theirs, ours)
    )
    return f"| {race.job} | {race.baseline} | {times} | {ratio} | {race.note} |"


def run(name: str) -> str:
    if name == "interfaces":
        return importlib.import_module("benchmarks.interfaces").table()
    races = importlib.import_module(f"benchmarks.bench_{name}").races()
    return "\n".join([HEAD, *map(row, races)])


def main(names: list[str]) -> None:
    modules = sorted(Path(__file__).parent.glob("bench_*.py"))
    for name in names or [*(path.stem.removeprefix("bench_") for path in modules), "interfaces"]:
        print(table := run(name), end="\n\n", flush=True)
        if table == HEAD:  # It lacks an optional library, so the last figures stay.
            continue
        page = PAGE.read_text(encoding="utf-8")
        before, after = re.split(rf"(?<=<!-- {name} -->\n)(?:\|.*\n)*", page)
        PAGE.write_text(f"{before}{table}\n{after}", encoding="utf-8")


if __name__ == "__main__":
    main(sys.argv[1:])
