import json

import pytest

from crowdtape.formats.rows import Article, Post
from crowdtape.sources.crawler import site_of
from crowdtape.sources.feeds import LEARNED
from crowdtape.sources.guard import Guard
from crowdtape.sources.source import Delivery, Span
from crowdtape.sources.visits import id_of
from tests.standins.server import Answer
from tests.standins.service import DAY, HOUR, MINUTE, NOON
from tests.standins.web import Web, page, redirect, rss

OPTIONS = {"poll_seconds": 0.001, "host_seconds": 0}


@pytest.fixture
def web():
    with Web() as standin:
        yield standin


@pytest.fixture
def gazetteer(service, web):
    return service.open({"gazetteer": web.url}, gazetteer=OPTIONS)


def share(service, gazetteer, *urls, by="ann", at=NOON - MINUTE):
    posts = [Post(f"n:{by}{url}", "n", at, by, f"bitcoin {url}") for url in urls]
    service.deliveries.append(Delivery(gazetteer.context.keeper.keep(posts, live=False)))


def rounds(service, gazetteer, count=3, each=lambda: None):
    last = len(service.deliveries) + count
    service.follow(gazetteer, until=lambda: len(service.deliveries) == last, each=each)


def resolved(service):
    return dict(
        zip(*(service.column("resolved", name) for name in ("link_id", "url")), strict=True)
    )


def test_a_short_link_becomes_an_article_under_its_canonical_address(service, web, gazetteer):
    web.pages = {
        "sho.example/x": redirect("https://news.example/a?session=1"),
        "news.example/a": page("Bitcoin soars", "2026-06-10T13:30:00+02:00", canonical="/soars"),
    }
    share(service, gazetteer, "https://sho.example/x")
    rounds(service, gazetteer)
    [article] = service.rows("articles").to_dicts()
    assert article.pop("body").count("This sentence stands for the body") >= 1
    assert article == {
        "id": id_of("https://news.example/soars"),
        "url": "https://news.example/soars",
        "title": "Bitcoin soars",
        "publisher": "news.example",
        "published_at": NOON - 30 * MINUTE,
        "known_at": NOON,
    }
    assert service.rows("resolved").rows() == [
        (id_of("https://sho.example/x"), article["id"], article["url"], NOON)
    ]
    assert len(web.asked) == 4  # Each site's robots.txt and page, once.


def test_a_known_article_is_not_fetched_again(service, web, gazetteer):
    gazetteer.context.articles([Article("https://news.example/a", "A", NOON)], live=True)
    web.pages["sho.example/x"] = redirect("https://www.news.example/a/?utm_source=x")
    share(service, gazetteer, "https://sho.example/x", "https://news.example/a")
    rounds(service, gazetteer)
    assert service.column("resolved", "article_id") == [id_of("https://news.example/a")]
    assert not any("news.example" in asked for asked in web.asked)


def test_a_page_cannot_pass_for_another_sites_article_or_the_home_page(service, web, gazetteer):
    web.pages["scam.example/a"] = page("Bitcoin giveaway", canonical="https://news.example/a")
    web.pages["news.example/b"] = page("Bitcoin falls", canonical="https://news.example/")
    share(service, gazetteer, "https://scam.example/a", "https://news.example/b")
    rounds(service, gazetteer)
    urls = service.column("articles", "url")
    assert sorted(urls) == ["https://news.example/b", "https://scam.example/a"]
    assert not resolved(service)


def test_what_is_no_article_on_topic_is_dropped_but_a_shortener_is_believed(
    service, web, gazetteer
):
    web.pages = {
        "news.example/cats": page("Cats"),
        "news.example/pdf": Answer("%PDF bitcoin", headers={"Content-Type": "application/pdf"}),
        "news.example/empty": Answer(""),
        "news.example/loop": redirect("/loop"),
        "news.example/walled": redirect("/login"),
        "news.example/login": page("Log in"),
        "bit.ly/x": redirect("https://news.example/walled"),
    }
    share(service, gazetteer, "https://news.example/", *(f"https://{path}" for path in web.pages))
    rounds(service, gazetteer, 5)
    assert service.rows("articles").is_empty()
    assert resolved(service) == {id_of("https://bit.ly/x"): "https://news.example/walled"}
    assert "news.example/" not in web.asked


