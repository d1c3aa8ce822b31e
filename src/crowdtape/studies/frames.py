"""How is crypto being talked about, and how has that changed?"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime
from typing import Any

import numpy as np
import polars as pl

from crowdtape.errors import InputError, NotEnoughDataError, choose
from crowdtape.frames.discovery import thinned
from crowdtape.frames.quality import top_words
from crowdtape.frames.shares import change_p_value, holm, momentum_p_value
from crowdtape.records import DAY
from crowdtape.signals.moves import MOVES, THRESHOLD, day_moves
from crowdtape.signals.prices import price_signals
from crowdtape.store.store import Store
from crowdtape.studies.frames_posts import Scope as Scope
from crowdtape.studies.frames_posts import Span
from crowdtape.studies.frames_signals import LEAST_POSTS
from crowdtape.studies.framing import Framing, editing, framing
from crowdtape.studies.markets import choose_market
from crowdtape.studies.signals import day_bounds
from crowdtape.studies.tape import Market, Tape
from crowdtape.text.cleaning import clean
from crowdtape.text.words import tokens

MOST_POSTS = 30_000
"""Beyond this many, posts are sampled within each period and sizes are estimates."""
MOST_COUNTED = 500_000
"""The same, where the answer may take some seconds."""
DEFAULT_DAYS = 30
PERIODS = {"1d": 120, "1w": 800, "1mo": float("inf")}
"""Each length of period, and the most days for which it is the default."""
TYPICAL_POSTS = 3
TYPICAL_LENGTH = (50, 300)
FILES = "imported files"
WEIGHT = pl.col("weight")


@dataclass(frozen=True, kw_only=True)
class About:
    """What every result about frames says of itself."""

    kind: str
    """"guided" or "discovered"."""
    as_of: datetime
    simulated: bool
    notes: Sequence[str]


@dataclass(frozen=True, kw_only=True)
class Overview(About):
    start: date
    end: date
    every: str
    posts: int
    networks: list[str]
    frames: pl.DataFrame
    """`id`, `name`, `size`, `share`, `words`, and `typical` posts, each with its `id`, `author`,
    `published_at` and `text`. The last row is "none"."""
    shares: pl.DataFrame
    """`period_start`, `id`, `name`, `share`, and all the `posts` of each period that has any."""


@dataclass(frozen=True, kw_only=True)
class Comparison(About):
    before: Span
    after: Span
    periods: pl.DataFrame
    """`period`, `start`, `end`, `days` with posts, and `posts`."""
    frames: pl.DataFrame
    """`id`, `name`, the shares `before` and `after`, their `change`, its `p_value` corrected for
    the number of frames, and the frame's `words_before` and `words_after` that changed most."""


@dataclass(frozen=True, kw_only=True)
class Momentum(About):
    source: Market
    threshold: float
    same_day: bool
    days: dict[str, int]
    """How many days of each kind there were."""
    frames: pl.DataFrame
    """`id`, `name`, the mean daily share for `buy`, `hold` and `sell`, and the `p_value` that these
    are alike, corrected for the number of frames."""


def overview(
    tape: Tape,
    *,
    start: date | None = None,
    end: date | None = None,
    coin: str | None = None,
    network: str | None = None,
    days: int = DEFAULT_DAYS,
    every: str | None = None,
    most_posts: int | None = MOST_POSTS,
) -> Overview:
    """Each frame's size, words and typical posts, and its share of each day, week or month.

    Without `end` the range stops at the last busy day, and without `start` it is `days` long.
    """
    scope = Scope(start=start, end=end, coin=coin, network=network)
    start, end = scope.span(tape, days)
    closed = day_bounds(None, end)[1] if scope.end is None else None
    every = every or next(name for name, most in PERIODS.items() if (end - start).days < most)
    choose(PERIODS, every, what="period")
    frames = framing(tape)
    posts = _read(tape, frames, replace(scope, start=start, end=end), every, most_posts)
    shares = _counts(posts, frames).with_columns(share=pl.col("size") / pl.col("posts"))
    return Overview(
        kind=frames.kind,
        as_of=tape.as_of or min(filter(None, (tape.now, closed))),
        simulated=tape.simulated,
        notes=[*frames.notes, *_sampling(posts)],
        start=start,
        end=end,
        every=every,
        posts=round(posts["weight"].sum()),
        networks=posts["network"].fill_null(FILES).unique().sort().to_list(),
        frames=describe(posts, frames),
        shares=shares.select(
            "period_start", "id", "name", "share", pl.col("posts").round().cast(int)
        ),
    )


