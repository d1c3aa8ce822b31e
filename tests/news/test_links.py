import base64

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.provisional import urls

from crowdtape.news.links import address, article_id, find_links


def key(url):
    return address(pl.Series([url]))["key"][0]


def links(text):
    post = {"id": "1", "author": "a", "published_at": 0, "known_at": 0, "origin": "", "text": text}
    return find_links(pl.DataFrame([post]))["url"].to_list()


@pytest.mark.parametrize(
    "url",
    [
        "http://news.example/a/B?id=1&p=2",
        "HTTPS://WWW.News.Example:443/a/B/?p=2&id=1#comments",
        "https://m.news.example/a/B?utm_source=x&id=1&amp;p=2&fbclid=abc",
        "news.example/a/B?id=1&p=2&",
        "https://www.google.com/url?rct=j&url=https://news.example/a/B%3Fid%3D1%26p%3D2&ct=ga",
        "https://news.google.com/rss/articles/"
        + base64.urlsafe_b64encode(b'\x08\x13"!https://news.example/a/B?id=1&p=2\xd2\x01').decode()
        + "?oc=5",
    ],
)
def test_spellings_of_one_address(url):
    assert key(url) == "news.example/a/B?id=1&p=2"


def test_what_may_tell_articles_apart_is_kept():
    ends = ["/a", "/A", "/a?id=1", "/a?id=2", "/a#!/b", ":8080/a", "/a?reference=1"]
    assert len({key(f"https://news.example{end}") for end in ends}) == len(ends)


@pytest.mark.parametrize("text", ["", "no address", "javascript:alert(1)", "ftp://a.example/b"])
def test_what_is_no_web_address_has_no_key(text):
    assert key(text) is None


@given(urls())
def test_normalising_twice_changes_nothing(url):
    once = address(pl.Series([url]))
    assert address(once["url"])["key"].equals(once["key"])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("see http://a.example/x.", ["http://a.example/x"]),
        ("http://a.example/x/ … via", ["http://a.example/x/"]),
        ("http://a.example/xpic.twitter.com/abc", ["http://a.example/x"]),
        (r"[https://a.example/x\_y](https://a.example/x_y)", ["https://a.example/x_y"]),
        ("(https://a.example/Coin_(money))", ["https://a.example/Coin_(money)"]),
        ("http://a.example/x http://a.example/x?utm_medium=m", ["http://a.example/x"]),
        ("cut short https://a.example/lo…", []),
        ("https://twitter.com/a/status/1 https://i.redd.it/a https://a.example/b.png", []),
        ("http://", []),
    ],
)
def test_links_in_a_post(text, expected):
    assert links(text) == expected


@given(st.text(st.characters(codec="utf-8")))
def test_only_web_links_come_out_of_any_text(text):
    assert all(url.startswith(("http://", "https://")) for url in links(f"http://{text}"))


def test_ids_are_the_same_in_every_release():
    assert pl.select(article_id(pl.lit("news.example/a"))).item() == "7befbad10ebf71d8d077"
