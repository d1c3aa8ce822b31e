"""Two one-core workers against one, on a Ray cluster on this machine. The target is 1.7 times."""

import tempfile
import time
from collections.abc import Callable, Iterator
from datetime import date
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import polars as pl

from benchmarks.bench_strategy import bitcoin_with_fear_and_greed
from benchmarks.bench_text import CLASSIFIER
from benchmarks.harness import DATA, Race, seconds
from crowdtape.cluster import connected, spread
from crowdtape.records import POSTS, TIME
from crowdtape.signals.scoring import Scoring
from crowdtape.store.store import Store
from crowdtape.strategy.comparison import Rules, compare
from crowdtape.studies.rescore import rescore
from tests.servers.nodes import nodes

POSTS_BY_SCORER = {"the default scorer": 1_500_000, "DistilBERT": 800}


def races() -> Iterator[Race]:
    if not find_spec("ray"):
        return
    one, two = _times(1), _times(2)
    for job in one:
        note = "libraries and models already loaded; the command shares the workers' machine"
        yield Race(f"{job}, on two one-core workers", "one worker", one[job], two[job], note)


def _times(workers: int) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as name, nodes() as cluster:
        folder, models = Path(name), _models()
        for _ in range(workers):
            cluster.add_worker()
        daily = bitcoin_with_fear_and_greed()
        backtest = partial(compare, daily, ["series_fear"], end=date(2023, 12, 31))

        def warm_up() -> None:
            backtest(start=date(2023, 12, 1), rules=Rules(seeds=1, placebos=0))
            for model in models.values():
                Scoring.load(model).score(POSTS, pl.DataFrame({"text": ["Warm"]}))

        warm_up()
        with connected(cluster.address):
            _on_each(warm_up, workers, folder)
            job = "Two-year strategy backtest, 5 seeds and 19 placebos"
            times = {job: seconds(lambda: backtest(start=date(2022, 1, 1)))}
            for scorer, model in models.items():
                store = _comments(folder / scorer, count := POSTS_BY_SCORER[scorer])
                job = f"Rescore {count:,} Reddit comments with {scorer}"
                times[job] = seconds(partial(rescore, store, POSTS, model))
        return times


def _models() -> dict[str, str]:
    """The workers reach nothing outside, so they are given the transformer as a folder."""
    if not find_spec("torch"):
        return {"the default scorer": "crypto"}
    from huggingface_hub import snapshot_download

    folder = snapshot_download(CLASSIFIER, allow_patterns=["*.json", "*.txt", "*.safetensors"])
    return {"the default scorer": "crypto", "DistilBERT": folder}


def _on_each(job: Callable[[], None], workers: int, folder: Path) -> None:
    """Each task waits for the others to begin, so no worker takes two."""

    def meet(number: int) -> None:
        (folder / f"worker{number}").touch()
        while len(list(folder.glob("worker*"))) < workers:
            time.sleep(0.05)
        job()

    list(spread(meet, range(workers)))


def _comments(folder: Path, count: int) -> Store:
    """Real comments, repeated under new ids where there are too few."""
    real = pl.read_ndjson(DATA / "posts" / "reddit-comments-2022.ndjson.zst")["body"]
    number = pl.int_range(count)
    at = pl.from_epoch(1_650_000_000 + number).cast(TIME)
    text = pl.lit(real.shuffle(seed=0)).gather(number % len(real))
    store = Store(folder)
    store.append(POSTS, pl.select(id=number, published_at=at, text=text, scorer=pl.lit("none")))
    return store
