"""Candles of each vendor, series, and the numbers in them."""

import io
import json
import zipfile

import polars as pl
import pytest

from crowdtape.errors import InputError
from crowdtape.importers.values import NumberReader, numbers
from crowdtape.popularity.curves import parse_curves
from crowdtape.records import CANDLES, PRICES, SERIES
from crowdtape.studies.audit import read_signal
from crowdtape.studies.tape import Market, Tape
from tests.importers.samples import DAY, HOUR, as_workbook, utc

START = utc(2021, 3, 13)
BARS = [(START + n * DAY, 1000.5 + n, 1200.5 + n, 900.5 + n, 1100.5 + n, 1500.0) for n in range(3)]


def lines(form, bars=BARS, end="\n"):
    """A line for each bar: `t` is its time, `s` its seconds, and `next` its end."""
    fields = (
        dict(zip("tohlcv", bar, strict=True), s=int(bar[0].timestamp()), next=bar[0] + DAY)
        for bar in bars
    )
    return "".join(form.format(**each) + end for each in fields)


def listed(form, bars=BARS):
    return "[" + lines(form, bars, end=",").rstrip(",") + "]"


def feather():
    rows = pl.DataFrame(BARS, ["date", *PRICES, "volume"], orient="row")
    return rows.write_ipc(None, compression="lz4").getvalue()


def zipped(text):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr("BTCUSDT-1d-2021-03.csv", text)
    return content.getvalue()


BINANCE = "{o},{h},{l},{c},{v},0,9,9,9,9,0"
PLAIN = "date,open,high,low,close,volume\n" + lines("{t:%F},{o},{h},{l},{c},{v}")
VENDORS = {  # By file name: the venue, and the content.
    "BTCUSDT-1d-2021.csv": ("binance", lines("{s}000," + BINANCE)),
    "BTCUSDT-1d-2025.zip": ("binance", zipped(lines("{s}000000," + BINANCE))),
    "BTCUSDT-futures.csv": (
        "binance",
        "open_time,open,high,low,close,volume,close_time,quote_volume,count,taker_buy_volume,"
        "taker_buy_quote_volume,ignore\n" + lines("{s}000," + BINANCE),
    ),
    "XBTUSD_1440.csv": ("kraken", lines("{s},{o},{h},{l},{c},{v},12")),
    "kucoin/BTC_USDT-1d.json": ("kucoin", listed("[{s}000,{o},{h},{l},{c},{v}]")),
    "okx/BTC_USDT-1d.feather": ("okx", feather()),
    "BTC-USD.json": ("coinbase", listed("[{s},{l},{h},{o},{c},{v}]", BARS[::-1])),
    "Bitcoin_historical_data.csv": (
        "coinmarketcap",
        "\ufefftimeOpen;timeClose;name;open;high;low;close;volume;marketCap;timestamp\r\n"
        + lines(
            '"{t:%F}T00:00:00.000Z";"{t:%F}T23:59:59.999Z";"2781";{o};{h};{l};{c};{v};9;'
            '"{t:%F}T23:59:59.999Z"'
        ),
    ),
    "bitcoin-table.csv": (
        "coinmarketcap",
        "Date,Open*,High,Low,Close**,Volume,Market Cap\r"
        + lines('{t:%d-%b-%y},"{o:,}","{h:,}","{l:,}","{c:,}","{v:,.0f}",-', BARS[::-1], "\r"),
    ),
    "coin.csv": (
        "coinmarketcap",
        "SNo,Name,Symbol,Date,High,Low,Open,Close,Volume,Marketcap\n"
        + lines("1,Bitcoin,BTC,{t:%F} 23:59:59,{h},{l},{o},{c},{v},9"),
    ),
    "btc-histoday.json": (
        "cryptocompare",
        '{"Response": "Success", "Data": {"TimeTo": 1, "Data": '
        + listed(
            '{{"time":{s},"close":{c},"high":{h},"low":{l},"open":{o},"volumefrom":{v},'
            '"volumeto":9}}'
        )
        + "}}",
    ),
    "Gemini_BTCUSD_d.csv": (
        "gemini",
        "https://www.CryptoDataDownload.com\nunix,date,symbol,open,high,low,close,Volume BTC,"
        "Volume USD\n" + lines("{s}000,{t:%F},BTC/USD,{o},{h},{l},{c},{v},9"),
    ),
    "Bitcoin Historical Data.csv": (
        "investing",
        '"Date","Price","Open","High","Low","Vol.","Change %"\n'
        + lines('"{t:%m/%d/%Y}","{c:,}","{o:,}","{h:,}","{l:,}","1.50K","-0.2%"'),
    ),
    "BTC-USD.csv": (
        "yahoo",
        "Date,Open,High,Low,Close,Adj Close,Volume\n" + lines("{t:%F},{o},{h},{l},{c},9,{v}"),
    ),
    "download.csv": (
        "yahoo",
        "Price,Close,High,Low,Open,Volume\nTicker" + ",BTC-USD" * 5 + "\nDate,,,,,\n"
        "" + lines("{t:%F},{c},{h},{l},{o},{v}"),
    ),
    "btc.xlsx": (
        "unknown",
        as_workbook(
            Sheet1=[["My prices"], [], ["Date", *PRICES, "Volume"]]
            + [[at.replace(tzinfo=None), *figures] for at, *figures in BARS]
        ),
    ),
}


