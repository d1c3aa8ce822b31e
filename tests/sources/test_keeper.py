import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crowdtape.formats.rows import Post
from crowdtape.sources.keeper import Keeper
from crowdtape.sources.keywords import Keywords
from crowdtape.sources.source import Delivery
from tests.standins.service import DAY, MINUTE, NOON, SECOND, Service

KEYWORDS = Keywords(["BTC", "FOO", "BAR"], ["hard fork", "c++"], {"bar": ["barcoin"]})


def post(id_, text=None, at=NOON, **more):
    return Post(id_, "n", at, "ann", text, **more)


def kept(keeper, *posts):
    return keeper.keep(posts, live=True)["id"].to_list()


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("#Bitcoin!", True),
        ("$FOO and more", True),
        ("barcoin", True),
        ("Hard forks, again", True),
        ("I like C++", True),
        ("ethereum is not tracked", False),
        ("a diehard fork", False),
        ("cc", False),
        (None, False),
    ],
)
def test_keywords(service, text, wanted):
    assert kept(Keeper(KEYWORDS, service, service.clock), post("a", text)) == ["a"] * wanted


def test_search_words_avoid_symbols_that_are_ordinary_words():
    keywords = Keywords(["BTC", "ETH", "DOGE", "LINK", "ONE", "XRP"], ["DeFi"], {})
    assert keywords.names == [
        *("bitcoin", "ethereum", "dogecoin", "chainlink", "harmony one", "ripple", "defi")
    ]
    assert keywords.searches[7:] == ["btc", "eth", "doge", "xrp"]


def test_after_a_restart_the_store_says_what_was_kept_and_old_posts_are_forgotten(service):
    before = Keeper(KEYWORDS, service, service.clock)
    service.deliveries.append(Delivery(before.keep([post("a", "bitcoin")], live=True)))
    keeper = Keeper(KEYWORDS, service, service.clock)
    assert kept(keeper, post("b", repost_of="a"), post("c", repost_of="z")) == ["b"]
    service.clock.now += 5 * MINUTE
    assert kept(keeper, post("d", quote_of="b")) == ["d"]  # Though the store never got "b".
    service.clock.now += 4 * DAY
    assert kept(keeper, post("e", repost_of="a")) == []


@settings(max_examples=25)
@given(st.lists(st.tuples(st.booleans(), st.integers(0, 12)), min_size=2, max_size=12), st.data())
def test_neither_batching_nor_later_posts_change_what_is_kept(plan, data):
    posts = [
        post(
            str(n), "bitcoin" if on_topic else "cat", NOON - DAY + n * SECOND, quote_of=str(quoted)
        )
        for n, (on_topic, quoted) in enumerate(plan)
    ]
    whole, parts = (Keeper(KEYWORDS, Service(), lambda: NOON) for _ in range(2))
    cut = data.draw(st.integers(1, len(posts) - 1))
    assert kept(whole, *posts) == kept(parts, *posts[:cut]) + kept(parts, *posts[cut:])
