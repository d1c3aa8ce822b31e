"""How each venue is asked for candles."""

from datetime import datetime, timedelta

from pydantic import SecretStr

from crowdtape.formats import candles as formats
from crowdtape.formats.loose import FormatError, words
from crowdtape.formats.rows import Candle
from crowdtape.records import DAY
from crowdtape.sources.candles import HOUR, Candles
from crowdtape.sources.options import Default, OptIn
from crowdtape.sources.source import RateLimitedError, RefusedError, SourceError, Span

STALE = timedelta(hours=2)
FARTHEST_APART = 0.02


class Coinbase(Candles):
    page, began, gap = 300, 2015, 0.2

    class Options(Default):
        """Hourly candles from Coinbase Exchange, in dollars."""

    async def read(self, coin: str, span: Span) -> list[Candle]:
        reply = await self.fetcher.json(
            f"https://api.exchange.coinbase.com/products/{coin}-USD/candles",
            granularity=3600,
            start=f"{span.start:%Y-%m-%dT%H:%M:%SZ}",
            end=f"{span.end - timedelta(seconds=1):%Y-%m-%dT%H:%M:%SZ}",
        )
        return formats.read_coinbase(reply)

    def _after_round(self, ends: dict[str, datetime]) -> None:
        fresh = {coin for coin, end in ends.items() if end > self.context.clock() - STALE}
        self.context.board.lacking.update(self.coins)
        self.context.board.lacking.difference_update(fresh)


class Bitstamp(Candles):
    page, began, gap = 1000, 2011, 0.2

    class Options(Default):
        """Hourly candles from Bitstamp, in dollars."""

        standby: bool = True
        """Collect only the coins that Coinbase fails to give."""

    async def read(self, coin: str, span: Span) -> list[Candle]:
        reply = await self.fetcher.json(
            f"https://www.bitstamp.net/api/v2/ohlc/{coin.lower()}usd/",
            step=3600,
            limit=(span.end - span.start) // HOUR,
            start=_seconds(span.start),
            end=_seconds(span.end - HOUR),
        )
        return formats.read_bitstamp(reply)

    def _wanted(self) -> list[str]:
        standby = self.context.section(self.Options).standby and "coinbase" in self.context.running
        return sorted(self.context.board.lacking) if standby else self.coins


class Binance(Candles):
    page, began, gap = 1000, 2017, 0.1

    class Options(OptIn):
        """Hourly candles from Binance, in USDT."""

    async def read(self, coin: str, span: Span) -> list[Candle]:
        reply = await self.fetcher.json(
            "https://data-api.binance.vision/api/v3/klines",
            symbol=f"{coin}USDT",
            interval="1h",
            startTime=_seconds(span.start) * 1000,
            endTime=_seconds(span.end) * 1000 - 1,
            limit=1000,
        )
        return formats.read_binance(reply)


class CryptoCompare(Candles):
    page, began, gap, slowness = 2000, 2010, 0.2, 5

    class Options(OptIn):
        """Hourly candles of CryptoCompare's index, for subscribers."""

        key: SecretStr | None = None
        """Your API key."""

    async def read(self, coin: str, span: Span) -> list[Candle]:
        key = self.context.key(self.context.section(self.Options).key, "key")
        self.fetcher.key = f"Apikey {key}"
        reply = await self.fetcher.json(
            "https://min-api.cryptocompare.com/data/v2/histohour",
            fsym=coin,
            tsym="USD",
            limit=(span.end - span.start) // HOUR,
            toTs=_seconds(span.end - HOUR),
        )
        if words(reply, "Response") == "Error":  # With status 200.
            said = self.fetcher.quoted(words(reply, "Message") or "")
            error = RateLimitedError if "rate limit" in said.lower() else RefusedError
            if "does not exist" in said:
                raise FormatError(said)
            raise error(f"CryptoCompare says: {said}")
        return formats.read_cryptocompare(reply)


class Yahoo(Candles):
    page, began, gap, slowness, interval = 2000, 2014, 1, 60, DAY

    class Options(OptIn):
        """Daily candles from Yahoo Finance, as a cross-check on closes."""

    async def read(self, coin: str, span: Span) -> list[Candle]:
        url = (
            f"https://query2.finance.yahoo.com/v8/finance/chart/{coin}-USD"
            f"?interval=1d&period1={_seconds(span.start)}&period2={_seconds(span.end)}"
        )
        reply = await self.fetcher.get(url, accept=[400])  # Its answer for days before a listing.
        return [] if reply.status == 400 else formats.read_yahoo(reply.json())

    def _cross_check(self, latest: dict[str, list[Candle]]) -> SourceError | None:
        for coin, day in ((coin, day) for coin, days in latest.items() for day in days):
            venue, close = self.context.board.closes.get((coin, day.opened_at + DAY), ("", 0))
            if venue and abs(close / day.close - 1) > FARTHEST_APART:
                return SourceError(
                    f"{coin} closed {day.opened_at:%Y-%m-%d} at {close:g} on {venue}, "
                    f"but at {day.close:g} on Yahoo.",
                    remedy="Check both before you trust forecasts made from that day.",
                )
        return None


def _seconds(at: datetime) -> int:
    return int(at.timestamp())