@pytest.mark.parametrize("name", VENDORS)
def test_every_vendor_gives_the_same_candles_with_no_options(name, bring, held):
    venue, content = VENDORS[name]
    assert bring(content, name).rejected == 0
    assert held(CANDLES, "opened_at", *PRICES, "volume") == BARS
    assert held(CANDLES, "known_at") == [at + DAY for at, *_ in BARS]
    assert set(held(CANDLES, "coin", "venue", "interval")) == {("BTC", venue, "1d")}


def test_coingeckos_price_is_the_close_of_the_day_before(bring, held):
    stamps = ("14 00:00:00", "15 00:00:00", "16 00:05:11", "17 00:00:00", "18 00:00:00", "18 09:41")
    rows = "".join(f"2021-03-{stamp} UTC,{n},9,9\n" for n, stamp in enumerate(stamps, 1))
    result = bring(f"snapped_at,price,market_cap,total_volume\n{rows}", "eth-usd-max.csv")
    assert result.reasons == {"it is out of step with the other candles": 1}
    assert held(CANDLES, "opened_at", "close") == [(START + n * DAY, n + 1) for n in range(5)]
    assert held(CANDLES, "known_at")[1:3] == [utc(2021, 3, 15), utc(2021, 3, 16)]


def test_snapshots_that_are_each_a_little_late_are_daily(bring, held):
    rows = "".join(f"2021-03-{14 + n} 00:00:{n * 20:02} UTC,5,9,9\n" for n in range(3))
    bring(f"snapped_at,price,market_cap,total_volume\n{rows}", "eth-usd-max.csv")
    assert held(CANDLES, "opened_at", "interval") == [(START + n * DAY, "1d") for n in range(3)]


def test_yfinance_may_hold_several_coins_side_by_side(bring, held):
    header = "Price,Close,Close,Open,Open\nTicker,BTC-USD,ETH-USD,BTC-USD,ETH-USD\nDate,,,,\n"
    bring(f"{header}2021-03-13,2,,1,\n2021-03-14,4,40,3,30\n")
    assert held(CANDLES, "coin", "open", "close") == [("BTC", 1, 2), ("BTC", 3, 4), ("ETH", 30, 40)]


HOURS = [START + number * HOUR for number in range(-2, 3)]
SERIAL = "".join(f"{at.timestamp() / 86_400 + 25_569},5\n" for at in HOURS)
SHEET = [["time", "close"], *([at.replace(tzinfo=None), 5] for at in HOURS)]


