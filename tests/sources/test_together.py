"""Every default source, and two with bad keys, in one service that writes to a real store."""

from contextlib import ExitStack

from crowdtape.records import CANDLES
from crowdtape.service.memory import StoreMemory
from crowdtape.sources.catalogue import SOURCES, open_sources
from crowdtape.studies import exports
from crowdtape.studies.tape import Tape
from tests.service.fakes import DAY, HOUR, MINUTE, quick, serve
from tests.standins.bluesky import Bluesky
from tests.standins.boards import HackerNews, Mastodon
from tests.standins.server import now
from tests.standins.venues import Venues
from tests.standins.web import Web, page, redirect, rss
from tests.standins.x import X
from tests.store.disk import files_holding

STORY = "https://news.example/story"


def test_a_first_run_fills_the_store_whatever_fails(store, hurried, caplog):
    config = quick(
        candle_days=2,
        candle_seconds=0.5,
        bluesky={"idle_seconds": 1},
        feeds={"urls": ["https://news.example/feed", "https://dead.example/feed"]},
        gazetteer={"poll_seconds": 0.5},
        x={"token": "hunter2-x"},
        cryptocompare={"key": "hunter2-cc"},
    )
    with ExitStack() as stack:
        kinds = (Bluesky, Mastodon, HackerNews, Web, Venues, Venues, X)
        sky, toots, news, web, venues, broken, x = (stack.enter_context(kind()) for kind in kinds)
        broken.coins.remove("ETH")
        web.pages = {
            "news.example/feed": rss(("Bitcoin rises", f"{STORY}?utm_source=rss", now() - DAY)),
            "dead.example/feed": "<html><body>Just a moment</body></html>",
            "bit.ly/a": redirect("https://small.example/found"),
            "small.example/found": page("Ethereum forks"),
        }
        sky.repost(sky.post("bitcoin", link="https://bit.ly/a", at=now() - 10 * MINUTE))
        toots.post(f'<a href="{STORY}">Look</a>', at=now() - 5 * HOUR)
        news.post(title="Bitcoin rises", url=STORY, at=now() - 4 * HOUR)
        places = {"bluesky": sky, "feeds": web, "gazetteer": web, "mastodon": toots}
        places |= {"hackernews": news, "coinbase": broken, "bitstamp": venues}
        assert set(places) == {name for name in SOURCES if getattr(config, name).enabled}
        urls = {name: place.url for name, place in places.items()}
        urls |= {"x": x.url, "cryptocompare": venues.url}
        sources = open_sources(config, StoreMemory(store), only=list(urls), urls=urls)

        def filled():
            markets = store.scan(CANDLES).select("coin", "venue").unique().collect().rows()
            if not {("BTC", "coinbase"), ("ETH", "bitstamp")} <= set(markets):
                return False
            mentions = exports.articles(Tape(store)).select("title", "mentions").rows()
            return set(mentions) == {("Bitcoin rises", 2), ("Ethereum forks", 2)}

        states = serve(store, sources, filled, config)
    assert "dead.example sent something other than a feed" in states["feeds"]["error"]
    assert "No candles of ETH" in states["coinbase"]["error"]
    assert (states["x"]["state"], states["cryptocompare"]["state"]) == ("failing", "failing")
    assert caplog.text.count("<key>") == 2
    assert "hunter2" not in caplog.text
    assert not files_holding(store.root, "hunter2")
