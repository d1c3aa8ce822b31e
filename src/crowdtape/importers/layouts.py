"""Which columns hold what: ordinary names for each kind of file, and the layouts that differ.

Names match whatever their case, spaces and punctuation. `user.name` reaches into a JSON value, and
`volume*` matches the first column that starts so. Of a field's columns, the first that has a value
in a row gives it.
"""

from dataclasses import dataclass, field
from datetime import timedelta
from typing import Literal

Kind = Literal["posts", "articles", "candles", "series"]
Fields = dict[str, str]
"""Field -> its columns, parted by spaces."""

_TIME: Fields = {
    "published_at": "published_at created_utc created_at published pub_date published_on posted_at "
    "publish_date published_date unix_timestamp unix timestamp datetime date_time created",
    "date": "date day",
    "time": "time hour",
}
ORDINARY: dict[Kind, Fields] = {
    "posts": {
        **_TIME,
        "id": "id_str tweet_id post_id id",
        "network": "network",
        "author": "user.screen_name user.username author.username screen_name username user_name "
        "author user handle",
        "account_type": "account_type",
        "title": "title",
        "text": "full_text text tweet tweet_text raw_content content body message comment selftext "
        "post",
        "link": "link url urls links",
        "repost_of": "repost_of retweet_id retweet_of",
        "likes": "likes likes_count like_count favorites favorite_count score",
        "reposts": "reposts retweets retweets_count retweet_count",
        "replies": "replies replies_count reply_count num_comments",
        "followers": "followers follower_count followers_count user_followers user.followers_count",
    },
    "articles": {
        **_TIME,
        "url": "url link hyperlink web_url article_url",
        "title": "title headline",
        "publisher": "publisher source.name source.title source_name source outlet site domain",
        "body": "body content text article description summary",
        "coins": "coins",
    },
    "candles": {
        **_TIME,
        "published_at": f"opened_at open_time time_open {_TIME['published_at']}",
        "coin": "coin symbol ticker pair",
        "open": "open open_price",
        "high": "high high_price",
        "low": "low low_price",
        "close": "close close_price price",
        "volume": "volume volumefrom vol volume*",
    },
    "series": {**_TIME, "value": "value"},
}
ORDINARY["posts"] |= {"known_at": "known_at", "coins": "coins"}  # As `export` writes them.
ORDINARY["articles"] |= {"known_at": "known_at"}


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
    more_header_rows: int = 0
    shift: timedelta = timedelta(0)
    """What to add to its stamps to get each candle's open."""


_REDDIT = {"text": "body selftext content text", "title": "title", "link": "url"}
_UNNAMED = dict(
    zip(
        ("published_at", "open", "high", "low", "close", "volume"),
        (f"column_{number}" for number in range(1, 7)),
        strict=True,
    )
)
LAYOUTS = (  # The first that fits is taken.
    Layout("Reddit", "posts", "created_utc", _REDDIT, "reddit"),
    Layout("Reddit", "posts", "subreddit", _REDDIT, "reddit"),
    Layout(
        "Twitter v1.1",
        "posts",
        "id_str user entities",
        {
            "text": "retweeted_status.extended_tweet.full_text retweeted_status.full_text "
            "retweeted_status.text extended_tweet.full_text full_text text",
            "repost_of": "retweeted_status.id_str",
        },
        "twitter",
    ),
    Layout("Binance", "candles", "open_time taker_buy_volume", source="binance"),
    Layout("Binance", "candles", "column_12 !column_13", _UNNAMED, "binance"),
    Layout("Kraken", "candles", "column_7 !column_8", _UNNAMED, "kraken"),
    Layout(
        "CoinGecko",
        "candles",
        "snapped_at price",
        {"published_at": "snapped_at", "volume": "total_volume"},
        "coingecko",
        shift=timedelta(days=-1),
    ),
    Layout("CoinMarketCap", "candles", "close marketcap", source="coinmarketcap"),
    Layout("CryptoCompare", "candles", "volumefrom volumeto", source="cryptocompare"),
    Layout("Investing.com", "candles", "price vol change", source="investing"),
    Layout(
        "yfinance",
        "candles",
        "price close !date !time !timestamp",
        {"published_at": "price", "close": "close"},
        "yahoo",
        more_header_rows=2,
    ),
    Layout("Yahoo", "candles", "adj_close", source="yahoo"),
)
