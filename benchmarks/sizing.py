"""`python -m benchmarks.sizing` scales what Reddit comments cost here up to a billion of them."""

import os
import tempfile
import time
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path

import polars as pl

from benchmarks.bench_text import CLASSIFIER
from benchmarks.harness import DATA
from crowdtape.importers.importing import import_file
from crowdtape.importers.intake import read_texts
from crowdtape.importers.request import ImportOptions
from crowdtape.records import LINKS, POSTS, SCORES
from crowdtape.signals.scoring import Scoring
from crowdtape.store.store import Store
from crowdtape.studies.rescore import rescore

BILLION, TRANSFORMER_SAMPLE = 10**9, 500
DUMP = DATA / "posts" / "reddit-comments-2022.ndjson.zst"


def cpu_seconds(job: Callable[[], object]) -> float:
    started = time.process_time()
    job()
    return time.process_time() - started


def costs(folder: Path) -> tuple[dict[str, tuple[float, float]], dict[str, float]]:
    """For one post: the CPU seconds of each job and of its shared part, and the bytes stored."""
    import_file(warm := Store(folder / "warm"), DUMP, ImportOptions())
    rows, store = warm.scan(POSTS).collect(), Store(folder / "store")
    vader, default = Scoring.load("vader"), Scoring.load("crypto")
    vader.score(POSTS, rows[:1])
    importing = cpu_seconds(lambda: import_file(store, DUMP, ImportOptions()))
    reading = cpu_seconds(lambda: read_texts(POSTS, rows, default))
    other = Store(folder / "other")
    other.append(POSTS, rows.with_columns(scorer=pl.lit(vader.tag)))
    rescoring = cpu_seconds(lambda: rescore(other, POSTS, default.model))
    scoring = cpu_seconds(lambda: default.score(POSTS, rows))
    jobs = {"Import": (importing, reading), "Rescore, default scorer": (rescoring, scoring)}
    if find_spec("torch"):
        (transformer := Scoring.load(CLASSIFIER)).score(POSTS, rows[:1])
        sample = rows.sample(TRANSFORMER_SAMPLE, seed=0)
        slow = cpu_seconds(lambda: transformer.score(POSTS, sample)) * rows.height / sample.height
        jobs["Rescore, DistilBERT"] = (slow + rescoring - scoring, slow)
    sizes = {
        "Posts and their links": store.extent(POSTS).bytes + store.extent(LINKS).bytes,
        "Each further scorer": other.extent(SCORES).bytes,
    }
    return (
        {job: (whole / rows.height, part / rows.height) for job, (whole, part) in jobs.items()},
        {table: size / rows.height for table, size in sizes.items()},
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        os.environ["CROWDTAPE_CACHE"] = name
        jobs, sizes = costs(Path(name))
    print("| Job | Posts a CPU second | Core-hours | Of those, not shared | Hours, 64 workers |")
    print("|---|--:|--:|--:|--:|")
    for job, (whole, shared) in jobs.items():
        hours, alone = whole * BILLION / 3600, (whole - shared) * BILLION / 3600
        wall = max(alone, (hours - alone) / 64)
        print(f"| {job} | {1 / whole:,.0f} | {hours:,.1f} | {alone:,.1f} | {wall:,.1f} |")
    print("\n| Table | Bytes a post, and so GB for a billion |\n|---|--:|")
    for table, size in sizes.items():
        print(f"| {table} | {size:,.0f} |")
