"""The venues' replies with candles. Each reader takes decoded JSON and skips empty rows."""

import math
from collections.abc import Callable, Iterable
from functools import wraps
from operator import itemgetter
from typing import Any

from crowdtape.formats.loose import FormatError, moment
from crowdtape.formats.rows import Candle
from crowdtape.records import PRICES

Reader = Callable[[Any], list[Candle]]


def _reader(rows: Callable[[Any], Iterable[Iterable[Any]]]) -> Reader:
    """From a function that finds `seconds, open, high, low, close, volume` rows in a reply."""

    @wraps(rows)
    def read(reply: Any) -> list[Candle]:
        try:
            return sorted(filter(None, (_candle(*row) for row in rows(reply))), key=itemgetter(0))
        except (LookupError, TypeError, ValueError) as error:
            raise FormatError("it does not hold candles.") from error

    return read


def _candle(seconds: Any, *figures: Any) -> Candle | None:
    *prices, volume = (None if figure is None else float(figure) for figure in figures)
    open_, high, low, close = (each if each and 0 < each < math.inf else None for each in prices)
    at = moment(seconds)
    return Candle(at, open_, high, low, close, volume) if at and open_ and close else None


@_reader
def read_coinbase(reply: Any) -> Iterable[Iterable[Any]]:
    return ((at, open_, high, low, *rest) for at, low, high, open_, *rest in reply[:])


@_reader
def read_bitstamp(reply: Any) -> Iterable[Iterable[Any]]:
    names = ("timestamp", *PRICES, "volume")
    return ([row[name] for name in names] for row in reply["data"]["ohlc"])


@_reader
def read_binance(reply: Any) -> Iterable[Iterable[Any]]:
    return ((row[0] / 1000, *row[1:6]) for row in reply[:])


@_reader
def read_cryptocompare(reply: Any) -> Iterable[Iterable[Any]]:
    names = ("time", *PRICES, "volumefrom")
    return ([row[name] for name in names] for row in reply["Data"]["Data"])


@_reader
def read_yahoo(reply: Any) -> Iterable[Iterable[Any]]:
    result = reply["chart"]["result"][0]
    if "timestamp" not in result:  # A range with no trading.
        return []
    quote = result["indicators"]["quote"][0]
    return zip(result["timestamp"], *(quote[name] for name in (*PRICES, "volume")), strict=True)
