"""`crowdtape export`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Option

from crowdtape.cli.groups import From
from crowdtape.cli.options import AnyCoin, End, Json, Known, Out, Prices, Start, Store, open_tape
from crowdtape.cli.output import print_json, print_table, say, write
from crowdtape.views.simulated import flagged

if TYPE_CHECKING:
    import polars as pl

    from crowdtape.studies.tape import Tape

app = typer.Typer(help="Write a table to a file, or without --out show its first rows.")
ROWS_SHOWN = 20


def _texts(coin: AnyCoin = None, start: Start = None, end: End = None) -> dict[str, Any]:
    return {"coin": coin, "start": start, "end": end}


Texts = Annotated[dict[str, Any], From(_texts)]


@app.command()
def posts(*, texts: Texts, out: Out = None, tape: Known, json: Json = False) -> None:
    """Posts with their coins and sentiment."""
    from crowdtape.studies import exports

    _check_coin(tape, texts["coin"])
    _give(tape, exports.posts(tape, **texts), out, json)


@app.command()
def articles(*, texts: Texts, out: Out = None, tape: Known, json: Json = False) -> None:
    """Articles, merged, with the count of posts that link to each."""
    from crowdtape.studies import exports

    _check_coin(tape, texts["coin"])
    _give(tape, exports.articles(tape, **texts), out, json)


@app.command()
def candles(*, prices: Prices, out: Out = None, tape: Known, json: Json = False) -> None:
    """One venue's candles."""
    from crowdtape.studies import exports

    rows, market = exports.candles(tape, **prices)
    say(f"Using {market}.")
    _give(tape, rows, out, json)


@app.command()
def signals(
    *,
    prices: Prices,
    out: Out = None,
    every: Annotated[str, Option(help="The length of a period, such as 1h.")] = "1d",
    frames: Annotated[bool, Option("--frames", help="Add each frame's share of posts.")] = False,
    tape: Known,
    json: Json = False,
) -> None:
    """Prices, news, posts and your own series: a row for each day or hour."""
    from crowdtape.studies.signals import period_signals

    found, coin = period_signals(tape, every=every, frames=frames, **prices), prices["coin"]
    say(f"Using {found.source}." if found.source else f"There are no {coin} prices.")
    if not found.source:
        _check_coin(tape, coin)
    _give(tape, found.table, out, json)


@app.command()
def links(*, out: Out = None, tape: Known, json: Json = False) -> None:
    """Each link in each post."""
    from crowdtape.studies import exports

    _give(tape, exports.links(tape), out, json)


@app.command()
def series(*, out: Out = None, tape: Known, json: Json = False) -> None:
    """Your own series."""
    _give(tape, tape.series(corrected=True), out, json)


@app.command()
def coverage(*, out: Out = None, tape: Known, json: Json = False) -> None:
    """When each source was being listened to."""
    from crowdtape.studies import exports

    _give(tape, exports.coverage(tape), out, json)


@app.command()
def rejects(*, out: Out = None, store: Store, json: Json = False) -> None:
    """The rows that imports set aside, and why."""
    from crowdtape.studies import exports

    tape = open_tape(store)
    _give(tape, exports.rejects(tape), out, json)


def _check_coin(tape: "Tape", coin: str | None) -> None:
    """A mistyped coin would look like one that nobody talks about."""
    from crowdtape.studies.exports import is_named

    if coin and not is_named(tape, coin):
        say(f"No post or article names {coin.upper()}. --coin takes a symbol, such as BTC.")


def _give(tape: "Tape", rows: "pl.DataFrame | pl.LazyFrame", out: Path | None, json: bool) -> None:
    rows = flagged(rows.lazy(), tape.simulated)
    if out:
        write(rows, out)
    elif json:
        print_json(rows.collect())
    else:
        print_table(rows.head(ROWS_SHOWN).collect())
        say(f"At most {ROWS_SHOWN} rows are shown. Write them all with --out FILE.")
