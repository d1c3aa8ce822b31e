"""The venues' candle endpoints, with the limits and traps that their documents describe."""

from datetime import UTC, datetime

from tests.standins.server import Answer, StandIn, now

HOUR, DAY = 3600, 86_400
LISTED = int(datetime(2026, 1, 1, tzinfo=UTC).timestamp())
KEY = "cc-secret-key"


def price(seconds):
    """A simulated price, which tells its own time."""
    return 1000 + (seconds - LISTED) / HOUR


class Venues(StandIn):
    """All five, on one port. Each lists BTC and ETH from 2026 on, and shows an unfinished candle.

    `closes` maps a candle's open, in seconds, to a corrected close. `tradeless` holds opens.
    """

    def __init__(self, *, clock=now):
        super().__init__(clock=clock)
        self.closes, self.tradeless, self.coins = {}, set(), {"BTC", "ETH"}

    def answer(self, request):
        path, query = request.path.strip("/").split("/"), request.query
        match path:
            case ["products", pair, "candles"]:
                return self._coinbase(pair.removesuffix("-USD"), query)
            case ["api", "v2", "ohlc", pair] if request.path.endswith("/"):
                return self._bitstamp(pair.removesuffix("usd").upper(), query)
            case ["api", "v3", "klines"]:
                return self._binance(query["symbol"].removesuffix("USDT"), query)
            case ["data", "v2", "histohour"]:
                return self._cryptocompare(request.headers["Authorization"], query)
            case ["v8", "finance", "chart", _]:
                return self._yahoo(query)
        return self.refuse("no such path", 404)

    def _rows(self, first, last, step=HOUR):
        """`open time, open, high, low, close, volume` for opens from `first` to `last`."""
        opens = range(max(first + -first % step, LISTED), int(min(last, self._now)) + 1, step)
        closes = [self.closes.get(at, price(at + step)) for at in opens]
        rows = zip(opens, closes, strict=True)
        return [(at, price(at), close + 2, price(at) - 3, close, 5.0) for at, close in rows]

    @property
    def _now(self):
        return self.clock().timestamp()

    def _coinbase(self, coin, query):
        start, end = (int(datetime.fromisoformat(query[n]).timestamp()) for n in ("start", "end"))
        if coin not in self.coins:
            return Answer({"message": "NotFound"}, 404)
        if (end - start) // int(query["granularity"]) + 1 > 300 or start > self._now:
            return self.refuse("granularity too small for the requested time range")
        rows = [row for row in self._rows(start - HOUR, end) if row[0] not in self.tradeless]
        return [[at, low, high, open_, *rest] for at, open_, high, low, *rest in reversed(rows)]

    def _bitstamp(self, coin, query):
        limit, end = int(query["limit"]), int(query["end"])
        if not 1 <= limit <= 1000:
            return self.refuse("limit")
        names = ("timestamp", "open", "high", "low", "close", "volume")
        rows = self._rows(end - HOUR * (limit - 1), end)  # `end` wins over `start`.
        return {"data": {"ohlc": [dict(zip(names, map(str, row), strict=True)) for row in rows]}}

    def _binance(self, coin, query):
        if coin not in self.coins:
            return Answer({"code": -1121, "msg": "Invalid symbol."}, 400)
        rows = self._rows(int(query["startTime"]) // 1000, int(query["endTime"]) // 1000)
        rows = rows[: min(int(query["limit"]), 1000)]
        return [[at * 1000, *map(str, rest), (at + HOUR) * 1000 - 1, "0", 1] for at, *rest in rows]

    def _cryptocompare(self, key, query):
        limit, end = int(query["limit"]), int(query["toTs"])
        if key != f"Apikey {KEY}":
            return {"Response": "Error", "Message": f"{key} is not valid", "Data": {}}
        if not 1 <= limit <= 2000:
            return self.refuse("limit")
        zeros = [
            (at, 0, 0, 0, 0, 0) for at in range(end - limit * HOUR, min(end + 1, LISTED), HOUR)
        ]
        names = ("time", "open", "high", "low", "close", "volumefrom")
        rows = [
            dict(zip(names, row, strict=True))
            for row in zeros + self._rows(end - limit * HOUR, end)
        ]
        return {"Response": "Success", "Data": {"Data": rows}}

    def _yahoo(self, query):
        rows = self._rows(int(query["period1"]), int(query["period2"]), DAY)
        if not rows:
            return Answer({"chart": {"result": None, "error": {"code": "Bad Request"}}}, 400)
        rows = [(row[0], *[None] * 5) if row[0] in self.tradeless else row for row in rows]
        times, *columns = zip(*rows, (int(self._now) - 7, 1, 1, 1, 1, 1), strict=True)
        quote = dict(zip(("open", "high", "low", "close", "volume"), columns, strict=True))
        return {"chart": {"result": [{"timestamp": times, "indicators": {"quote": [quote]}}]}}
