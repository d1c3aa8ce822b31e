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
from crowdtape.studies import sentiment
from crowdtape.web.app import create_app

COIN = "DOGE"
"""No model's design was chosen on its prices."""
PRICES = DATA / "prices/coinmarketcap-2017-2021/doge.csv"
TWEETS = DATA / "posts/tweets-btc-2017-2021.jsonl.zst"
LABELS = DATA / "labels/stocktwits-crypto.csv.gz"
SIGNAL = DATA / "series/fear-greed-2018-2023.csv.gz"
FEATURES = "def features(days):\n    return days[['close']].rolling(7).mean()\n"
SMALL_SHARE = 50

Files = dict[str, Path]


class Job(NamedTuple):
    command: str | None
    call: Callable[[Crowd, Files], object] | None = None
    route: str | None = None


def ask(method: str, *arguments: object, **options: object) -> Callable[[Crowd, Files], object]:
    return lambda crowd, _: getattr(crowd, method)(*arguments, **options)


def _import(_: Crowd, files: Files) -> object:
    return crowdtape.open(tempfile.mkdtemp(dir=files["folder"])).add(files["posts"], coin=COIN)


def _score(name: str) -> Callable[[Crowd, Files], object]:
    return lambda _, files: crowdtape.score(pl.read_ndjson(files[name])["tweet"])


def _labelled(study: Callable[..., object]) -> Callable[[Crowd, Files], object]:
    return lambda _, files: study(*pl.read_csv(files["labels"])["text", "label"])


def _audit(crowd: Crowd, files: Files) -> object:
    return crowd.audit(pl.read_csv(files["signal"]), COIN, end="2021-02-27")


JOBS = (
    Job("--help"),
    Job("init --print"),
    Job("status", route="stored"),
    Job("import {posts} --coin DOGE --store {folder}/other", _import),
    Job("score {ten}", _score("ten")),
    Job("score {posts} --out {folder}/out.parquet", _score("posts")),
    Job("sentiment explain plunges", lambda *_: sentiment.explain("plunges")),
    Job("sentiment evaluate {labels}", _labelled(sentiment.evaluate)),
    Job("sentiment train {labels} --out {folder}/model.safetensors", _labelled(sentiment.train)),
    Job("export posts --out {folder}/out.parquet", ask("posts")),
    Job("export articles --out {folder}/out.parquet", ask("articles")),
    Job("export links --out {folder}/out.parquet"),
    Job("export candles --coin DOGE", ask("candles", COIN)),
    Job("export signals --coin DOGE", ask("signals", COIN), "signals"),
    Job("export series"),
    Job("export coverage"),
    Job("export rejects", ask("rejects")),
    Job("top", ask("top"), "stories"),
    Job("popularity predict"),
    Job("popularity backtest", ask("popularity_backtest")),
    Job(
        "popularity compare --models count,linear-3 --chart {folder}/chart.html",
        ask("popularity_compare", models=["count", "linear-3"]),
    ),
    Job("popularity explore"),
    Job("popularity train --save {folder}/model.json"),
    Job("volatility forecast --coin DOGE", ask("volatility", COIN), "volatility"),
    Job("volatility backtest --coin DOGE", ask("volatility_backtest", COIN), "backtest"),
    Job(
        "volatility compare --coin DOGE --model default --model garch",
        ask("volatility_compare", COIN, models=["default", "garch"]),
    ),
    Job("volatility explain --coin DOGE", ask("volatility_explain", COIN)),
    Job("strategy backtest --coin DOGE", ask("strategy_backtest", COIN)),
    Job("strategy export --coin DOGE"),
    Job("audit signal {signal} --coin DOGE --end 2021-02-27", _audit),
    Job("audit features {folder}/features.py --coin DOGE"),
    Job("calls today --coin DOGE", ask("call", COIN), "call"),
    Job("calls backtest --coin DOGE", ask("calls_backtest", COIN)),
    Job("calls explain --coin DOGE"),
    Job(
        "calls reproduce --coin DOGE --feature words --model naive-bayes --sample 900",
        ask("calls_reproduce", COIN, features=["words"], models=["naive-bayes"], sample=900),
    ),
    Job("frames show", ask("frames"), "frames"),
    Job("frames compare", ask("frames_compare"), "frames_change"),
    Job("frames momentum --coin DOGE", ask("frames_momentum", COIN)),
    Job("frames inspect"),
    Job("frames fit", ask("frames_fit")),
    Job("frames assign --out {folder}/out.parquet"),
    Job("ledger", ask("track_record"), "record"),
    Job(
        "report --coin DOGE --out {folder}/report.html",
        lambda crowd, files: crowd.report(files["folder"] / "report.html", COIN),
    ),
    *(Job(None, route=name) for name in ("story", "attention", "sources", "health")),
    Job("frames add mining --words miner,hashrate"),
    Job("frames rename mining miners"),
    Job("frames remove miners"),
    Job("frames fit --clusters 10", ask("frames_fit", clusters=10)),
    Job("rescore --model vader"),
    Job("erase --author utrust"),
    Job("undo {posts}"),
)


def table() -> str:
    small, large = map(_time_all, (SMALL_SHARE, 1))
    rows = ["| Job | Command | Memory | Python | Web |", "|---|--:|--:|--:|--:|"]
    for job, *sizes in zip(JOBS, small, large, strict=True):
        cells = (" / ".join(pair) if pair[0] else "" for pair in zip(*sizes, strict=True))
        rows.append(f"| {_name(job)} | {' | '.join(cells)} |")
    return "\n".join(rows)


def _name(job: Job) -> str:
    words = re.sub(r" --coin \S+| (--\w+ )?\{\S+| --end \S+", "", job.command or "")
    return f"`{words or f'/api/{job.route}'}`" + ", ten lines" * ("{ten}" in (job.command or ""))


def _time_all(step: int) -> list[tuple[str, ...]]:
    with tempfile.TemporaryDirectory() as folder:
        posts, labels = Path(folder, "tweets.jsonl"), Path(folder, "labels.csv")
        pl.read_ndjson(TWEETS, infer_schema_length=None).gather_every(step).write_ndjson(posts)
        pl.read_csv(LABELS).gather_every(step).write_csv(labels)
        Path(folder, "features.py").write_text(FEATURES)
        files = {"posts": posts, "labels": labels, "signal": SIGNAL, "folder": Path(folder)}
        files["ten"] = Path(folder, "ten.jsonl")
        pl.read_ndjson(posts, n_rows=10).write_ndjson(files["ten"])
        crowd = crowdtape.open(store := Path(folder) / "store")
        crowd.add([PRICES, posts], coin=COIN)
        return [
            (
                *(_command(job.command.format(**files), store) if job.command else ("", "")),
                _warm(lambda job=job: job.call(crowd, files)) if job.call else "",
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
    query = {"id": crowd.top().table["id"][0]} if name == "story" else {"coin": COIN}

    def fetch() -> None:
        with TestClient(create_app(crowd.tape.store), base_url="http://localhost") as client:
            assert client.get(f"/api/{name}", params=query).status_code in (200, 404)

    return _warm(fetch)


def _warm(job: Callable[[], object]) -> str:
    """Slow jobs run once: their imports are a small part."""
    first = seconds(job)
    return f"{first if first > 5 else seconds(job):.2f}"
