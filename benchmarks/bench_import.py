"""Importing, tagging and scoring millions of comments, against the blog's cleaning and scoring.

The comments are the real ones repeated, each with its own id, time and an added word.
CROWDTAPE_BENCH_COMMENTS sets how many; the default is the blog's 7 million.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl
from bs4 import BeautifulSoup
from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

from benchmarks.harness import DATA, Race, seconds

COMMENTS = int(os.environ.get("CROWDTAPE_BENCH_COMMENTS", "7000000"))
SAMPLE = 30_000
MODELS = ("vader", "crypto")
FIRST, YEARS = 1_420_070_400, 7 * 365 * 86_400  # From 2015 on.
# A child's peak memory starts at its parent's, so a small process starts the import.
MEASURED = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True); "
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


def races() -> Iterator[Race]:
    real = pl.read_ndjson(DATA / "posts/reddit-comments-2022.ndjson.zst")
    theirs = _blog_seconds(real["body"].drop_nulls().sample(SAMPLE, seed=0)) * COMMENTS / SAMPLE
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "comments.ndjson")
        write_comments(real, file, 1_000)
        for model in MODELS:
            import_comments(file, model)  # Compiles, if this is the first use.
        write_comments(real, file, COMMENTS)
        for model in MODELS:
            ours, peak = import_comments(file, model)
            yield Race(
                f"Import, tag and score {COMMENTS:,} comments with `{model}`",
                "The blog's cleaning and VADER loop alone",
                theirs,
                ours,
                f"Peak memory {peak / 1e9:.2f} GB. Baseline timed on {SAMPLE:,} and scaled up",
            )
        yield from (_tenfold(real, file, shuffled=shuffled) for shuffled in (False, True))


def _tenfold(real: pl.DataFrame, file: Path, *, shuffled: bool) -> Race:
    """Time grows no faster than the input if this race is not lost."""
    runs = []
    for count in (real.height, 10 * real.height):
        write_comments(real, file, count, shuffled=shuffled)
        runs.append(import_comments(file, "vader"))
    (small, least), (large, peak) = runs
    return Race(
        f"Import {10 * real.height:,} comments, {'shuffled' if shuffled else 'in time order'}",
        "Ten imports of a tenth as many",
        10 * small,
        large,
        f"Peak memory {peak / 1e9:.2f} GB, against {least / 1e9:.2f} GB",
    )


def write_comments(real: pl.DataFrame, file: Path, count: int, *, shuffled: bool = False) -> None:
    """`count` comments as a Pushshift dump, spread evenly over seven years."""
    numbers = np.random.default_rng(0).permutation(count) if shuffled else np.arange(count)
    words = real["body"].str.extract(r"\b([a-z]{4,9})\b").drop_nulls().unique(maintain_order=True)
    with file.open("wb") as out:
        for some in map(pl.Series, np.array_split(numbers, count // real.height + 1)):
            real[some % real.height].with_columns(
                id="c" + some.cast(pl.String),
                created_utc=FIRST + some * YEARS // count,
                body=pl.col("body") + " " + words[(some + some // real.height) % len(words)],
            ).write_ndjson(out)


def import_comments(file: Path, model: str) -> tuple[float, int]:
    """The seconds and the peak bytes of `crowdtape import` into a new store, start-up included."""
    store = file.with_name("store")
    command = ["-m", "crowdtape", "import", file, "--model", model, "--store", store]
    started = time.perf_counter()
    printed = subprocess.check_output([sys.executable, "-c", MEASURED, sys.executable, *command])
    taken = time.perf_counter() - started
    shutil.rmtree(store)
    assert b" 0 repeated, 0 rejected" in printed, printed
    return taken, int(printed.split()[-1]) * (1 if sys.platform == "darwin" else 1024)


def _blog_seconds(sample: pl.Series) -> float:
    texts, analyzer = sample.to_list(), SentimentIntensityAnalyzer()
    with warnings.catch_warnings(action="ignore"):  # Of texts that look like a link.
        return seconds(lambda: [analyzer.polarity_scores(blog_cleaning(text)) for text in texts])


def blog_cleaning(text: str) -> str:
    """The blog's steps, in its order."""
    text = re.sub(r"[^\w\s.,!?'\"-]", "", BeautifulSoup(text, "html.parser").get_text())
    text = re.sub(r"\s+([.,!?])", r"\1", re.sub(r"\s+", " ", text.strip()))
    return re.sub(r"www.\w+.com", "", re.sub(r"\s+", " ", text.strip()))
