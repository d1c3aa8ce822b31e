"""What the thesis's accuracy means, and what its features and topics look like."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date

import polars as pl

from crowdtape.calls import thesis
from crowdtape.calls.features import TOPICS, Progress, prepare, unwatched
from crowdtape.calls.models import find_model
from crowdtape.calls.posts import thinned
from crowdtape.calls.relevance import relevance, topics_by_class
from crowdtape.errors import InputError, NotEnoughDataError, choose
from crowdtape.studies.calls_inputs import (
    ALL_INPUTS,
    EMBEDDED_A_DAY,
    Basis,
    Inputs,
    coin_posts,
    load_days,
)
from crowdtape.studies.tape import Tape
from crowdtape.text.words import KEYWORDS

EXPLAINED_A_DAY = 40
OPTIONAL = {"replies": "replies", "reposts": "reposts", "account": "account_type"}
"""Features that are explained by default where any post has the column behind them."""


@dataclass(frozen=True)
class Reproduction:
    """Accuracies over posts, where chance is a third. Only `walk_forward` is free of leaks."""

    table: pl.DataFrame
    leaks: pl.DataFrame
    posts: int
    days: int
    start: date
    end: date
    embedder: str | None
    basis: Basis


@dataclass(frozen=True)
class Explanation:
    relevance: pl.DataFrame
    topics: pl.DataFrame
    start: date
    end: date
    basis: Basis


def reproduce(
    tape: Tape,
    coin: str = "BTC",
    *,
    start: date | None = None,
    end: date | None = None,
    sample: int = thesis.SAMPLE,
    models: Sequence[str] | None = None,
    features: Sequence[str] | None = None,
    seed: int = 0,
    inputs: Inputs = ALL_INPUTS,
    progress: Progress = unwatched,
) -> Reproduction:
    """The thesis's table on a balanced `sample` of posts, beside its controls.

    As there, posts must hold a keyword, and follower counts are used whenever they were read.
    `features` are of "words" and "embeddings".
    """
    chosen = [find_model(name) for name in models or thesis.TABLE_MODELS]
    if blind := [model.name for model in chosen if model.reads_prices or not model.learner]:
        raise InputError(f"The thesis has no {blind[0]} model. Try naive-bayes or forest.")
    columns = list(dict.fromkeys(features or thesis.COLUMNS))
    needed = [name for column in columns for name in choose(thesis.COLUMNS, column, what="column")]
    inputs = replace(inputs, keywords=inputs.keywords or (*KEYWORDS, coin.lower()))
    found, basis = _labelled(tape, coin, inputs, start, end, hindsight=True)
    posts = found.collect() if inputs.posts_a_day is None else thinned(found, inputs.posts_a_day)
    holds = max(1, posts.filter(move="hold").height)
    rarity = min(1, (posts.height - holds) / 2 / holds)
    posts = thesis.balanced_sample(posts, sample, seed=seed)
    trial = thesis.Trial.of(
        prepare(posts, needed, embedder=inputs.embedder, progress=progress), seed=seed
    )
    days = posts["day"].unique().sort()
    return Reproduction(
        pl.DataFrame(thesis.model_table(trial, chosen, columns, progress)).cast(
            {pl.Null: pl.Float64}
        ),
        pl.DataFrame(thesis.leak_table(trial, rarity, progress)),
        posts.height,
        len(days),
        days[0],
        days[-1],
        inputs.embedder if "embeddings" in needed else None,
        basis,
    )


def explain(
    tape: Tape,
    coin: str = "BTC",
    *,
    start: date | None = None,
    end: date | None = None,
    features: Sequence[str] | None = None,
    topics: int = TOPICS,
    inputs: Inputs = ALL_INPUTS,
    progress: Progress = unwatched,
) -> Explanation:
    """A random forest's use of each feature, and LDA topics by the next day's class."""
    if not 2 <= topics <= 50:
        raise InputError(f"Cannot find {topics} topics. Give 2 to 50.")
    found, basis = _labelled(tape, coin, inputs, start, end, hindsight=False)
    most = EMBEDDED_A_DAY if "embeddings" in (features or ()) else EXPLAINED_A_DAY
    posts = thinned(found, inputs.a_day(most))
    if posts.is_empty():
        raise NotEnoughDataError(
            f"There are no posts on {basis.coin} for these days. Import some, or widen the dates."
        )
    present = (name for name, column in OPTIONAL.items() if posts[column].count())
    names = list(dict.fromkeys(features or ("words", "topics", *present)))
    posts = prepare(posts, names, embedder=inputs.embedder, progress=progress)
    days = posts["day"]
    return Explanation(
        relevance(posts, names), topics_by_class(posts, topics), days[0], days[-1], basis
    )


def _labelled(
    tape: Tape, coin: str, inputs: Inputs, start: date | None, end: date | None, *, hindsight: bool
) -> tuple[pl.LazyFrame, Basis]:
    """Posts with the `move` of the day that they speak for, which is from `start` to `end`."""
    days, basis = load_days(tape, coin, inputs, start, end)
    moves = (
        days.table.select("day", "move").drop_nulls().filter(pl.col("day") >= (start or date.min))
    )
    if moves.is_empty():
        raise NotEnoughDataError(f"{basis.source} miss these days. Import more, or choose others.")
    posts = coin_posts(tape, coin, inputs, moves["day"], hindsight=hindsight)
    return posts.join(moves.lazy(), on="day"), basis