@pytest.mark.parametrize("content", [f"time,close\n{SERIAL}", as_workbook(Sheet1=SHEET)])
def test_a_spreadsheets_midnight_does_not_make_hours_into_days(content, bring, held):
    bring(content, "prices", coin="BTC")
    assert held(CANDLES, "opened_at", "interval") == [(at, "1h") for at in HOURS]


def test_candles_of_one_second_keep_their_times(bring, held):
    bring("time,close\n1615680000,5\n1615680001,6\n1615680002,7\n", coin="BTC")
    assert [at.second for at in held(CANDLES, "opened_at")] == [0, 1, 2]


def test_venues_and_intervals_live_side_by_side(bring, held):
    hourly = "time,close\n" + "".join(f"{at},5\n" for at in HOURS)
    for content, venue in ((PLAIN, "One"), (PLAIN, "two"), (hourly, "one")):
        assert bring(content, coin="btc", venue=venue).repeated == 0
    assert set(held(CANDLES, "venue", "interval")) == {("one", "1d"), ("two", "1d"), ("one", "1h")}


def test_an_unnamed_venue_with_other_prices_corrects_nothing(bring, held):
    bring(PLAIN, coin="BTC")
    bring(PLAIN.replace(".5", ".6"), "other.csv", coin="BTC")
    assert set(held(CANDLES, "venue")) == {"unknown", "other"}


def test_a_correction_is_known_from_now_and_changes_no_past_answer(bring, store):
    bring(PLAIN, coin="BTC")
    result = bring(PLAIN.replace("1100.5", "1111"), coin="BTC")
    assert (result.added, result.repeated) == (1, 2)
    market, tape = Market("BTC", "unknown", "1d"), Tape(store)
    assert tape.candles(market, corrected=True)["close"][0] == 1111
    assert tape.at("2022-01-01").candles(market, corrected=True)["close"][0] == 1100.5


def test_what_cannot_be_a_candle_is_set_aside(bring, store):
    store.clock = lambda: utc(2021, 3, 19, 23)
    rows = ("2021-03-16,1,1,1,,1", "2021-03-17,0,0,0,0,0", "2021-03-18,1,1,1,#DIV/0!,1")
    more = "\n".join([*rows, "2021-03-13,1,1,1,1,1", "2021-03-19,1,1,1,1,1"])
    assert set(bring(PLAIN + more, coin="BTC").reasons) == {
        "it has no close",
        "its open or close is not above zero",
        "its close is not a number",
        "an earlier row gives other values for the same time",
        "the candle is not finished",
    }


def test_what_a_price_file_does_not_show_is_asked_for(bring, held):
    with pytest.raises(InputError, match="--coin"):
        bring(PLAIN)
    with pytest.raises(InputError, match="--interval"):
        bring("time,close\n2021-03-13 05:00,5\n", coin="BTC")
    bring("time,close\n2021-03-13 05:00,5\n", coin="BTC", interval="4h")
    assert held(CANDLES, "known_at") == [START + 9 * HOUR]


def test_a_series_is_named_after_its_file_and_known_when_its_day_ends(bring, held):
    bring(",date,label,mood\n0,2021-03-13,Fear,30\n", "fear.csv")
    bring(json.dumps({"data": [{"value": "31", "timestamp": "1615680000"}]}), name="greed")
    assert held(SERIES, "name", "published_at", "known_at", "value") == [
        ("fear", START, START + DAY, 30),
        ("greed", START + DAY, START + 2 * DAY, 31),
    ]


@pytest.mark.parametrize("offset", ["+01:00", "-05:00", "+05:30"])
def test_a_local_midnight_stands_for_its_whole_day(offset, bring, held):
    bring(f"date,mood\n2021-03-13 00:00:00{offset},1\n2021-03-14 00:00:00{offset},2\n")
    assert [known - at for at, known in held(SERIES, "published_at", "known_at")] == [DAY, DAY]


