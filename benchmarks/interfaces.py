"""Every job through its command, its Python call and its web route, on a small and a large store.

A command's time includes starting Python; its peak memory is beside it. Python calls and routes
are timed in one process, the second time that they are asked, with no kept answer.
"""

import os
import re
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import polars as pl
from fastapi.testclient import TestClient

import crowdtape
from benchmarks.harness import DATA, seconds
from crowdtape import Crowd
from crowdtape.web.app import create_app

COIN = "DOGE"
"""No model's design was chosen on its prices."""
PRICES = DATA / "prices/coinmarketcap-2017-2021/doge.csv"
TWEETS = DATA / "posts/tweets-btc-2017-2021.jsonl.zst"
LABELS = DATA / "labels/stocktwits-crypto.csv.gz"
SIGNAL = DATA / "series/fear-greed-2018-2023.csv.gz"
FEATURES = "def features(days):\n    return days[['close']].rolling(7).mean()\n"
SMALL_SHARE = 50


class Job(NamedTuple):
    command: str
    call: Callable[[Crowd], object] | None = None
    route: str | None = None


JOBS = (
    Job("--help"),
    Job("status", route="stored"),
    Job("import {posts} --coin DOGE --store {folder}/other"),
    Job("score {posts} --out {folder}/out.parquet"),
    Job("sentiment explain plunges"),
    Job("sentiment evaluate {labels}"),
    Job("sentiment train {labels} --out {folder}/model.safetensors"),
    Job("export posts --out {folder}/out.parquet", Crowd.posts),
    Job("export articles --out {folder}/out.parquet", Crowd.articles),
    Job("export candles --coin DOGE", lambda crowd: crowd.candles(COIN)),
    Job("export signals --coin DOGE", lambda crowd: crowd.signals(COIN), "signals"),
    Job("top", Crowd.top, "stories"),
    Job("popularity predict"),
    Job("popularity backtest", Crowd.popularity_backtest),
    Job("popularity compare --models count,linear-3 --chart {folder}/chart.html"),
    Job("popularity explore"),
    Job("popularity train --save {folder}/model.json"),
    Job("volatility forecast --coin DOGE", lambda crowd: crowd.volatility(COIN), "volatility"),
    Job("volatility backtest --coin DOGE", lambda c: c.volatility_backtest(COIN), "backtest"),
    Job("volatility compare --coin DOGE --model default --model garch"),
    Job("volatility explain --coin DOGE", lambda crowd: crowd.volatility_explain(COIN)),
    Job("strategy backtest --coin DOGE", lambda crowd: crowd.strategy_backtest(COIN)),
    Job("strategy export --coin DOGE"),
    Job("audit signal {signal} --coin DOGE --end 2021-02-27"),
    Job("audit features {folder}/features.py --coin DOGE"),
    Job("calls today --coin DOGE", lambda crowd: crowd.call(COIN), "call"),
    Job("calls backtest --coin DOGE", lambda crowd: crowd.calls_backtest(COIN)),
    Job("calls explain --coin DOGE"),
    Job("calls reproduce --coin DOGE --feature words --model naive-bayes --sample 900"),
    Job("frames show", Crowd.frames, "frames"),
    Job("frames compare", Crowd.frames_compare, "frames_change"),
    Job("frames momentum --coin DOGE", lambda crowd: crowd.frames_momentum(COIN)),
    Job("frames inspect"),
    Job("frames fit", Crowd.frames_fit),
    Job("ledger", Crowd.track_record, "record"),
    Job("report --coin DOGE --out {folder}/report.html"),
    Job("frames fit --clusters 10"),
    Job("rescore --model vader"),
    Job("erase --author utrust"),
    Job("undo {posts}"),
)


def table() -> str:
    small, large = map(_time_all, (SMALL_SHARE, 1))
    rows = ["| Job | Command | Memory | Python | Web |", "|---|--:|--:|--:|--:|"]
    for job, *sizes in zip(JOBS, small, large, strict=True):
        cells = (" / ".join(pair) if pair[0] else "" for pair in zip(*sizes, strict=True))
        name = re.sub(r" --coin \S+| (--\w+ )?\{\S+| --end \S+", "", job.command)
        rows.append(f"| `{name}` | {' | '.join(cells)} |")
    return "\n".join(rows)


def _time_all(step: int) -> list[tuple[str, ...]]:
    with tempfile.TemporaryDirectory() as folder:
        posts, labels = Path(folder, "tweets.jsonl"), Path(folder, "labels.csv")
        pl.read_ndjson(TWEETS, infer_schema_length=None).gather_every(step).write_ndjson(posts)
        pl.read_csv(LABELS).gather_every(step).write_csv(labels)
        Path(folder, "features.py").write_text(FEATURES)
        places = {"posts": posts, "labels": labels, "signal": SIGNAL, "folder": folder}
        crowd = crowdtape.open(Path(folder) / "store")
        crowd.add([PRICES, posts], coin=COIN)
        return [
            (
                *_command(job.command.format(**places), Path(folder) / "store"),
                _warm(lambda job=job: job.call(crowd)) if job.call else "",
                _route(job.route, crowd) if job.route else "",
            )
            for job in JOBS
        ]


def _command(words: str, store: Path) -> tuple[str, str]:
    settings = os.environ | {"CROWDTAPE_STORE": str(store), "CROWDTAPE_SETTINGS": os.devnull}
    timed = [sys.executable, "-c", _MEASURE, sys.executable, "-m", "crowdtape", *shlex.split(words)]
    started = time.perf_counter()
    done = subprocess.run(timed, env=settings, capture_output=True, text=True)
    assert not done.returncode, done.stderr
    return f"{time.perf_counter() - started:.1f}", f"{int(done.stdout) >> 10:,}"


_MEASURE = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""
"""A small go-between, since a child of this process would start out as large as it is."""


def _route(name: str, crowd: Crowd) -> str:
    def ask() -> None:
        with TestClient(create_app(crowd.tape.store), base_url="http://localhost") as client:
            assert client.get(f"/api/{name}", params={"coin": COIN}).status_code in (200, 404)

    return _warm(ask)


def _warm(job: Callable[[], object]) -> str:
    """Slow jobs run once: their imports are a small part."""
    first = seconds(job)
    return f"{first if first > 5 else seconds(job):.2f}"