def test_robots_txt_is_obeyed_on_every_hop(service, web, gazetteer):
    web.pages = {
        "news.example/robots.txt": "User-agent: crowdtape\nDisallow: /*private\nCrawl-delay: 600",
        "sho.example/x": redirect("https://news.example/a/private"),
        "down.example/robots.txt": Answer("", 503),
    }
    paths = ["sho.example/x", "down.example/a", "news.example/b", "news.example/c"]
    share(service, gazetteer, *(f"https://{path}" for path in paths))
    rounds(service, gazetteer)
    pages = sorted(asked for asked in web.asked if "robots" not in asked)
    assert pages in (["news.example/b", "sho.example/x"], ["news.example/c", "sho.example/x"])


def test_a_round_takes_only_two_pages_of_one_site(service, web, gazetteer):
    share(service, gazetteer, *(f"https://news.example/{n}" for n in range(4)))
    rounds(service, gazetteer, 1)
    assert len(web.requests) == 3  # With robots.txt.


def test_a_site_that_is_down_is_tried_three_times(service, web, gazetteer):
    def ten_minutes_pass():
        service.clock.now += 10 * MINUTE

    web.pages["news.example/a"] = Answer("", 500)
    share(service, gazetteer, "https://news.example/a")
    rounds(service, gazetteer, 12, ten_minutes_pass)
    assert web.asked.count("news.example/a") == 3


def test_a_feed_is_learned_once_three_people_link_to_its_site(service, web, gazetteer):
    def a_third_person():
        assert service.note(LEARNED) is None
        share(service, gazetteer, "https://news.example/a", "https://dead.example/a", by="cy")

    web.pages = {
        f"{site}.example/{name}": page(f"Bitcoin {name}", feed="/rss")
        for site in ("news", "dead")
        for name in "ab"
    }
    web.pages["news.example/rss"] = rss(("Bitcoin", "https://news.example/c", NOON))
    share(service, gazetteer, "https://news.example/a", "https://news.example/b")
    share(service, gazetteer, "https://news.example/b", "https://dead.example/a", by="bob")
    share(service, gazetteer, "https://dead.example/b")
    steps = iter([lambda: None, a_third_person])
    rounds(service, gazetteer, 6, lambda: next(steps, lambda: None)())
    assert json.loads(service.note(LEARNED)) == {"news.example": "https://news.example/rss"}
    assert web.asked.count("dead.example/rss") == 1


def test_in_a_backfill_a_page_is_known_no_earlier_than_its_first_mention(service, web, gazetteer):
    mentioned = NOON - 50 * DAY
    web.pages["a.example/a"] = page("Bitcoin timed", (mentioned - HOUR).isoformat())
    web.pages["b.example/a"] = page("Bitcoin dated", f"{mentioned:%Y-%m-%d}")
    web.pages["c.example/a"] = page("Bitcoin old", "2020-02-02")
    share(service, gazetteer, *(f"https://{path}" for path in web.pages), at=mentioned)
    service.backfill(gazetteer, Span(mentioned - DAY, mentioned + DAY))
    articles = service.rows("articles").sort("url")
    assert articles["known_at"].to_list() == [mentioned] * 3
    old = NOON.replace(2020, 2, 2, 0)
    assert articles["published_at"].to_list() == [mentioned - HOUR, mentioned, old]


def test_a_link_to_this_machine_is_never_followed(service, web):
    async def resolver(host):
        return ["127.0.0.1"]

    gazetteer = service.open({"gazetteer": None}, guard=Guard(resolver), gazetteer=OPTIONS)
    share(service, gazetteer, f"{web.url}/a", f"http://news.example:{web.port}/a")
    rounds(service, gazetteer)
    assert len(service.links(NOON - DAY)) == 2
    assert not web.requests


@pytest.mark.parametrize(
    ("url", "site"),
    [
        ("https://www.BBC.co.uk/news", "bbc.co.uk"),
        ("https://markets.coindesk.com/a", "coindesk.com"),
        ("https://ann.github.io/a", "ann.github.io"),
    ],
)
def test_a_site_is_what_one_publisher_owns(url, site):
    assert site_of(url) == site
