"""Options that several commands share."""

import os
from datetime import date, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypedDict

from typer import Context, Option

from crowdtape.cli.groups import From
from crowdtape.errors import InputError

if TYPE_CHECKING:
    from crowdtape.studies.tape import Tape

HOST, PORT = "127.0.0.1", 8000
TABLE_SUFFIXES = (".csv", ".parquet", ".jsonl")


def day(text: str) -> date:
    try:
        return date.fromisoformat(text)
    except ValueError:
        raise InputError(f"{text!r} is not a day. Write it like 2023-01-31.") from None


def _table_path(path: Path | None) -> Path | None:
    """Refuse a place that cannot be written before the work is done, not after."""
    if path and path.suffix.lower() not in TABLE_SUFFIXES:
        raise InputError(f"Cannot write {path}: end its name with {', '.join(TABLE_SUFFIXES)}.")
    return path


def _use_settings(path: Path | None) -> Path | None:
    """Name the file in the environment, where this process and its children look for it."""
    if path:
        os.environ["CROWDTAPE_SETTINGS"] = str(path.absolute())
    return path


def _use_cluster(context: Context, address: str | None) -> str | None:
    """Stay connected until the command ends."""
    if address is not None:
        from crowdtape.cluster import connected

        context.with_resource(connected(address))
    return address


SettingsFile = Annotated[
    Path | None,
    Option(
        "--settings",
        callback=_use_settings,
        help="The settings file. Else CROWDTAPE_SETTINGS, else the one in your settings folder.",
    ),
]
Place = Annotated[
    str | None,
    Option(
        "--store",
        metavar="PLACE",
        help="A folder or s3://bucket/prefix. Else CROWDTAPE_STORE, else your data folder.",
    ),
]
Cluster = Annotated[
    str | None,
    Option(
        "--cluster",
        metavar="ADDRESS",
        callback=_use_cluster,
        help="Do the heavy work on the Ray cluster at HOST:PORT, or auto.",
    ),
]
AsOf = Annotated[
    str | None,
    Option("--as-of", metavar="TIME", help="Use only what was known then (UTC unless it says)."),
]
Coin = Annotated[str, Option("--coin", parser=str.upper, metavar="SYMBOL", help="Such as BTC.")]
AnyCoin = Annotated[
    str | None, Option("--coin", metavar="SYMBOL", help="Only what is about this coin.")
]
Start = Annotated[date | None, Option("--start", parser=day, metavar="DAY", help="First day.")]
End = Annotated[date | None, Option("--end", parser=day, metavar="DAY", help="Last day, included.")]
Out = Annotated[
    Path | None, Option("--out", callback=_table_path, help="A .csv, .parquet or .jsonl file.")
]
Chart = Annotated[Path | None, Option("--chart", help="Write the chart to this HTML file.")]
Json = Annotated[bool, Option("--json", help="Print JSON, for scripts.")]
Venue = Annotated[str | None, Option("--venue", help="Whose candles to use.")]
Interval = Annotated[str | None, Option("--interval", help="Candle length, such as 1h or 1d.")]
Model = Annotated[str | None, Option("--model", help="A model other than the default.")]
Threshold = Annotated[float, Option(help="The move that is a buy or a sell; 0.05 is 5%.")]
Column = Annotated[str | None, Option(help="The column of text, if it is not found.")]
Encoding = Annotated[str | None, Option(help="The file's encoding, such as cp1252, if not UTF-8.")]
Timezone = Annotated[
    str | None, Option(help="The zone of times that name none, such as Europe/Berlin.")
]
Host = Annotated[str, Option("--host", help="Where to listen. Beyond loopback it needs a token.")]
Port = Annotated[int, Option("--port", min=0, max=65535, help="The dashboard's port.")]


def open_tape(
    store: Path | str | None, as_of: str | datetime | None = None, *, missing_ok: bool = False
) -> "Tape":
    """The store that the options name, as known at `as_of`."""
    from crowdtape.studies.tape import Tape

    tape = Tape.open(store, as_of=as_of)
    remedy = "Check --store, or fill it with `crowdtape run` or `crowdtape import FILE`."
    return tape if missing_ok else tape.existing(remedy)


def _store(store: Place = None, settings: SettingsFile = None) -> str | None:
    """Whatever opens a store reads the settings, which `--settings` has named by now."""
    return store


Store = Annotated[str | None, From(_store)]


def _known(*, as_of: AsOf = None, store: Store) -> "Tape":
    return open_tape(store, as_of)


Known = Annotated["Tape", From(_known)]


class DayKeywords(TypedDict):
    coin: str
    start: date | None
    end: date | None


def _days(coin: Coin = "BTC", start: Start = None, end: End = None) -> DayKeywords:
    return {"coin": coin, "start": start, "end": end}


Days = Annotated[DayKeywords, From(_days)]


class PriceKeywords(DayKeywords):
    venue: str | None
    interval: str | None


def _prices(days: Days, venue: Venue = None, interval: Interval = None) -> PriceKeywords:
    return {**days, "venue": venue, "interval": interval}


Prices = Annotated[PriceKeywords, From(_prices)]
