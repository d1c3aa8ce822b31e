import asyncio
import gzip
import itertools
import ssl
import time

import httpx
import pytest
import trustme

from crowdtape.sources import fetch
from crowdtape.sources.fetch import Fetcher
from crowdtape.sources.guard import Guard, is_public
from crowdtape.sources.replies import Reply
from crowdtape.sources.source import (
    BadReplyError,
    RateLimitedError,
    RefusedError,
    UnreachableError,
)
from tests.standins.server import Answer
from tests.standins.service import NOON, Clock
from tests.standins.web import Web, redirect

OURS, ALSO_OURS = "127.0.0.1", "::ffff:127.0.0.1"
"""Two spellings of the test's own servers. The first plays the part of a public address."""


@pytest.fixture
def web():
    with Web() as standin:
        yield standin


def get(web, path="a", **settings):
    fetcher = Fetcher(Clock(), httpx.URL(web.url), **settings)
    return asyncio.run(fetcher.get(f"https://news.example/{path}"))


def guarded(resolve, allows=lambda address: address == OURS or is_public(address)):
    async def resolver(host):
        return resolve(host)

    return Fetcher(Clock(), guard=Guard(resolver, allows))


@pytest.mark.parametrize(
    "address",
    """127.0.0.1 127.8.9.1 0.0.0.0 10.1.2.3 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 192.0.0.8
    198.18.0.1 224.0.0.1 255.255.255.255 :: ::1 fe80::1 fe80::1%eth0 fec0::1 fd00::1 ff0e::1
    ::ffff:10.0.0.1 ::127.0.0.1 64:ff9b::a00:1 2002:7f00:1:: 2001::1""".split(),  # noqa: SIM905
)
def test_addresses_that_are_not_public(address):
    assert not is_public(address)  # Only text is judged here; nothing connects.


@pytest.mark.parametrize("address", ["93.184.216.34", "2606:4700::1", "64:ff9b::5db8:d822"])
def test_addresses_that_are_public(address):
    assert is_public(address)


@pytest.mark.parametrize(
    "host", ["news.example", "127.0.0.1", "2130706433", "[::1]", "a@b.example"]
)
def test_the_real_rule_keeps_us_off_our_own_server(web, host):
    with pytest.raises(RefusedError, match="not on the public internet"):
        asyncio.run(guarded(lambda _: [OURS], is_public).get(f"http://{host}:{web.port}/a"))
    assert not web.requests


@pytest.mark.parametrize("answer", [[ALSO_OURS], [OURS, ALSO_OURS], []])
def test_a_redirect_is_guarded_too(web, answer):
    web.pages["news.example/a"] = redirect(f"http://inside.example:{web.port}/secret")
    fetcher = guarded(lambda host: [OURS] if host == "news.example" else answer)
    with pytest.raises(RefusedError, match=r"inside\.example"):
        asyncio.run(fetcher.get(f"http://news.example:{web.port}/a"))
    assert web.asked == ["news.example/a"]


def test_the_address_that_was_checked_is_used_and_the_certificate_must_fit_the_name(monkeypatch):
    authority, trusting, looked_up = trustme.CA(), ssl.create_default_context(), []
    authority.configure_trust(trusting)
    monkeypatch.setattr(fetch, "_certificates", lambda: trusting)
    web = Web()
    web.tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("news.example").configure_cert(web.tls)
    web.pages = {"news.example/a": "hello", "other.example/a": "hello"}
    fetcher = guarded(lambda host: looked_up.append(host) or [OURS])
    with web:
        assert asyncio.run(fetcher.get(f"https://news.example:{web.port}/a")).content == b"hello"
        with pytest.raises(UnreachableError):
            asyncio.run(fetcher.get(f"https://other.example:{web.port}/a"))
    assert looked_up == ["news.example", "other.example"]


@pytest.mark.parametrize("target", ["file:///nothing", "ftp://news.example/a", "http://a:99999/"])
def test_a_redirect_to_no_web_address_is_an_error(web, target):
    web.pages["news.example/a"] = redirect(target)
    with pytest.raises(BadReplyError):
        get(web)
    assert len(web.requests) == 1


def test_redirects_are_bounded_and_do_not_carry_the_key(web):
    web.pages["news.example/a"] = redirect("/a")
    with pytest.raises(BadReplyError, match="more than 5"):
        get(web, key="Bearer k")
    assert [each.headers["Authorization"] for each in web.requests] == ["Bearer k", *[None] * 5]


def test_size_is_bounded_before_and_after_unpacking(web):
    packed = {"Content-Encoding": "gzip"}
    web.pages = {
        "news.example/endless": Answer(itertools.repeat(b"x" * 4096)),
        "news.example/swelling": Answer(gzip.compress(b"x" * 5_000_000), headers=packed),
        "news.example/fine": Answer(gzip.compress(b"x" * 10_000), headers=packed),
    }
    assert get(web, "fine", most_bytes=10_000).content == b"x" * 10_000
    for path in ("endless", "swelling"):
        with pytest.raises(BadReplyError, match="more than 10,000 bytes"):
            get(web, path, most_bytes=10_000)


def test_a_reply_that_drips_or_is_cut_short_is_an_error(web):
    web.pages["news.example/a"] = Answer(time.sleep(0.01) or b"x" for _ in itertools.count())
    web.pages["news.example/cut"] = Answer(b"half", headers={"Content-Length": 8})
    with pytest.raises(UnreachableError, match="too long"):
        get(web, seconds=0.2)
    with pytest.raises(UnreachableError, match="failed"):
        get(web, "cut")


def test_a_host_is_left_alone_for_its_gap_or_as_long_as_it_asks(web):
    web.pages = {"a.example/": "a", "b.example/": Answer("", 429, {"Retry-After": 600})}
    fetcher = Fetcher(Clock(), httpx.URL(web.url), gap=60, patience=1)
    asyncio.run(fetcher.get("https://a.example/"))
    waits = []
    for host in "abb":
        with pytest.raises(RateLimitedError) as raised:
            asyncio.run(fetcher.get(f"https://{host}.example/"))
        waits.append(raised.value.asked)
    assert waits == pytest.approx([60, 600, 600], abs=30)
    assert web.asked == ["a.example/", "b.example/"]


@pytest.mark.parametrize(
    ("status", "headers", "seconds"),
    [
        (429, {"retry-after": "4"}, 4),
        (503, {"retry-after": "Wed, 10 Jun 2026 12:02:00 GMT"}, 120),
        (429, {"retry-after": "soon"}, 0),
        (429, {"x-ratelimit-reset": "15"}, 15),
        (200, {"x-ratelimit-remaining": "0.0", "x-ratelimit-reset": "15"}, 15),
        (200, {"x-ratelimit-remaining": "997.0", "x-ratelimit-reset": "15"}, 0),
        (200, {"x-ratelimit-remaining": "0", "x-ratelimit-reset": "2026-06-10T12:05:00.5Z"}, 300.5),
        (429, {"x-rate-limit-remaining": "0", "x-rate-limit-reset": "1781092860"}, 60),
        (429, {"x-rate-limit-remaining": "0", "x-rate-limit-reset": "1781000000"}, 0),
    ],
)
def test_each_way_of_asking_for_a_pause(status, headers, seconds):
    assert Reply(httpx.URL(), status, httpx.Headers(headers)).asked(NOON) == seconds
