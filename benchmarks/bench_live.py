"""The live service under load, against a stand-in of Jetstream on loopback.

The stream is made up: its posts are real tweets and headlines, in frames of our own.
"""

import itertools
import multiprocessing
import os
import re
import resource
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager

import httpx
import orjson
import polars as pl

from benchmarks.harness import DATA, Race
from crowdtape.records import POSTS
from crowdtape.service.config import Config
from crowdtape.service.recorder import Recorder
from crowdtape.sources.source import Delivery, Span
from crowdtape.store.erasure import erase
from crowdtape.store.store import Store
from tests.service.fakes import DAY, START, Clock
from tests.standins.bluesky import Bluesky

RATE = 20 * 480
BACKLOG_SECONDS, LOAD_SECONDS = 10, 25
KEPT_SHARE = 0.01
PAPER_SECONDS = 600
COMMITS_A_DAY, POSTS_A_COMMIT = 6, 3200
STEP = DAY / COMMITS_A_DAY


def races() -> Iterator[Race]:
    yield from _firehose()
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as alone:
        yield from alone.submit(_month).result()


def _tweets() -> list[str]:
    tweets = pl.read_ndjson(DATA / "posts" / "tweets-btc-2017-2021.jsonl.zst", n_rows=20_000)
    return tweets["tweet"].to_list()


class Crowd:
    """Only events that pass Jetstream's filter: 2 in 10 are reposts and 1 in 10 a deletion."""

    def __init__(self, standin: Bluesky) -> None:
        lines = (DATA / "payloads/bluesky/jetstream_v1_2026-07-04.jsonl").read_bytes().splitlines()
        records = (orjson.loads(line).get("commit", {}).get("record", {}) for line in lines)
        self.chatter = itertools.cycle([record for record in records if record.get("text")])
        self.tweets, self.numbers = itertools.cycle(_tweets()), itertools.count()
        self.standin, self.last = standin, standin.post("hello")

    def speak(self, events: int) -> None:
        for number in itertools.islice(self.numbers, events):
            did = f"did:plc:u{number % 50_000}"
            if number % round(1 / KEPT_SHARE) == 0:
                link = f"https://news.example/{number % 4999}"
                self.standin.post(f"{next(self.tweets)} #bitcoin", did=did, link=link)
            elif number % 10 in (2, 3):
                self.standin.repost(self.last, did=did)
            elif number % 10 == 4:
                self.standin.delete(self.last)
            else:
                record = next(self.chatter)
                parts = {name: record[name] for name in ("facets", "embed") if name in record}
                self.last = self.standin.post(record["text"], did=did, **parts)

    def keep_up(self, seconds: float) -> None:
        started, said = time.monotonic(), 0
        while (elapsed := time.monotonic() - started) < seconds:
            self.speak(due := int(elapsed * RATE) - said)
            said += due
            time.sleep(0.02)


@contextmanager
def service(standin: Bluesky, folder: str) -> Iterator[str]:
    command = [sys.executable, "-m", "crowdtape", "run", "--port", "0", "--store", folder]
    command += ["--only", "bluesky", "--source-url", f"bluesky={standin.url}"]
    plain = dict.fromkeys(("CROWDTAPE_SETTINGS", "CROWDTAPE_CACHE"), os.devnull)
    plain["CROWDTAPE_BLUESKY__FIRST_HOURS"] = "0"
    with subprocess.Popen(
        command, env=os.environ | plain, stderr=subprocess.PIPE, text=True
    ) as run:
        try:
            yield re.search(r"http://\S+", run.stderr.readline() + run.stderr.readline())[0]
        finally:
            run.terminate()


def _until(done: Callable[[], object]) -> float:
    started = time.monotonic()
    while not done():
        if time.monotonic() - started > 120:
            raise TimeoutError("The service fell behind for good.")
        time.sleep(0.25)
    return time.monotonic() - started


