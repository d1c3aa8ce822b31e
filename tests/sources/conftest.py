import socket

import pytest

from crowdtape.sources import bluesky
from crowdtape.sources.context import Context
from tests.standins.service import Service


@pytest.fixture
def service():
    return Service()


@pytest.fixture(autouse=True)
def _only_our_own_servers(monkeypatch):
    """Fail, before any packet leaves, a test that would look up or contact another address."""
    connect, look_up = socket.socket.connect, socket.getaddrinfo

    def check(host):
        if host not in ("127.0.0.1", b"127.0.0.1"):
            pytest.fail(f"a test tried to reach {host}")

    monkeypatch.setattr(socket.socket, "connect", lambda s, to: check(to[0]) or connect(s, to))
    monkeypatch.setattr(socket, "getaddrinfo", lambda h, *a, **k: check(h) or look_up(h, *a, **k))


@pytest.fixture(autouse=True)
def _short_batches(monkeypatch):
    monkeypatch.setattr(bluesky, "BATCH_SECONDS", 0.05)


@pytest.fixture
def hurried(monkeypatch):
    """No pause between requests, where pacing is not what is tested."""
    make = Context.fetcher
    monkeypatch.setattr(Context, "fetcher", lambda self, **given: make(self, **given | {"gap": 0}))
