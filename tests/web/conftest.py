import threading
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

import httpx
import pytest

from crowdtape.web.server import Dashboard

NOON = datetime(2024, 3, 5, 12, tzinfo=UTC)
NASTY = "<img src=x onerror=window.hacked=1> Bitcoin <script>window.hacked=1</script>"


@contextmanager
def serving(store):
    dashboard = Dashboard(store, host="127.0.0.1", port=0)
    thread = threading.Thread(target=dashboard.run)
    thread.start()
    try:
        with httpx.Client(base_url=dashboard.url, trust_env=False, timeout=120) as client:
            yield client
    finally:
        dashboard.server.should_exit = True
        thread.join()


@pytest.fixture
def serve():
    """Start a real server on a store, and give a client of it."""
    return serving


@pytest.fixture
def share(store, add_rows):
    """Have that many accounts share a link, a minute apart from some minutes after noon."""

    def add(url, accounts, *, after=0):
        times = [NOON + timedelta(minutes=after + each) for each in range(accounts)]
        rows = [
            {"id": f"{url}{time}", "published_at": time, "author": f"user{time:%H%M}"}
            | {"text": f"{'wow ' * each}bitcoin{time:%H%M} {url}"}
            for each, time in enumerate(times)
        ]
        add_rows(store, rows, kind="posts")

    return add


@pytest.fixture
def shared(store, add_rows, share):
    """Three articles, shared by 9, 5 and 2 accounts. One has markup for a title."""
    titles = {"big": "Ethereum upgrade ships", "nasty": NASTY, "small": "Miners move to Kenya"}
    rows = [
        {"published_at": NOON - timedelta(minutes=5), "title": title}
        | {"url": f"https://{name}.example/a"}
        for name, title in titles.items()
    ]
    add_rows(store, rows, kind="articles")
    for name, accounts in zip(titles, (9, 5, 2), strict=True):
        share(f"https://{name}.example/a", accounts)
    return store