@pytest.mark.parametrize(
    ("dates", "known"),
    [
        ("2021-02-01 2021-02-08 2021-02-15", utc(2021, 2, 8)),
        ("2021-02-01 2021-03-01 2021-04-01", utc(2021, 3, 1)),
        ("2021-01-01 2021-04-01 2021-07-01", utc(2021, 4, 1)),
        ("2021-02-01T00:00+01:00 2021-03-01T00:00+01:00", utc(2021, 2, 28, 23)),
        ("2021-01-31 2021-02-28 2021-03-31", utc(2021, 2, 1)),
        ("2021-02-01 2021-03-20", utc(2021, 2, 2)),
        ("2021-02-01 2021-02-04 2021-02-07", utc(2021, 2, 2)),
        ("2021-02-01T09:30 2021-02-08T09:30", utc(2021, 2, 1, 9, 30)),
    ],
)
def test_a_week_or_month_is_known_once_it_is_over(dates, known, bring, held):
    result = bring("date,searches\n" + "".join(f"{date},5\n" for date in dates.split()))
    at, known_at = held(SERIES, "published_at", "known_at")[0]
    assert known_at == known
    assert any("weekly or monthly" in note for note in result.notes) == (known_at - at > DAY)


def test_a_week_that_is_dated_by_its_end_can_say_so(bring, held):
    bring("date,known_at,mood\n2021-02-07,2021-02-08,1\n2021-02-14,2021-02-15,2\n")
    assert held(SERIES, "known_at") == [utc(2021, 2, 8), utc(2021, 2, 15)]


def test_a_long_table_holds_a_series_for_each_name(bring, held):
    bring("date,name,value\n2021-03-13,fear,1\n2021-03-13,hope,2\n")
    assert held(SERIES, "name", "value") == [("fear", 1), ("hope", 2)]


@pytest.mark.parametrize(
    ("name", "cell"),
    [("date", "20210312"), ("until", "12.03.2021"), ("updated_at", 1615680000), ("Year", 2021)],
)
def test_another_time_is_not_taken_for_the_value(name, cell, bring, held):
    bring(f"{name},wann,cap\n{cell},2021-03-13,1200000000\n", columns={"published_at": "wann"})
    assert held(SERIES, "published_at", "value") == [(START, 1.2e9)]


def read(*cells, **options):
    return numbers(pl.DataFrame({"x": cells}), NumberReader(**options))["x"].to_list()


def test_numbers_as_people_write_them():
    cells = ("$1,234.50", "1 234.5", "1'234.5", "1.2345e3", "1.2345K", "１２３４.５")
    assert read(*cells) == pytest.approx([1234.5] * len(cells))
    assert read("1.234,5 €", "0,5", "1.000") == [1234.5, 0.5, 1000]
    assert read("(2)", "−2", "50%", "n/a", "", None) == [-2, -2, 0.5, None, None, None]
    with pytest.raises(InputError, match="'about 2' in row 2 of column 'x'"):
        read("1", "about 2")


def test_a_mark_that_may_mean_either_is_asked_about(bring, held, write):
    content = "date;users\n2021-03-13;950\n2021-03-14;1.234\n"
    with pytest.raises(InputError, match=r"1\.234.*--decimal"):
        bring(content)
    with pytest.raises(InputError, match=r"1\.234 may stand before"):
        read_signal(write(content))
    bring(content, decimal=",")
    assert held(SERIES, "value") == [950, 1234]


def test_a_signal_may_have_a_row_of_units(write):
    signal = read_signal(write("date,mood\n,-\n2021-03-13,2\n"))
    assert signal.rows() == [(2, START + DAY)]


@pytest.mark.parametrize("count", ["1.093", "1,093", "1 093", "1093.0"])
def test_curves_from_a_spreadsheet(count):
    rows = [[None] + ["-"] * 24, ["a"] + ["950"] * 23 + [count], ["Total"] + ["950"] * 24]
    names = ["ID", *(f"H{hour}" for hour in range(1, 25))]
    curves = parse_curves(pl.DataFrame(rows, names, orient="row"))
    assert curves.select("id", "h23", "h24").rows() == [("a", 950, 1093)]
