"""What a user can set about the sources. Each field's docstring is its description."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, SecretStr, StringConstraints

Symbol = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9]{1,20}$", to_upper=True)]
Words = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Address = Annotated[str, StringConstraints(pattern=r"^https?://[^\s/]+\S*$")]
Seconds = Annotated[float, Field(gt=0, le=7 * 86_400)]


class Section(BaseModel):
    """A group of settings, in which a misspelt name is an error."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", use_attribute_docstrings=True, hide_input_in_errors=True
    )


class Default(Section):
    enabled: bool = True
    """Whether to collect from this source."""


class OptIn(Section):
    enabled: bool = False
    """Whether to collect from this source."""


class Account(Section):
    """An account whose every post is kept."""

    network: Literal["bluesky", "mastodon", "x"]
    """Where the account is."""
    handle: Words
    """Such as "coindesk.com" or a DID on Bluesky, "name@server" on Mastodon, "CoinDesk" on X."""
    type: Literal["influencer", "media", "company"] = "influencer"
    """What kind of voice it is."""


class BlueskyOptions(Default):
    """Bluesky's Jetstream: every post, repost and deletion as it happens."""

    first_hours: float = Field(default=1, ge=0, le=36)
    """Hours that a first run replays. The whole network's posts are downloaded."""
    idle_seconds: Seconds = 15
    """Reconnect after this much silence."""


class FeedsOptions(Default):
    """Publishers' RSS and Atom feeds."""

    urls: list[Address] = [
        "https://cointelegraph.com/rss",
        "https://www.coindesk.com/arc/outboundfeeds/rss/",
        "https://decrypt.co/feed",
        "https://bitcoinmagazine.com/feed",
        "https://thedefiant.io/feed",
        "https://cryptoslate.com/feed/",
        "https://unchainedcrypto.com/feed/",
        "https://www.theblock.co/rss.xml",
    ]
    """Feeds whose every article is kept."""
    poll_seconds: Seconds = 120
    """Time between two readings of a feed."""


class GazetteerOptions(Default):
    """Reads the pages that posts link to, and learns publishers and their feeds from them."""

    poll_seconds: Seconds = 20
    """Time between two looks for new links."""
    host_seconds: float = Field(default=5, ge=0)
    """The least time between two requests to one site."""
    authors: int = Field(default=3, ge=1)
    """A site's feed is learned once this many people have linked to articles of its on topic."""
    most_feeds: int = Field(default=200, ge=0)
    """Stop learning feeds at this many."""


class MastodonOptions(Default):
    """Mastodon's public hashtag timelines."""

    servers: list[Address] = Field(default=["https://mastodon.social"], min_length=1)
    """Servers to ask. The first must answer; each shows what it has seen of the whole network."""
    tags: list[Words] = ["crypto", "cryptocurrency"]
    """Hashtags to read, beside the names of the tracked coins and the terms."""
    poll_seconds: Seconds = 60
    """Time between two readings of a timeline."""


class HackerNewsOptions(Default):
    """Stories and comments on Hacker News, through Algolia's search."""

    poll_seconds: Seconds = 120
    """Time between two searches."""


class XOptions(OptIn):
    """X's filtered stream and recent search. X charges for every post."""

    token: SecretStr | None = None
    """The bearer token of your app."""
    daily_dollars: float = Field(default=1, ge=0)
    """Stop reading when a UTC day has cost this much."""
    monthly_dollars: float = Field(default=20, ge=0)
    """Stop reading when a calendar month has cost this much."""
    dollars_per_post: float = Field(default=0.005, gt=0)
    """What X charges for a post. Quoted and reposted posts that come with one count too."""
    filter: str = "lang:en"
    """Operators added to the keywords, such as "lang:en -is:retweet"."""
    idle_seconds: Seconds = 25
    """Reconnect after this much silence. X sends a heartbeat every 20 seconds."""


class GoogleNewsOptions(OptIn):
    """Google News search. Its notice allows only personal, non-commercial use."""

    poll_seconds: Seconds = 900
    """Time between two searches."""


class RedditOptions(OptIn):
    """Reddit's posts and comments, through the Arctic Shift archive."""

    subreddits: list[Words] = ["Bitcoin", "CryptoCurrency", "ethereum"]
    """Communities whose every post is kept."""
    comments: bool = True
    """Whether to collect comments too."""
    poll_seconds: Seconds = 300
    """Time between two searches."""


class CryptoCompareOptions(OptIn):
    """Hourly candles of CryptoCompare's index, for subscribers."""

    key: SecretStr | None = None
    """Your API key."""


class CoinbaseOptions(Default):
    """Hourly candles from Coinbase Exchange, in dollars."""


class BitstampOptions(Default):
    """Hourly candles from Bitstamp, in dollars."""

    standby: bool = True
    """Collect only the coins that Coinbase fails to give."""


class BinanceOptions(OptIn):
    """Hourly candles from Binance, in USDT."""


class YahooOptions(OptIn):
    """Daily candles from Yahoo Finance, as a cross-check on closes."""


class SourceOptions(Section):
    """What to collect, and from where. A section is named as its source is."""

    track: list[Symbol] = Field(default=["BTC", "ETH"], min_length=1)
    """The coins to collect posts, news and candles of."""
    terms: list[Words] = ["crypto", "cryptocurrency", "stablecoin"]
    """More words or phrases that get a post kept, in any case."""
    accounts: list[Account] = []
    """Accounts whose every post is kept, each as {network = "", handle = "", type = ""}."""
    candle_days: int = Field(default=1100, ge=1)
    """Days of candles to fetch for a coin that has none yet."""
    candle_seconds: Seconds = 60
    """Time between two looks for a newly finished candle."""

    bluesky: BlueskyOptions = BlueskyOptions()
    feeds: FeedsOptions = FeedsOptions()
    gazetteer: GazetteerOptions = GazetteerOptions()
    mastodon: MastodonOptions = MastodonOptions()
    hackernews: HackerNewsOptions = HackerNewsOptions()
    coinbase: CoinbaseOptions = CoinbaseOptions()
    bitstamp: BitstampOptions = BitstampOptions()
    x: XOptions = XOptions()
    googlenews: GoogleNewsOptions = GoogleNewsOptions()
    reddit: RedditOptions = RedditOptions()
    cryptocompare: CryptoCompareOptions = CryptoCompareOptions()
    binance: BinanceOptions = BinanceOptions()
    yahoo: YahooOptions = YahooOptions()
