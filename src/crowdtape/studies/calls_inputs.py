"""The days and posts that calls are made from, and a record of what they were."""

from dataclasses import dataclass
from datetime import date

import polars as pl

from crowdtape.calls.days import Days
from crowdtape.calls.features import DISTILBERT, Progress, prepare
from crowdtape.calls.models import Model
from crowdtape.calls.posts import Selection, select, thinned
from crowdtape.errors import InputError, NotEnoughDataError
from crowdtape.records import POSTS
from crowdtape.signals.moves import THRESHOLD
from crowdtape.studies.history import history
from crowdtape.studies.signals import day_bounds
from crowdtape.studies.tape import Market, Tape
from crowdtape.volatility.features import price_features
from crowdtape.volatility.history import History

POSTS_A_DAY, EMBEDDED_A_DAY = 200, 10
LOG_VARIANCES = r"^(level|weekday_habit|range_.*|moves_.*)$"
OTHER_INPUTS = r"^(volume_.*|stretch_.*|fall|upheaval|weekend)$"


@dataclass(frozen=True, kw_only=True)
class Inputs(Selection):
    """The user's choice of candles, posts and labels."""

    venue: str | None = None
    interval: str | None = None
    threshold: float = THRESHOLD
    posts_a_day: int | None = None
    """The most that are read: 200, or 10 where they must be embedded."""
    embedder: str = DISTILBERT

    def a_day(self, usual: int) -> int:
        return usual if self.posts_a_day is None else self.posts_a_day


ALL_INPUTS = Inputs()


@dataclass(frozen=True)
class Basis:
    """What a result was made from."""

    coin: str
    source: Market | None
    threshold: float
    simulated: bool


def load_days(
    tape: Tape, coin: str, inputs: Inputs, start: date | None, end: date | None
) -> tuple[Days, Basis]:
    """All days up to the one after `end`, from the candles that suit those since `start`."""
    found = history(tape, coin, start=start, end=end, venue=inputs.venue, interval=inputs.interval)
    if found.table.is_empty():
        raise NotEnoughDataError(f"{found.source} hold no complete day. Import more candles.")
    past = History(found.table, found.candles)
    known = price_features(past).select(pl.col(LOG_VARIANCES) / 2, pl.col(OTHER_INPUTS))
    days = Days.after(past.daily, known, past.outcomes(1)["ready"], threshold=inputs.threshold)
    return days, Basis(coin.upper(), found.source, inputs.threshold, tape.simulated)


def coin_posts(
    tape: Tape, coin: str, wanted: Selection, days: pl.Series, *, hindsight: bool = False
) -> pl.LazyFrame:
    """The posts that speak for `days`. A choice of accounts that leaves none is an error."""
    posts = tape.tagged(POSTS, end=day_bounds(None, days[-1])[0])
    posts = select(
        posts.filter(pl.col("coins").list.contains(coin.upper())), wanted, hindsight=hindsight
    ).filter(pl.col("day").is_between(days[0], days[-1]))
    if (wanted.account_types or wanted.min_followers) and posts.head(1).collect().is_empty():
        raise NotEnoughDataError(
            f"No {coin.upper()} post is by such an account. Widen the choice of accounts."
            + " A follower count counts only if it was read before the post's call."
            * (not hindsight)
        )
    return posts


def load_posts(
    tape: Tape, coin: str, model: Model, inputs: Inputs, days: Days, progress: Progress
) -> pl.DataFrame:
    """The posts that `model` reads, ready for it. There may be none."""
    if inputs.embedder != DISTILBERT and "embeddings" not in model.features:
        raise InputError(f"The {model.name} model reads no embeddings. Add --feature embeddings.")
    most = EMBEDDED_A_DAY if "embeddings" in model.features else POSTS_A_DAY
    posts = coin_posts(tape, coin, inputs, days.table["day"])
    posts = posts if model.learner else posts.clear()
    read = thinned(posts, inputs.a_day(most))
    return prepare(read, model.features, embedder=inputs.embedder, progress=progress)
