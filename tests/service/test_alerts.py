import json
import threading
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from crowdtape.errors import CrowdtapeError
from crowdtape.service.alert_rules import AlertOptions
from crowdtape.service.alerts import send_alerts
from crowdtape.service.demo import Demo
from crowdtape.service.webhooks import payload
from crowdtape.store.store import Store

NOW = datetime(2024, 3, 5, 12, tzinfo=UTC)
PINGS = "@everyone <!channel> <@U123> @here"


@pytest.fixture
def hook():
    """A webhook that answers with its `statuses` in turn, then with 200."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            status = server.statuses.pop(0) if server.statuses else 200
            server.taken += [body] * (status == 200)
            self.send_response(status)
            self.send_header("Retry-After", "7")
            self.end_headers()

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.statuses, server.taken = [], []
        server.options = {"webhooks": [{"url": f"http://127.0.0.1:{server.server_port}/secret"}]}
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


@pytest.fixture
def reopen(store, add_rows):
    """The store as a restarted service finds it, with a story that 30 accounts shared just now."""
    url = "https://news.example/a"
    page = {"published_at": NOW - timedelta(hours=1), "title": f"Bitcoin {PINGS}", "url": url}
    add_rows(store, [page], kind="articles")
    posts = [
        {"published_at": NOW - timedelta(minutes=n), "author": f"u{n}", "text": f"btc {url}"}
        for n in range(1, 31)
    ]
    add_rows(store, posts, kind="posts")
    return lambda **later: Store(store.root, clock=lambda: NOW + timedelta(**later))


def test_a_story_is_announced_once_across_restarts(reopen, hook):
    send_alerts(reopen(), AlertOptions(**hook.options, story_mentions=100_000))
    assert not hook.taken
    for minutes in (0, 5):
        send_alerts(reopen(minutes=minutes), AlertOptions(**hook.options, story_mentions=10))
    (alert,) = hook.taken
    assert alert["rule"] == "story"
    assert "from 30 now" in alert["text"]


def test_an_alert_waits_out_a_failing_webhook(reopen, hook):
    rules, waits = AlertOptions(**hook.options, story_mentions=10), []
    hook.statuses += [500, 429, 503, 502]
    with pytest.raises(CrowdtapeError, match="status 503") as failure:
        send_alerts(reopen(), rules, sleep=waits.append)
    assert "secret" not in str(failure.value)
    send_alerts(reopen(minutes=5), rules, sleep=waits.append)
    assert (len(hook.taken), waits) == (1, [7, 7, 7])


def test_a_spike_of_attention_is_announced(store, add_rows, hook):
    hours = [hour for hour in range(24 * 5) for _ in range(40 if hour == 0 else 2)]
    posts = [
        {"published_at": NOW - timedelta(hours=hour, minutes=9), "text": f"dogecoin {number}"}
        for number, hour in enumerate(hours)
    ]
    add_rows(store, posts, kind="posts")
    send_alerts(Store(store.root, clock=lambda: NOW), AlertOptions(**hook.options, attention=True))
    assert [alert["text"] for alert in hook.taken] == ["DOGE had 40 posts in an hour; 2 is usual."]


def test_volatility_is_announced_only_above_its_threshold(store, hook):
    Demo(store, days=150).catch_up()
    send_alerts(store, AlertOptions(**hook.options, volatility={"BTC": 0.01, "ETH": 99}))
    assert [alert["text"][:14] for alert in hook.taken] == ["BTC volatility"]


@pytest.mark.parametrize("form", ["json", "slack", "discord"])
def test_no_words_can_ping_a_channel(form):
    body = payload({"text": PINGS}, form)
    text = body.get("text") or body["content"]
    assert "everyone" in text
    assert not any(ping in text.replace("\\<", "") for ping in PINGS.split())
