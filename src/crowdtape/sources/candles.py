"""Candles from any venue. Each venue's are stored under its own name, never spliced."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator, AsyncIterator
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import orjson
import polars as pl

from crowdtape.formats.loose import FormatError
from crowdtape.formats.rows import CANDLE, Candle, as_frame
from crowdtape.records import DAY
from crowdtape.signals.prices import interval_name
from crowdtape.sources.context import Context, remaining, windows
from crowdtape.sources.source import BadReplyError, Delivery, SourceError, Span

HOUR = timedelta(hours=1)
SETTLING = timedelta(seconds=10)  # For the last trades, and for a clock that runs a little fast.
READ_AGAIN = 3  # Candles, in case they were corrected.
CHECKED = timedelta(days=4)


class Candles(ABC):
    """A venue. The cursor maps each coin to the close of its last candle."""

    kind, first_backfill = "candles", None
    page: int
    """The most candles in one reply."""
    began: int
    """The year of its first candle."""
    gap: float
    """Seconds between requests."""
    interval = HOUR
    slowness = 1
    """It is polled this many times less often than the others."""

    def __init__(self, context: Context) -> None:
        self.context, self.name = context, context.name
        self.coins = context.keeper.keywords.coins
        self.pace = timedelta(seconds=context.options.candle_seconds * self.slowness)
        self.fetcher = context.fetcher(gap=self.gap)

    @abstractmethod
    async def read(self, coin: str, span: Span) -> list[Candle]:
        """A coin's candles that open in `span`, and perhaps some others."""

    async def follow(self, cursor: str | None) -> AsyncGenerator[Delivery, None]:
        """A coin without candles gets its history first."""
        ends = {k: datetime.fromisoformat(v) for k, v in orjson.loads(cursor or "{}").items()}
        latest: dict[str, list[Candle]] = {}
        while True:
            errors = dict[str, SourceError]()
            try:
                for coin in (coins := self._wanted()):
                    try:
                        async for delivery in self._catch_up(coin, ends, latest):
                            yield delivery
                    except BadReplyError as error:
                        errors[coin] = error
            finally:
                self._after_round(ends)
            yield Delivery(trouble=self._trouble(errors, coins) or self._cross_check(latest))
            await asyncio.sleep(self.pace.total_seconds())

    async def backfill(
        self, span: Span, cursor: str | None = None
    ) -> AsyncGenerator[Delivery, None]:
        errors = dict[str, SourceError]()
        for window in self._pages(*remaining(span, cursor, self.context.clock())):
            candles = {}
            for coin in [coin for coin in self.coins if coin not in errors]:
                try:
                    candles[coin] = await self._ask(coin, window)
                except BadReplyError as error:
                    errors[coin] = error
            trouble = self._trouble(errors, self.coins)
            yield replace(self._deliver(candles), cursor=window.end.isoformat(), trouble=trouble)

    async def _catch_up(
        self, coin: str, ends: dict[str, datetime], latest: dict[str, list[Candle]]
    ) -> AsyncIterator[Delivery]:
        now, interval = self.context.clock(), self.interval
        history = now - self.context.options.candle_days * DAY
        for window in self._pages(
            ends[coin] - READ_AGAIN * interval if coin in ends else history, now
        ):
            candles, seen = await self._ask(coin, window), set(latest.get(coin, ()))
            latest[coin] = candles
            if new := [candle for candle in candles if candle not in seen]:
                ends[coin] = candles[-1].opened_at + interval
                yield replace(self._deliver({coin: new}), cursor=orjson.dumps(ends).decode())
        # A coin that has stopped trading is not looked for all over again in each round.
        ends[coin] = max(ends.get(coin, history), now - CHECKED)

    def _pages(self, start: datetime, end: datetime) -> list[Span]:
        """Spans of whole, finished candles."""
        first, interval = datetime(self.began, 1, 1, tzinfo=UTC), self.interval
        bounds = (max(start, first), min(end, self.context.clock() - SETTLING))
        whole = Span(*(at - (at - first) % interval for at in bounds))
        return list(windows(whole, self.page * interval))

    async def _ask(self, coin: str, span: Span) -> list[Candle]:
        try:
            candles = await self.read(coin, span)
        except FormatError as error:
            raise BadReplyError(f"The reply of {self.name} cannot be used: {error}") from None
        in_step = (c for c in candles if not (c.opened_at - span.start) % self.interval)
        return [candle for candle in in_step if span.start <= candle.opened_at < span.end]

    def _deliver(self, candles: dict[str, list[Candle]]) -> Delivery:
        frames = [as_frame(c, CANDLE).with_columns(coin=pl.lit(k)) for k, c in candles.items() if c]
        if not frames:
            return Delivery()
        rows = pl.concat(frames).with_columns(
            venue=pl.lit(self.name),
            interval=pl.lit(interval_name(self.interval)),
            known_at=pl.col("opened_at") + self.interval,
        )
        bounds = rows.select(pl.col("opened_at").min(), pl.col("known_at").max()).row(0)
        return Delivery(candles=rows, span=Span(*bounds))

    def _trouble(self, errors: dict[str, SourceError], coins: list[str]) -> SourceError | None:
        """One coin that the venue lacks does not stop the others."""
        if not errors:
            return None
        error = BadReplyError(
            f"No candles of {', '.join(errors)}: {next(iter(errors.values())).cause}",
            remedy=f"Check that {self.name} lists what is in `track`.",
        )
        if len(errors) == len(coins):
            raise error
        return error

    def _wanted(self) -> list[str]:
        return self.coins

    def _after_round(self, ends: dict[str, datetime]) -> None:  # noqa: B027
        """Called whether or not the venue answered."""

    def _cross_check(self, latest: dict[str, list[Candle]]) -> SourceError | None:
        """Post the prices at recent midnights, for Yahoo to check."""
        closes, since = self.context.board.closes, self.context.clock() - CHECKED
        for coin, candles in latest.items():
            ends = ((each.opened_at + self.interval, each.close) for each in candles)
            closes.update({(coin, at): (self.name, close) for at, close in ends if not at.hour})
        for old in [key for key in closes if key[1] < since]:
            del closes[old]
        return None
