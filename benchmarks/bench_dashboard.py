"""Each page's data with 10 million posts stored against 100,000, under collection and watchers.

Both stores are made up, from real tweets: 10,000 a day, a tenth with a link, beside 100 articles a
day and 1,000 days of hourly candles.
"""

import statistics
import tempfile
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import datetime, timedelta

import httpx
import numpy as np
import polars as pl

import crowdtape
from benchmarks.bench_live import Crowd, service
from benchmarks.harness import DATA, Race, seconds
from crowdtape.records import ARTICLES, COVERAGE, DAY, LINKS, POSTS, TIME
from crowdtape.service.simulation import simulate
from crowdtape.store.store import Store
from crowdtape.web.pages import PAGES, Page
from tests.standins.bluesky import Bluesky

POSTS_A_DAY, ARTICLES_A_DAY = 10_000, 100
SMALL_DAYS, LARGE_DAYS = 10, 1000
WATCHERS, SECONDS_BETWEEN_POLLS, ROUNDS = 50, 3, 12
LISTED = [page for page in PAGES if page.listed]


def races() -> Iterator[Race]:
    tweets = crowdtape.load(posts=DATA / "posts/tweets-btc-2017-2021.jsonl.zst").posts()
    small, large = (_time_pages(tweets, days) for days in (SMALL_DAYS, LARGE_DAYS))
    for page in LISTED:
        (first, usual), (first_large, usual_large) = small[page.path], large[page.path]
        yield Race(
            f"{page.title} page's data, 10 million posts, {WATCHERS} watchers",
            "100,000 posts",
            usual,
            usual_large,
            f"Median; the aim is 0.5×. Its very first request: {first_large:.2f} s against "
            f"{first:.2f} s",
        )


def _time_pages(tweets: pl.DataFrame, days: int) -> dict[str, tuple[float, float]]:
    """For each page, the seconds of its first request and of a usual one."""
    with tempfile.TemporaryDirectory() as folder, Bluesky() as standin:
        fill(folder, tweets, days)
        with (
            service(standin, folder) as url,
            httpx.Client(base_url=url, trust_env=False, timeout=300) as client,
        ):
            first = {page.path: _fetch(client, page) for page in LISTED}
            client.get("/api/backtest")
            with _busy(url, Crowd(standin)):
                rounds = []
                for _ in range(ROUNDS):
                    time.sleep(SECONDS_BETWEEN_POLLS)
                    rounds.append({page.path: _fetch(client, page) for page in LISTED})
    return {path: (first[path], statistics.median(r[path] for r in rounds)) for path in first}


def _fetch(client: httpx.Client, page: Page) -> float:
    """The slow backtest fills in by itself, and no page waits for it."""

    def ask() -> None:
        for panel in (panel for panel in page.panels if not panel.slow):
            reply = client.get(f"/api/{panel.name}")
            assert reply.status_code in (200, 404), reply.text

    return seconds(ask)


@contextmanager
def _busy(url: str, crowd: Crowd) -> Iterator[None]:
    """Jetstream's usual rate, and browsers that poll as the page's script does."""
    done = threading.Event()

    def speak() -> None:
        while not done.wait(0.25):
            crowd.speak(120)

    def watch(number: int) -> None:
        etag = ""
        time.sleep(number * SECONDS_BETWEEN_POLLS / WATCHERS)
        with httpx.Client(base_url=url, trust_env=False, timeout=300) as client:
            while not done.wait(SECONDS_BETWEEN_POLLS):
                headers = {"Prefer": "wait=0", "If-None-Match": etag}
                reply = client.get(LISTED[number % len(LISTED)].path, headers=headers)
                etag = reply.headers.get("etag", etag)

    with ThreadPoolExecutor(WATCHERS + 1) as pool:
        work = [pool.submit(speak), *(pool.submit(watch, each) for each in range(WATCHERS))]
        try:
            yield
        finally:
            done.set()
    for each in work:
        each.result()


def fill(folder: str, tweets: pl.DataFrame, days: int) -> None:
    crowd, rng = crowdtape.open(folder), np.random.default_rng(0)
    store, now = crowd.tape.store, crowd.tape.store.clock()
    hour = now.replace(minute=0, second=0, microsecond=0)
    crowd.add(simulate(hour, days=LARGE_DAYS).candles, venue="simulated")
    crowd.add(tweets.tail(1).select("text", published_at=now - days * DAY))  # Chooses the scorer.
    for ago in range(days, 0, -SMALL_DAYS):
        _add_days(store, tweets, now - ago * DAY, rng)
    starts = pl.datetime_range((now - days * DAY).date(), now.date(), eager=True).dt
    spans = pl.DataFrame({"start": starts.replace_time_zone("UTC"), "source": "files"})
    spans = spans.with_columns(end=pl.col("start") + DAY, known_at="start")
    store.append(COVERAGE, spans.with_columns(kind=pl.lit("posts")))


def _add_days(
    store: Store, tweets: pl.DataFrame, start: datetime, rng: np.random.Generator
) -> None:
    def stamped(a_day: int, prefix: str) -> pl.DataFrame:
        count = a_day * SMALL_DAYS
        at = pl.lit(start, TIME) + timedelta(days=1) / a_day * pl.row_index()
        rows = tweets[rng.integers(tweets.height, size=count)]
        name = pl.format(f"{prefix}{start:%Y%m%d}-{{}}", pl.row_index())
        return rows.with_columns(id=name, published_at=at, known_at=at, network=None)

    posts, articles = stamped(POSTS_A_DAY, "post"), stamped(ARTICLES_A_DAY, "page")
    articles = articles.with_columns(
        title="text", publisher=pl.lit("news.example"), url="https://news.example/" + pl.col("id")
    )
    links = posts.gather_every(10).select("author", "published_at", "known_at", post_id="id")
    newest = np.arange(links.height) * articles.height // links.height
    linked = articles[(newest - rng.geometric(0.1, links.height)).clip(0)]
    store.append(ARTICLES, articles)
    store.append(LINKS, links.with_columns(article_id=linked["id"], url=linked["url"]))
    store.append(POSTS, posts)
