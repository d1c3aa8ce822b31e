"""`python -m benchmarks [NAME]...` runs each module's `races()` and prints a Markdown table."""

import importlib
import sys
from pathlib import Path

names = sys.argv[1:] or sorted(
    path.stem.removeprefix("bench_") for path in Path(__file__).parent.glob("bench_*.py")
)
print("| Job | Baseline | Its time | Ours | Ratio | Note |\n|---|---|--:|--:|--:|---|")
for name in names:
    for race in importlib.import_module(f"benchmarks.bench_{name}").races():
        theirs, ours = race.baseline_seconds, race.our_seconds
        times = f"{theirs:,.4g} s | {ours:,.3g} s | {theirs / ours:,.1f}×"
        print(f"| {race.job} | {race.baseline} | {times} | {race.note} |", flush=True)