def compare(
    tape: Tape,
    before: Span,
    after: Span,
    *,
    coin: str | None = None,
    network: str | None = None,
    most_posts: int | None = MOST_POSTS,
) -> Comparison:
    """What changed between two periods, each given by its first and last day."""
    if max(before[0], after[0]) <= min(before[1], after[1]):
        raise InputError("The two periods overlap. End one before the other starts.")
    frames, each = framing(tape), most_posts and most_posts // 2
    scopes = (Scope(start=s, end=e, coin=coin, network=network) for s, e in (before, after))
    old, new = (_read(tape, frames, scope, "1d", each) for scope in scopes)
    days = _counts(old, frames), _counts(new, frames)
    rows = []
    for frame_id, name in frames.names.items():
        one, other = (part.filter(id=frame_id).select("size", "posts").to_numpy() for part in days)
        shares = [float(np.divide(*part.sum(axis=0))) for part in (one, other)]
        words = _changed_words(old.filter(frame=frame_id), new.filter(frame=frame_id))
        rows.append(
            (frame_id, name, *shares, shares[1] - shares[0], change_p_value(one, other), *words)
        )
    periods = [
        (name, *span, posts["period_start"].n_unique(), round(posts["weight"].sum()))
        for name, span, posts in (("before", before, old), ("after", after, new))
    ]
    return Comparison(
        kind=frames.kind,
        as_of=tape.now,
        simulated=tape.simulated,
        notes=[*frames.notes, *_sampling(pl.concat([old, new])), *_other_crowds(old, new)],
        before=before,
        after=after,
        periods=pl.DataFrame(periods, ["period", "start", "end", "days", "posts"], orient="row"),
        frames=_tested(rows, ("before", "after", "change"), ("words_before", "words_after")),
    )


def halves(start: date, end: date) -> tuple[Span, Span]:
    """A range of days as two periods to `compare`."""
    if start >= end:
        raise NotEnoughDataError("Two periods need two days of posts. Choose a longer range.")
    middle = start + (end - start + DAY) // 2
    return (start, middle - DAY), (middle, end)


def momentum(
    tape: Tape,
    coin: str = "BTC",
    *,
    start: date | None = None,
    end: date | None = None,
    network: str | None = None,
    threshold: float = THRESHOLD,
    same_day: bool = False,
    venue: str | None = None,
    interval: str | None = None,
) -> Momentum:
    """Each frame's share of a coin's posts on the eve of buy, hold and sell days, or on them."""
    frames = framing(tape)
    scope = Scope(start=start, end=end, coin=coin, network=network)
    posts = _read(tape, frames, scope, "1d", MOST_COUNTED)
    days = _counts(posts, frames).filter(pl.col("posts") >= LEAST_POSTS)
    span = (days if days.height else posts)["period_start"]
    market = choose_market(
        tape, coin, venue=venue, interval=interval, start=span[0], end=span[-1] + 2 * DAY
    )
    moves = day_moves(price_signals(tape.candles(market)), threshold=threshold)
    moves = moves.select("period_start", move="move" if same_day else "next_move").drop_nulls()
    days = days.join(moves, on="period_start", maintain_order="left")
    if days.is_empty():
        raise NotEnoughDataError(
            f"No day has both {LEAST_POSTS} posts about {coin} and a move in the {market}. "
            "Import posts and prices of the same days."
        )
    rows = []
    for (frame_id, name), own in days.group_by("id", "name", maintain_order=True):
        shares, kinds = own["size"] / own["posts"], own["move"]
        means = [shares.filter(kinds == move).mean() for move in MOVES]
        rows.append((frame_id, name, *means, momentum_p_value(shares.to_numpy(), kinds.to_numpy())))
    return Momentum(
        kind=frames.kind,
        as_of=tape.now,
        simulated=tape.simulated,
        notes=[*frames.notes, *_sampling(posts)],
        source=market,
        threshold=threshold,
        same_day=same_day,
        days={move: int((kinds == move).sum()) for move in MOVES},
        frames=_tested(rows, MOVES),
    )


