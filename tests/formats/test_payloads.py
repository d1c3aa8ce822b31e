"""The parsers on replies recorded from the real services."""

import json
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crowdtape.formats import candles, hackernews, jetstream, mastodon, reddit, twitter
from crowdtape.formats.feeds import read_feed
from crowdtape.formats.loose import FormatError, read_lines
from crowdtape.formats.rows import POST, as_frame


@pytest.fixture(scope="module")
def recorded(data):
    def read(name):
        content = (data / "payloads" / name).read_bytes()
        if name.endswith(".jsonl"):
            return read_lines(content.splitlines())
        return json.loads(content) if name.endswith(".json") else content

    return read


def utc(*parts):
    return datetime(*parts, tzinfo=UTC)


def test_jetstream(recorded):
    frames = recorded("bluesky/jetstream_v1_2026-07-04.jsonl")
    posts = [event.post for event in map(jetstream.read_event, frames) if event.post]
    assert len(posts) == 32
    card = next(post for post in posts if post.id.endswith("3mptbyoeyc22k"))
    assert card.links == "https://www.youtube.com/watch?v=V5lDo-jw8mA"
    assert card.card.endswith("YouTube video by Reuters")
    assert card.published_at == utc(2026, 7, 4, 14, 38, 6, 240000)
    like = jetstream.read_event(recorded("bluesky/jetstream_v2_doc_example.json"))
    assert like == (24664288881, utc(2026, 8, 13, 6, 47, 43, 959305), None, None, None)


def test_a_bluesky_quote_with_media(recorded):
    item = recorded("bluesky/appview_thread_with_embed.json")["thread"]
    [post] = jetstream.read_author_feed({"feed": [item]})
    assert post.quote_of.endswith("app.bsky.feed.post/3kahesw26il2z")


def test_x(recorded):
    [page] = recorded("x/v2_search_page_2021.jsonl")
    posts = twitter.read_posts(page)
    assert len(posts) == 100
    assert posts[0].repost_of == "twitter:1380175475545362437"
    assert len(posts[0].text) > 200 and not posts[0].text.startswith("RT @")
    assert len(twitter.billed_ids(page)) > 100
    assert sum(len(twitter.read_posts(line)) for line in recorded("x/v2_stream_2021.jsonl")) == 7
    undated = twitter.read_posts(recorded("x/v2_recent_default_fields_2022.json"))
    assert all(post.text.startswith(f"{post.published_at:%F %T}") for post in undated)


@pytest.mark.parametrize("word", ["tweet", "post"])
def test_x_long_posts_under_either_name(word):
    note = {"text": "whole", "entities": {"urls": [{"expanded_url": "a", "unwound_url": "b"}]}}
    retweet = {"id": str(10**18), f"referenced_{word}s": [{"type": "retweeted", "id": "5"}]}
    includes = {f"{word}s": [{"id": "5", "text": "cut", f"note_{word}": note}]}
    [post] = twitter.read_posts({"data": retweet, "includes": includes})
    assert (post.text, post.links, post.repost_of) == ("whole", "b", "twitter:5")


def test_reddit_mastodon_and_hacker_news(recorded):
    for name in ("listing_posts_2026-04.json", "listing_comments_2016.json"):
        assert len(reddit.read_posts(recorded(f"reddit/{name}"))) == 30
    for name in ("status_card_null.json", "status_card_filled.json"):
        status = mastodon.read_status(recorded(f"mastodon/{name}"))
        assert status.text == status.links == "http://example.org/"
    tagged = mastodon.read_status(recorded("mastodon/tag_timeline_4.6.json")[0])
    assert "#hoot" in tagged.text and not tagged.links
    hit = hackernews.read_hit(recorded("hackernews/search_hit_2026-11.json"))
    assert (hit.published_at, hit.likes) == (utc(2026, 10, 30, 11, 5, 53), 663)


def test_feeds(recorded):
    google = read_feed(recorded("google_news/search_excerpt_2026-07-14.xml"))
    assert google[0].title == "Trump again shrinks two national monuments in Utah"
    assert google[0].publisher == "The Washington Post"
    assert (google[0].date_only, google[-1].date_only) == (False, True)
    [item] = read_feed(recorded("publisher_rss/cointelegraph_excerpt_2026-11-26.xml"))
    assert item.published_at == utc(2026, 11, 26, 6)
    with pytest.raises(FormatError):
        read_feed(recorded("reddit/error_429.html"))


def test_atom_with_relative_links_and_a_file_name_is_never_opened(tmp_path):
    atom = b"""<feed xmlns="http://www.w3.org/2005/Atom"><entry><link href="/a"/>
    <title type="html">A &amp;amp; &lt;b>B&lt;/b></title>
    <updated>2026-01-02T03:04:05+01:00</updated></entry></feed>"""
    [entry] = read_feed(atom, url="https://news.example/feed")
    assert entry[:3] == ("https://news.example/a", "A & B", utc(2026, 1, 2, 2, 4, 5))
    (tmp_path / "feed.xml").write_bytes(atom)
    with pytest.raises(FormatError):
        read_feed(bytes(tmp_path / "feed.xml"))


def test_candles(recorded):
    assert candles.read_coinbase(recorded("coinbase/candles_daily_2021.json"))[0] == (
        (utc(2021, 1, 1), 23706.73, 24250, 23512.7, 24070.97, 1830.04655405)
    )
    assert candles.read_bitstamp(recorded("bitstamp/ohlc_2024.json")) == [
        (utc(2024, 3, 13, 11), 73241, 73293, 73240, 73285, 0.01076655)
    ]
    assert candles.read_binance(recorded("binance/klines_doc_example.json")) == [
        (utc(2017, 7, 3), 0.0163479, 0.8, 0.015758, 0.015771, 148976.11427815)
    ]
    assert len(candles.read_yahoo(recorded("yahoo/chart_with_nulls.json"))) == 3


KEYS = """record embed external facets features uri text createdAt subject data includes tweets id
entities urls created_at created_utc created_at_i objectID content reblog card title author_id
referenced_tweets type public_metrics like_count comment_text"""
LEAVES = st.sampled_from(
    [None, True, -1, 10**18, 10**30, 1.7e9, "", "<![x", str(10**18), "2026-01-01", "²"]
)
ANYTHING = st.recursive(
    LEAVES,
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(KEYS.split()), inner)
    ),
)


@settings(max_examples=150)
@given(ANYTHING)
def test_no_shape_of_json_breaks_a_parser_of_posts(value):
    commit = {"collection": jetstream.POST, "operation": "create", "record": value}
    posts = [
        jetstream.read_event({"did": "d", "time_us": 10**15, "commit": commit}).post,
        *jetstream.read_author_feed({"feed": [{"post": value, "reason": value}]}),
        *twitter.read_posts({"data": value, "includes": value}),
        *reddit.read_posts(value),
        mastodon.read_status(value),
        hackernews.read_hit(value),
    ]
    assert as_frame(filter(None, posts), POST).schema == POST
