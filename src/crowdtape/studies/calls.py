"""Is today one to buy, hold or sell, how good have such calls been, and did posts help?"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

import numpy as np
import polars as pl

from crowdtape.calls import scores
from crowdtape.calls.days import HOLD, UNKNOWN, Flags
from crowdtape.calls.features import Progress, unwatched
from crowdtape.calls.leans import day_leans
from crowdtape.calls.models import Model, find_model
from crowdtape.calls.odds import to_chances, to_odds
from crowdtape.calls.walk import Walk, positions
from crowdtape.errors import NotEnoughDataError
from crowdtape.evaluation.significance import Floats
from crowdtape.evaluation.verdict import NO_TEXT, Verdict, check_variants
from crowdtape.records import DAY
from crowdtape.signals.moves import MOVES
from crowdtape.strategy.accounting import Costs, settle
from crowdtape.studies.calls_inputs import ALL_INPUTS, Basis, load_days, load_posts
from crowdtape.studies.calls_inputs import Inputs as Inputs
from crowdtape.studies.tape import Tape
from crowdtape.text.cleaning import clean

USUAL_DAYS = 730
USUAL_COSTS = Costs()
EMBEDDER_CAVEAT = "the embedding model may have been trained on text from after the test days began"


@dataclass(frozen=True)
class Backtest:
    model: str
    table: pl.DataFrame
    """For each `day`: `p_buy`, `p_hold`, `p_sell` and the `call` made at its start, the `move` and
    `change` that came, the `posts` read, and the `net_return` of trading the call."""
    scores: pl.DataFrame
    """The model beside prices alone, class frequencies and always-hold."""
    reliability: pl.DataFrame
    buy_and_hold: float
    costs: Costs
    basis: Basis
    notes: Sequence[str]
    verdict: Verdict


@dataclass(frozen=True)
class Call:
    day: date
    """The call is made at the start of this day, for its close against the last."""
    model: str
    call: str
    chances: dict[str, float]
    without_posts: dict[str, float]
    usual: dict[str, float]
    """The class frequencies so far."""
    posts_read: int
    posts: pl.DataFrame
    """Those that weighed most, with what each added to the log-odds of `size` and `direction`."""
    record: Backtest | None
    """Of the two years before, if it was asked for and they had calls."""
    basis: Basis
    notes: Sequence[str]


def today(
    tape: Tape,
    coin: str = "BTC",
    *,
    model: str | Model | None = None,
    features: Sequence[str] | None = None,
    balanced: bool = False,
    top: int = 5,
    record: bool = True,
    inputs: Inputs = ALL_INPUTS,
    progress: Progress = unwatched,
) -> Call:
    """The call for the day of `tape.as_of`, else for the last day that prices allow."""
    walk, basis = _walk(tape, coin, find_model(model, features), inputs, None, None, progress)
    row = np.flatnonzero(_called(walk, basis, None, None))[-1]
    made = walk.table(balanced=balanced).row(int(row), named=True)
    day, now = made["day"], tape.now.date()
    before = walk.between(day - USUAL_DAYS * DAY, day - DAY) & (walk.days.labels != UNKNOWN)
    plain = to_chances(to_odds(walk.chances) - walk.pull.total)
    posts = walk.weighed(day)
    posts = posts.with_columns(clean(posts["text"]))
    return Call(
        day,
        walk.model.name,
        made["call"],
        _named(walk.chances[row]),
        _named(plain[row]),
        _named(walk.usual[row]),
        made["posts"],
        posts.unique("text", keep="first", maintain_order=True).head(top),
        _score(walk, basis, before, balanced) if record and before.any() else None,
        basis,
        [f"The prices stop short, so this call is for {day}, not {now}."] * (day < now),
    )


def backtest(
    tape: Tape,
    coin: str = "BTC",
    *,
    start: date | None = None,
    end: date | None = None,
    model: str | Model | None = None,
    features: Sequence[str] | None = None,
    balanced: bool = False,
    costs: Costs = USUAL_COSTS,
    variants: int = 1,
    inputs: Inputs = ALL_INPUTS,
    progress: Progress = unwatched,
) -> Backtest:
    """Each day's call as it would have been made, by default over the last two years.

    `variants` is how many ways of using text you have tried on these days, for the verdict.
    """
    check_variants(variants)
    walk, basis = _walk(tape, coin, find_model(model, features), inputs, start, end, progress)
    rows, days = _called(walk, basis, start, end), walk.days.table["day"]
    settled = days.filter(rows & (walk.days.labels != UNKNOWN))
    if settled.is_empty():
        raise NotEnoughDataError("None of these days has closed yet. Choose an earlier --start.")
    last = end or settled[-1]
    first = start or max(settled[-1] - (USUAL_DAYS - 1) * DAY, settled[0])
    rows = walk.between(first, last)
    lacking = (last - first).days + 1 - rows.sum()
    notes = [f"{lacking:,} of the days asked for have too few prices before them for a call."]
    return _score(walk, basis, rows, balanced, costs, variants, notes * bool(lacking))


def _named(chances: Floats) -> dict[str, float]:
    return dict(zip(MOVES, chances.tolist(), strict=True))


def _walk(
    tape: Tape,
    coin: str,
    model: Model,
    inputs: Inputs,
    start: date | None,
    end: date | None,
    progress: Progress,
) -> tuple[Walk, Basis]:
    days, basis = load_days(tape, coin, inputs, start, end)
    posts = load_posts(tape, coin, model, inputs, days, progress)
    if model.learner and not model.reads_prices and posts.is_empty():
        raise NotEnoughDataError(
            f"The {model.name} model reads posts alone, and there are none on {basis.coin} for "
            "these days. Import some, or use the default model."
        )
    return Walk.run(model, days, posts, progress=progress), basis


def _called(walk: Walk, basis: Basis, start: date | None, end: date | None) -> Flags:
    rows = walk.between(start or date.min, end or date.max)
    if rows.any():
        return rows
    days = walk.days.table["day"].filter(walk.between(date.min, date.max))
    raise NotEnoughDataError(
        f"With {basis.source}, there are calls from {days[0]} to {days[-1]}. Choose days between."
        if len(days)
        else f"A call needs 38 days of prices before it, and {basis.source} have fewer. "
        "Import more candles, or choose later days."
    )


def _score(
    walk: Walk,
    basis: Basis,
    rows: Flags,
    balanced: bool,
    costs: Costs = USUAL_COSTS,
    variants: int = 1,
    notes: Sequence[str] = (),
) -> Backtest:
    model, labels = walk.model, walk.days.labels
    scored, changes = rows & (labels != UNKNOWN), walk.days.table["change"].to_numpy()[rows]
    summary, ledgers = [], []
    for name, chances in _runs(walk).items():
        made = (
            np.full_like(labels, HOLD)
            if chances is None
            else walk.decide(chances, balanced=balanced)
        )
        ledgers.append(settle(positions(made[rows]), changes, costs))
        row = {"model": name, **scores.of_calls(labels[scored], made[scored])}
        if chances is not None:
            row |= scores.of_chances(labels[scored], chances[scored], walk.usual[scored])
        traded = int((made[scored] != HOLD).sum())
        summary.append(row | {"days_traded": traded, "return": ledgers[-1].total_return})
    net_return = pl.Series(ledgers[0].net_return + 0, nan_to_null=True)  # Adding 0 unsigns -0.
    caveats = [EMBEDDER_CAVEAT] * ("embeddings" in model.features)
    return Backtest(
        model.name,
        walk.table(balanced=balanced).filter(rows).with_columns(net_return=net_return),
        pl.DataFrame(summary),
        scores.reliability(labels[scored], walk.chances[scored]),
        settle(np.ones(len(changes)), changes, costs).total_return,
        costs,
        basis,
        notes,
        walk.verdict(rows, variants=variants, caveats=caveats) if model.learner else NO_TEXT,
    )


def _runs(walk: Walk) -> dict[str, Floats | None]:
    """The chances of the model and then of its baselines. Always-hold gives none."""
    runs: dict[str, Floats | None] = {walk.model.name: walk.chances}
    if walk.model.learner and not walk.model.reads_prices:
        runs[f"prices + {walk.model.name}"] = walk.with_prices(day_leans(walk.days, walk.leans))
    baselines = {"prices": to_chances(walk.prices), "frequencies": walk.usual, "always hold": None}
    return runs | baselines