def rename(store: Store, frame_id: str, name: str) -> str:
    """Give a frame, known by its id or its name, a name that outlasts refits. Returns its id."""
    with editing(store) as catalog:
        return catalog.rename(frame_id, name)


def describe(posts: pl.DataFrame, frames: Framing) -> pl.DataFrame:
    """The table of an `Overview`, from framed posts that each stand for `weight` posts."""
    sizes = posts.group_by("frame").agg(size=WEIGHT.sum())
    some = thinned(posts, MOST_POSTS)
    some = some.with_columns(text=clean(some["text"])).filter(pl.col("text").is_first_distinct())
    words = top_words(tokens(some["text"]), some["frame"]).drop("stems")
    readable = pl.col("text").str.len_chars().is_between(*TYPICAL_LENGTH)
    typical = (
        some.sort(readable, "fit", "id", descending=True)
        .filter(pl.struct("frame", pl.coalesce("author", "id")).is_first_distinct())
        .group_by("frame")
        .agg(typical=pl.struct("id", "author", "published_at", "text").head(TYPICAL_POSTS))
    )
    table = frames.table
    for part in (sizes, words, typical):
        table = table.join(part, on="frame", how="left", maintain_order="left")
    size = pl.col("size").fill_null(0)
    return table.select(
        pl.col("frame").alias("id"),
        "name",
        size.round().cast(int),
        (size / size.sum()).alias("share"),
        pl.col("words", "typical").fill_null([]),
    )


def _read(tape: Tape, frames: Framing, scope: Scope, every: str, most: int | None) -> pl.DataFrame:
    return frames.framed(scope.sample(tape, every, most))


def _counts(posts: pl.DataFrame, frames: Framing) -> pl.DataFrame:
    """For each period with posts and each frame: its `size`, and all the period's `posts`."""
    sizes = posts.group_by("period_start", "frame").agg(size=WEIGHT.sum())
    periods = posts.group_by("period_start").agg(posts=WEIGHT.sum()).sort("period_start")
    return (
        periods.join(frames.table, how="cross", maintain_order="left_right")
        .join(sizes, on=["period_start", "frame"], how="left", maintain_order="left")
        .with_columns(pl.col("size").fill_null(0))
        .rename({"frame": "id"})
    )


def _changed_words(old: pl.DataFrame, new: pl.DataFrame) -> list[list[str]]:
    """The words that mark out each of two sets of posts from the other."""
    posts = pl.concat([old.with_columns(side=0), new.with_columns(side=1)]).unique("text")
    words = dict(top_words(tokens(posts["text"]), posts["side"], 6)["frame", "words"].iter_rows())
    return [words.get(0, []), words.get(1, [])]


def _tested(rows: Sequence[Any], shares: Sequence[str], words: Sequence[str] = ()) -> pl.DataFrame:
    """A table of frames whose `p_value`, which follows `shares`, is corrected for their number."""
    schema: dict[str, Any] = {"id": str, "name": str} | dict.fromkeys((*shares, "p_value"), float)
    table = pl.DataFrame(rows, schema | dict.fromkeys(words, list[str]), orient="row")
    return table.with_columns(p_value=pl.Series(holm(table["p_value"].to_list()), dtype=pl.Float64))


def _sampling(posts: pl.DataFrame) -> list[str]:
    total = round(posts["weight"].sum())
    note = f"Sizes and shares are estimated from {posts.height:,} of the {total:,} posts."
    return [note] if total > posts.height else []


def _other_crowds(old: pl.DataFrame, new: pl.DataFrame) -> list[str]:
    one, other = (
        posts.group_by("network").agg(WEIGHT.sum()).sort("weight")["network"][-1] or FILES
        for posts in (old, new)
    )
    note = f"Most posts are from {one} before and {other} after, so the crowds differ, too."
    return [note] if one != other else []