def _firehose() -> Iterator[Race]:
    with tempfile.TemporaryDirectory() as folder, Bluesky() as standin:
        crowd, store, probes = Crowd(standin), Store(folder), itertools.count()

        def to_ranking(url: str) -> float:
            """Seconds from a post to its article's row in the dashboard's ranking."""
            site = f"probe{next(probes)}.example"
            standin.post("bitcoin probe", link=f"https://{site}/story")
            asking = f"{url}api/stories?publisher={site}"
            return _until(
                lambda: httpx.get(asking, trust_env=False, timeout=60).json().get("stories")
            )

        with service(standin, folder) as url:
            _until(lambda: standin.requests)
            crowd.speak(RATE // 10)
            to_ranking(url)  # Everything is loaded after this.
            load = threading.Thread(target=crowd.keep_up, args=[LOAD_SECONDS])
            load.start()
            delays = []
            while load.is_alive():
                delays.append(to_ranking(url))

            backlog = Crowd(Bluesky())  # Made beforehand, then let go all at once.
            backlog.numbers, backlog.standin._keys = crowd.numbers, standin._keys
            backlog.speak(RATE * BACKLOG_SECONDS)
            last = "bluesky:" + backlog.standin.post("bitcoin, at last")
            shift = len(standin.events)
            standin.events += [e | {"seq": e["seq"] + shift} for e in backlog.standin.events]
            seconds = _until(lambda: store.scan(POSTS).filter(id=last).collect().height)
    events = RATE * BACKLOG_SECONDS
    yield Race(
        f"Read, filter, score and commit a backlog of {events:,} Jetstream events",
        "their arrival at 20 times the usual 480 a second",
        BACKLOG_SECONDS,
        seconds,
        f"{events / seconds:,.0f} a second; the stand-in shares the machine",
    )
    yield Race(
        f"From a post to the ranking, under {RATE:,} events a second: slowest of {len(delays)}",
        "the paper's 10-minute batches",
        PAPER_SECONDS,
        max(delays),
        f"median {statistics.median(delays):.1f} s",
    )


def _month() -> list[Race]:
    """30 days of commits, with deletions, and an erasure a day."""
    tweets, seconds, peaks = pl.Series(_tweets()), [], []
    with tempfile.TemporaryDirectory() as folder:
        store = Store(folder, clock=Clock(), grace_hours=0)  # Its hours would not be simulated.
        recorder = Recorder(store, Config(), "bluesky", "posts")
        for step in range(30 * COMMITS_A_DAY):
            store.clock.now = START + (step + 1) * STEP
            delivery, started = _delivery(step, tweets), time.perf_counter()
            recorder.commit([delivery])
            seconds.append(time.perf_counter() - started)
            if (step + 1) % COMMITS_A_DAY == 0:
                erase(store, at_once=False)
                peaks.append(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024)
        rows = store.extent(POSTS).rows
    week = 7 * COMMITS_A_DAY
    return [
        Race(
            f"Commit {POSTS_A_COMMIT:,} posts in the last week of a simulated month: median",
            "the same in its second week",
            statistics.median(seconds[week : 2 * week]),
            statistics.median(seconds[-week:]),
            f"{rows:,} posts; peak {peaks[13]:.0f} MB by day 14, {peaks[-1]:.0f} MB by day 30",
        )
    ]


def _delivery(step: int, tweets: pl.Series) -> Delivery:
    start, first = START + step * STEP, step * POSTS_A_COMMIT
    number = pl.int_range(first, first + POSTS_A_COMMIT)
    at = start + (number - first) * (STEP / POSTS_A_COMMIT)
    rows = pl.select(
        id=pl.format("bluesky:post{}", number),
        published_at=at,
        known_at=at,
        network=pl.lit("bluesky"),
        author=pl.format("did:plc:u{}", number % 50_000),
        text=pl.lit(tweets).gather(number % len(tweets)),
        links=pl.when(number % 3 == 0).then(pl.format("https://news.example/{}", number // 30)),
    )
    deleted = (*rows["id"][:32], *(f"bluesky:unkept{first + n}" for n in range(1000)))
    return Delivery(rows, deleted_posts=deleted, cursor=str(step), span=Span(start, start + STEP))
