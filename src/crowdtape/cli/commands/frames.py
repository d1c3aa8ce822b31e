"""`crowdtape frames`."""

from datetime import date
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from crowdtape.cli import frames_output as output
from crowdtape.cli.groups import From
from crowdtape.cli.options import (
    AnyCoin,
    AsOf,
    Chart,
    Cluster,
    End,
    Json,
    Known,
    Out,
    Prices,
    Start,
    Store,
    Threshold,
    day,
    open_tape,
)
from crowdtape.cli.output import plain
from crowdtape.errors import InputError

if TYPE_CHECKING:
    from crowdtape.studies import frames_posts

app = typer.Typer(help="How crypto is being talked about, and how that has changed.")
Network = Annotated[str | None, Option(help="Only posts from this network, such as twitter.")]
Period = Annotated[str | None, Option(metavar="DAY..DAY", help="Its first and last day.")]
Frame = Annotated[str, Argument(help="The frame's id or name.")]


def _scope(
    coin: AnyCoin = None, network: Network = None, start: Start = None, end: End = None
) -> "frames_posts.Scope":
    from crowdtape.studies import frames_posts

    return frames_posts.Scope(start=start, end=end, coin=coin, network=network)


Scope = Annotated["frames_posts.Scope", From(_scope)]


@app.command()
def fit(
    *,
    clusters: Annotated[
        int | None, Option(help="Discover this many frames. Without it they are guided.")
    ] = None,
    seed: Annotated[int, Option(help="The same seed and posts give the same frames.")] = 0,
    method: Annotated[str | None, Option(help="kmeans (the default) or dec.")] = None,
    features: Annotated[
        str | None, Option(help="contexts (the default), bow, tfidf or embeddings.")
    ] = None,
    seeds: Annotated[int, Option(min=1, help="Discoveries that stability is measured over.")] = 3,
    out: Out = None,
    scope: Scope,
    cluster: Cluster = None,
    tape: Known,
    json: Json = False,
) -> None:
    """Choose the store's frames, guided or discovered, and give each post its frame."""
    from crowdtape.cli.progress import progress_bar
    from crowdtape.frames.discovery import Recipe
    from crowdtape.studies import frames_fit

    how = {name: value for name, value in (("method", method), ("features", features)) if value}
    if how and clusters is None:
        raise InputError("--method and --features discover frames. Say how many with --clusters.")
    recipe = None if clusters is None else Recipe(clusters=clusters, seed=seed, **how)
    with progress_bar("Finding frames"):
        result = frames_fit.fit(tape, recipe, scope=scope, seeds=seeds)
    output.fitted(result, out, json)


@app.command()
def assign(
    *, out: Out = None, scope: Scope, cluster: Cluster = None, tape: Known, json: Json = False
) -> None:
    """Give each post one of the frames in use, with no refit."""
    from crowdtape.cli.progress import progress_bar
    from crowdtape.studies import frames_fit

    with progress_bar("Reading posts"):
        result = frames_fit.assign(tape, scope=scope)
    output.fitted(result, out, json)


@app.command()
def show(
    *,
    scope: Scope,
    every: Annotated[str | None, Option(help="1d, 1w or 1mo; by default, to suit.")] = None,
    out: Out = None,
    chart: Chart = None,
    tape: Known,
    json: Json = False,
) -> None:
    """Each frame's size, words and typical posts, by default over 30 days. --out takes shares."""
    from crowdtape.studies import frames

    result = frames.overview(tape, every=every, most_posts=frames.MOST_COUNTED, **vars(scope))
    output.overview(result, out, chart, json)


@app.command()
def compare(
    *,
    before: Period = None,
    after: Period = None,
    out: Out = None,
    chart: Chart = None,
    coin: AnyCoin = None,
    network: Network = None,
    tape: Known,
    json: Json = False,
) -> None:
    """What changed between two periods: by default, the halves of the last 30 days."""
    from crowdtape.studies import frames

    scope = frames.Scope(coin=coin, network=network)
    if before or after:
        periods = _period("--before", before), _period("--after", after)
    else:
        periods = frames.halves(*scope.span(tape, frames.DEFAULT_DAYS))
    result = frames.compare(
        tape, *periods, coin=coin, network=network, most_posts=frames.MOST_COUNTED
    )
    output.comparison(result, out, chart, json)


@app.command()
def momentum(
    *,
    prices: Prices,
    threshold: Threshold = 0.05,
    same_day: Annotated[
        bool, Option("--same-day", help="Set posts against their own day's move, not the next.")
    ] = False,
    out: Out = None,
    chart: Chart = None,
    network: Network = None,
    tape: Known,
    json: Json = False,
) -> None:
    """Each frame's share on the eve of buy, hold and sell days, with a test that counts days."""
    from crowdtape.studies import frames

    result = frames.momentum(
        tape, network=network, threshold=threshold, same_day=same_day, **prices
    )
    output.momentum(result, out, chart, json)


@app.command()
def inspect(
    *, out: Out = None, chart: Chart = None, scope: Scope, tape: Known, json: Json = False
) -> None:
    """The chi-squared test of words, LDA's topics, and the SVD map, which --out takes."""
    from crowdtape.studies import frames_fit

    output.inspection(frames_fit.inspect(tape, scope=scope), out, chart, json)


@app.command()
def add(
    *,
    name: Annotated[str, Argument(help="What to call it. Given again, it is replaced.")],
    words: Annotated[
        list[str] | None,
        Option(help="Words or phrases with commas between; a last * is any ending. Repeatable."),
    ] = None,
    example: Annotated[list[str] | None, Option(help="A post that fits. Repeatable.")] = None,
    as_of: AsOf = None,
    store: Store,
) -> None:
    """Describe a guided frame of your own."""
    from crowdtape.studies import frames_fit

    listed = [word for some in words or () for word in some.split(",") if word.strip()]
    tape = open_tape(store, as_of, missing_ok=True)
    said = frames_fit.add(tape, name, words=listed, examples=example or ())
    print(plain(said))


@app.command()
def remove(*, frame: Frame, store: Store) -> None:
    """Remove a frame that you added."""
    from crowdtape.studies import frames_fit

    frames_fit.remove(open_tape(store).store, frame)
    print(plain(f"Removed {frame}."))


@app.command()
def rename(
    *, frame: Frame, name: Annotated[str, Argument(help="What to call it.")], store: Store
) -> None:
    """Give a frame a name that outlasts refits."""
    from crowdtape.studies import frames

    frame_id = frames.rename(open_tape(store, missing_ok=True).store, frame, name)
    print(plain(f"The frame {frame_id} is now called {name}."))


def _period(option: str, text: str | None) -> tuple[date, date]:
    first, dots, last = (text or "").partition("..")
    if not dots:
        raise InputError(f"Give {option} a first and last day, like 2020-03-01..2020-05-31.")
    return day(first), day(last)
