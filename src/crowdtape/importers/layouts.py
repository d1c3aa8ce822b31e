"""Which columns hold what: ordinary names for each kind of file, and the layouts that differ.

Names match whatever their case, spaces and punctuation. `user.name` reaches into a JSON value, and
`volume*` matches the first column that starts so. Of a field's columns, the first that has a value
in a row gives it.
"""

import re
import unicodedata
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Literal

Kind = Literal["posts", "articles", "candles", "series"]
Fields = dict[str, str]
"""Field -> its columns, parted by spaces."""

_TIME: Fields = {
    "published_at": "published_at created_utc created_at published pub_date published_on posted_at "
    "publish_date published_date date_published time_published publication_date unix_timestamp "
    "unix timestamp_utc datetime_utc timestamp datetime date_time created",
    "date": "date_utc date day",
    "time": "time_utc time hour",
    "zone": "timezone tz",
}
_EXPORTED: Fields = {"known_at": "known_at witnessed_at", "coins": "coins"}
ORDINARY: dict[Kind, Fields] = {
    "posts": {
        **_TIME,
        "id": "id_str tweet_id status_id comment_id message_id id post_id",
        "permalink": "permalink tweet_url status_url",
        "network": "network",
        "author": "user.screen_name user.username author.username screen_name username user_name "
        "author user handle author.name user.name",
        "account_type": "account_type",
        "title": "title",
        "text": "full_text text tweet tweet_text raw_content content body message comment selftext "
        "post",
        "link": "link url urls links outlinks expanded_url",
        "repost_of": "repost_of retweet_id retweet_of retweeted_status.id_str retweeted_tweet.id",
        "likes": "likes likes_count like_count favorites favorite_count score",
        "reposts": "reposts retweets retweets_count retweet_count",
        "replies": "replies replies_count reply_count num_comments",
        "followers": "followers follower_count followers_count user_followers user.followers_count",
        "counts_read_at": "counts_read_at",
        **_EXPORTED,
    },
    "articles": {
        **_TIME,
        "url": "url link hyperlink web_url article_url",
        "title": "headline.main title headline",
        "publisher": "publisher source.name source.title source_name source outlet site domain",
        "body": "body content text article description summary",
        **_EXPORTED,
        "coins": "coins currencies",
    },
    "candles": {
        **_TIME,
        "published_at": f"opened_at open_time time_open start_time {_TIME['published_at']}",
        "coin": "coin symbol ticker pair",
        "venue": "venue exchange",
        "open": "open open_price price_open",
        "high": "high high_price price_high",
        "low": "low low_price price_low",
        "close": "close close_price price_close close_last price",
        "volume": "volume volumefrom vol volume*",
    },
    "series": {**_TIME, "value": "value", "known_at": "known_at", "name": "name"},
}


@dataclass(frozen=True)
class Layout:
    """A kind of file that its column names give away."""

    name: str
    kind: Kind
    signature: str
    """Columns that such a file always has. `!name` is one that it never has."""
    fields: Fields = field(default_factory=dict)
    """What it keeps elsewhere than under the ordinary names."""
    source: str | None = None
    """The network of its posts, or the venue of its candles."""
    stamps_close: bool = False
    """Whether a price is stamped with the end of its period."""
    lists_links: bool = False
    """Whether a post's links are all listed, so that those in its text may be cut short."""
    no_title: str = ""
    """What it writes in place of a title."""


def _unnamed(order: str) -> Fields:
    fields = ["published_at", *order.split()]
    return {name: f"column_{at}" for at, name in enumerate(fields, 1) if name != "-"}


_REDDIT = {
    "id": "comment_id id submission name post_id",
    "text": "body selftext content text comment",
    "title": "title",
    "link": "url",
    "likes": "score ups upvotes",
    "replies": "num_comments comms_num",
    "counts_read_at": "retrieved_on retrieved_utc retrieved",
}
_KAGGLE = _REDDIT | {"published_at": "created timestamp"}  # The second is in its uploader's zone.
_TWARC = {
    "repost_of": "referenced_tweets.retweeted.id",
    "link": "entities.urls",
    "likes": "public_metrics.like_count",
    "reposts": "public_metrics.retweet_count",
    "replies": "public_metrics.reply_count",
    "followers": "author.public_metrics.followers_count",
}
_OHLCV = _unnamed("open high low close volume")
LAYOUTS = (  # The first that fits is taken.
    Layout("posts as sent", "posts", "witnessed_at card quote_of", lists_links=True),
    Layout("crowdtape's export", "posts", "known_at text scorer network"),
    Layout("Reddit", "posts", "created_utc", _REDDIT, "reddit"),
    Layout("Reddit", "posts", "subreddit", _REDDIT, "reddit"),
    Layout("Kaggle's Reddit", "posts", "comms_num", _KAGGLE, "reddit", no_title="Comment"),
    Layout("twarc-csv", "posts", "author.username public_metrics.like_count", _TWARC, "twitter"),
    Layout(
        "snscrape", "posts", "rendered_content conversation_id", {"permalink": "url"}, "twitter"
    ),
    Layout("twint", "posts", "tweet conversation_id link", {"permalink": "link"}, "twitter"),
    Layout("twitterscraper", "posts", "tweet_id tweet_url timestamp_epochs", source="twitter"),
    Layout("GetOldTweets", "posts", "geo mentions hashtags permalink", source="twitter"),
    Layout("Binance", "candles", "open_time taker_buy_volume", source="binance"),
    Layout("Binance", "candles", "column_12 !column_13", _OHLCV, "binance"),
    Layout("Kraken", "candles", "column_7 !column_8", _OHLCV, "kraken"),
    Layout(
        "Kraken",
        "candles",
        "column_8 !column_9",
        _unnamed("open high low close - volume"),
        "kraken",
    ),
    Layout("freqtrade or ccxt", "candles", "column_6 !column_7", _OHLCV),
    Layout(
        "Coinbase",
        "candles",
        "column_6 !column_7",
        _unnamed("low high open close volume"),
        "coinbase",
    ),
    Layout(
        "CoinGecko",
        "candles",
        "snapped_at price",
        {"published_at": "snapped_at", "volume": "total_volume"},
        "coingecko",
        stamps_close=True,
    ),
    Layout("CoinMarketCap", "candles", "close marketcap", source="coinmarketcap"),
    Layout("CryptoCompare", "candles", "volumefrom volumeto", source="cryptocompare"),
    Layout("CryptoDataDownload", "candles", "date symbol volume_usd*", source="cryptodatadownload"),
    Layout("Investing.com", "candles", "price vol change", source="investing"),
    Layout("Yahoo", "candles", "adj_close", source="yahoo"),
)
NETWORKS = ("twitter", "reddit", "bluesky", "mastodon", "hackernews")
VENUES = (  # Those that a file's or a folder's name may give.
    *("binance", "binanceus", "bitfinex", "bitflyer", "bitget", "bithumb", "bitmex", "bitstamp"),
    *("bittrex", "bybit", "coinbase", "deribit", "ftx", "gateio", "gemini", "hitbtc", "huobi"),
    *("kraken", "kucoin", "mexc", "okx", "poloniex", "upbit", "yahoo"),
)


@lru_cache(maxsize=4096)
def plain(name: str) -> str:
    """A column's name without its case, spaces, punctuation and unit."""
    return re.sub(r"\([^()]*\)|[\W_]", "", unicodedata.normalize("NFKC", name).lower())


KNOWN_NAMES = frozenset(
    plain(name) for kind in ORDINARY.values() for names in kind.values() for name in names.split()
) | {"label", "sentiment", "signal", "position"}
