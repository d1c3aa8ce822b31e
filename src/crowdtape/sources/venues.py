"""How each venue is asked for candles. Adding one is a function and a row in `VENUES`."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from crowdtape.formats import candles as formats
from crowdtape.formats.loose import FormatError, words
from crowdtape.formats.rows import Candle
from crowdtape.records import DAY
from crowdtape.sources.fetch import Fetcher
from crowdtape.sources.source import RateLimitedError, RefusedError, Span

HOUR = timedelta(hours=1)


@dataclass(frozen=True)
class Venue:
    ask: Callable[[Fetcher, str, Span], Awaitable[list[Candle]]]
    """Gives a coin's candles that open in a span, and perhaps some others."""
    page: int
    """The most candles in one reply."""
    began: int
    """The year of its first candle."""
    gap: float
    """Seconds between requests."""
    interval: timedelta = HOUR
    slowness: int = 1
    """It is polled this many times less often than the others."""

    @property
    def first(self) -> datetime:
        return datetime(self.began, 1, 1, tzinfo=UTC)


async def coinbase(fetcher: Fetcher, coin: str, span: Span) -> list[Candle]:
    reply = await fetcher.json(
        f"https://api.exchange.coinbase.com/products/{coin}-USD/candles",
        granularity=3600,
        start=f"{span.start:%Y-%m-%dT%H:%M:%SZ}",
        end=f"{span.end - timedelta(seconds=1):%Y-%m-%dT%H:%M:%SZ}",
    )
    return formats.read_coinbase(reply)


async def bitstamp(fetcher: Fetcher, coin: str, span: Span) -> list[Candle]:
    reply = await fetcher.json(
        f"https://www.bitstamp.net/api/v2/ohlc/{coin.lower()}usd/",
        step=3600,
        limit=(span.end - span.start) // HOUR,
        start=_seconds(span.start),
        end=_seconds(span.end - HOUR),
    )
    return formats.read_bitstamp(reply)


async def binance(fetcher: Fetcher, coin: str, span: Span) -> list[Candle]:
    reply = await fetcher.json(
        "https://data-api.binance.vision/api/v3/klines",
        symbol=f"{coin}USDT",
        interval="1h",
        startTime=_seconds(span.start) * 1000,
        endTime=_seconds(span.end) * 1000 - 1,
        limit=1000,
    )
    return formats.read_binance(reply)


async def cryptocompare(fetcher: Fetcher, coin: str, span: Span) -> list[Candle]:
    reply = await fetcher.json(
        "https://min-api.cryptocompare.com/data/v2/histohour",
        fsym=coin,
        tsym="USD",
        limit=(span.end - span.start) // HOUR,
        toTs=_seconds(span.end - HOUR),
    )
    if words(reply, "Response") == "Error":  # With status 200.
        said = fetcher.quoted(words(reply, "Message") or "")
        error = RateLimitedError if "rate limit" in said.lower() else RefusedError
        if "does not exist" in said:
            raise FormatError(said)
        raise error(f"CryptoCompare says: {said}")
    return formats.read_cryptocompare(reply)


async def yahoo(fetcher: Fetcher, coin: str, span: Span) -> list[Candle]:
    url = (
        f"https://query2.finance.yahoo.com/v8/finance/chart/{coin}-USD"
        f"?interval=1d&period1={_seconds(span.start)}&period2={_seconds(span.end)}"
    )
    reply = await fetcher.get(url, accept=[400])  # Its answer for the time before a listing.
    return [] if reply.status == 400 else formats.read_yahoo(reply.json())


def _seconds(at: datetime) -> int:
    return int(at.timestamp())


VENUES = {
    "coinbase": Venue(coinbase, page=300, began=2015, gap=0.2),
    "bitstamp": Venue(bitstamp, page=1000, began=2011, gap=0.2),
    "binance": Venue(binance, page=1000, began=2017, gap=0.1),
    "cryptocompare": Venue(cryptocompare, page=2000, began=2010, gap=0.2, slowness=5),
    "yahoo": Venue(yahoo, page=2000, began=2014, gap=1, interval=DAY, slowness=60),
}
