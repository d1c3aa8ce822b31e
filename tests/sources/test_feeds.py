import json

import pytest

from crowdtape.sources.feeds import LEARNED
from crowdtape.sources.source import BadReplyError, Delivery, Span
from tests.standins.server import Answer
from tests.standins.service import DAY, HOUR, MINUTE, NOON
from tests.standins.web import Web, redirect, rss

pytestmark = pytest.mark.usefixtures("hurried")


@pytest.fixture
def web(service):
    with Web() as standin:

        def source(*hosts):
            feeds = {"urls": [f"https://{host}/feed" for host in hosts], "poll_seconds": 0.001}
            return service.open({"feeds": standin.url}, feeds=feeds)

        standin.source = source
        yield standin


def item(name, at, site="a.example"):
    return name, f"https://{site}/{name}?utm_source=rss", at


def test_each_article_comes_once_and_an_unchanged_feed_is_not_sent_again(service, web):
    def publish():
        service.clock.now += MINUTE
        web.pages["a.example/rss"] = rss(item("new", NOON + DAY), item("old", NOON - HOUR))

    web.pages = {"a.example/feed": redirect("/rss"), "a.example/rss": rss(item("old", NOON - HOUR))}
    service.follow(
        web.source("a.example"), until=lambda: len(service.deliveries) == 3, each=publish
    )
    assert service.rows("articles").select(
        "url", "publisher", "published_at", "known_at"
    ).rows() == [
        ("https://a.example/old", "a.example", NOON - HOUR, NOON),
        ("https://a.example/new", "a.example", NOON + MINUTE, NOON + MINUTE),
    ]
    assert web.requests[-1].headers["If-None-Match"]
    assert service.covered == [(NOON - HOUR, NOON + 2 * MINUTE)]


def test_a_bad_feed_is_shown_and_rested_while_the_others_go_on(service, web):
    web.pages = {f"{name}.example/feed": rss(item(name, None)) for name in "ab"}
    web.pages["html.example/feed"] = "<html><body>We have moved</body></html>"
    web.pages["busy.example/feed"] = Answer("", 429, {"Retry-After": 600})
    source = web.source("a.example", "b.example", "html.example", "busy.example")
    service.follow(source, until=lambda: len(service.deliveries) == 3)
    assert service.column("articles", "title") == ["a", "b"]
    assert "html.example sent something other than a feed" in service.troubles[-1]
    assert [web.asked.count(f"{name}.example/feed") for name in ("a", "html", "busy")] == [3, 1, 1]


def test_when_every_feed_fails_the_source_does(service, web):
    web.pages["a.example/feed"] = "<html></html>"
    with pytest.raises(BadReplyError):
        service.follow(web.source("a.example"))


def test_an_outage_is_a_gap_only_where_the_feeds_no_longer_reach(service, web):
    for now, oldest in [(NOON, -HOUR), (NOON + 2 * HOUR, -HOUR), (NOON + 3 * DAY, 2 * DAY)]:
        service.clock.now = now
        web.pages["a.example/feed"] = rss(item("a", NOON + oldest))
        service.follow(web.source("a.example"))
    assert service.covered == [(NOON - HOUR, NOON + 2 * HOUR), (NOON + 2 * DAY, NOON + 3 * DAY)]


def test_a_backfill_gives_what_the_feed_still_holds(service, web):
    midnight = NOON - 36 * HOUR
    web.pages["a.example/feed"] = rss(item("timed", NOON - HOUR), item("dated", midnight))
    service.backfill(web.source("a.example"), Span(NOON - 30 * DAY, NOON))
    assert service.column("articles", "known_at") == [NOON - HOUR, midnight + DAY]
    assert service.covered == [(midnight, NOON)]


def test_a_learned_feed_gives_only_its_own_articles_on_topic(service, web):
    learned = {"b.example": "https://b.example/feed", "dead.example": "https://dead.example/feed"}
    service.deliveries.append(Delivery(notes={LEARNED: json.dumps(learned)}))
    items = [
        item("bitcoin", NOON, "b.example"),
        item("cats", NOON, "b.example"),
        item("ethereum", NOON),
    ]
    web.pages = {"a.example/feed": rss(), "b.example/feed": rss(*items)}
    service.follow(web.source("a.example"))
    assert service.column("articles", "title") == ["bitcoin"]
    assert not service.troubles
