"""Every day's call as it would have been made, beside the baselines, and the verdict on text."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import date

import numpy as np
import polars as pl

from crowdtape.calls.days import BUY, HOLD, SELL, UNKNOWN, Days, Flags, Labels
from crowdtape.calls.features import Progress, unwatched
from crowdtape.calls.leans import Pull, calibrate, day_leans, post_leans
from crowdtape.calls.models import Model
from crowdtape.calls.odds import QUESTIONS, frequencies, to_chances, to_odds
from crowdtape.calls.prices import price_odds
from crowdtape.calls.scores import log_losses
from crowdtape.cluster import spread
from crowdtape.evaluation.placebos import shift_text
from crowdtape.evaluation.significance import Floats
from crowdtape.evaluation.verdict import Verdict, judge
from crowdtape.signals.moves import MOVES

CHANCES = tuple(f"p_{move}" for move in MOVES)
NO_POSTS = Verdict(
    "no text",
    "There were no posts to test, and calls read no articles, so these rest on prices alone.",
)
SEEDS, PLACEBOS = 5, 19
UNTRIED = Verdict(
    "too few days",
    "Text cannot be judged: posts count after 90 days of them, with a buy and a sell among those.",
)
POST_COLUMNS = ("id", "published_at", "author", "text")


@dataclass(frozen=True)
class Walk:
    """One model's walk through all of history. Arrays have a row for each of `days`."""

    model: Model
    days: Days
    posts: pl.DataFrame
    """As from `features.prepare`."""
    leans: pl.DataFrame
    prices: Floats
    usual: Floats
    """The class frequencies."""
    pull: Pull
    chances: Floats

    @classmethod
    def run(
        cls, model: Model, days: Days, posts: pl.DataFrame, *, progress: Progress = unwatched
    ) -> "Walk":
        prices, usual = price_odds(days), frequencies(days.labels)
        leans = post_leans(model, days, posts, progress=progress)
        base = prices if model.reads_prices else to_odds(usual)
        pull = calibrate(base, day_leans(days, leans), days.labels)
        return cls(model, days, posts, leans, prices, usual, pull, to_chances(base + pull.total))

    def between(self, start: date, end: date) -> Flags:
        """Which days from `start` to `end` have a call. They are the same for every model."""
        wanted = self.days.table["day"].is_between(start, end).to_numpy()
        return np.asarray(wanted & np.isfinite(self.prices[:, 0]))

    def decide(self, chances: Floats, *, balanced: bool) -> Labels:
        """The likeliest class, or if `balanced` the one furthest above its frequency so far."""
        merit = (chances / self.usual if balanced else chances).round(9)
        return np.where(merit[:, HOLD] >= merit.max(axis=1), HOLD, merit.argmax(axis=1))

    def table(self, *, balanced: bool = False) -> pl.DataFrame:
        """`day`, `CHANCES`, `call`, the `move` and `change` that came, and the `posts` read."""
        calls = pl.Series("call", MOVES).gather(self.decide(self.chances, balanced=balanced))
        return self.days.table.select(
            "day",
            *map(pl.Series, CHANCES, self.chances.T),
            calls,
            "move",
            "change",
            day_leans(self.days, self.leans)["posts"].fill_null(0),
        )

    def weighed(self, day: date) -> pl.DataFrame:
        """The posts read for `day`, heaviest first, with what each added to the two log-odds.

        `towards` is the class whose probability the post raised by the greatest share.
        """
        row, posts = self.days.table["day"].search_sorted(day), self.leans.filter(day=day)
        added = self.pull.rate[row] * (posts.select(QUESTIONS).to_numpy() - self.pull.centre[row])
        without = to_chances(to_odds(self.chances[[row]]) - added)
        towards = (self.chances[row] / without).argmax(axis=1)
        posts = posts.select(
            *POST_COLUMNS,
            *map(pl.Series, QUESTIONS, added.T),
            towards=pl.Series(MOVES).gather(towards),
            weight=pl.Series(np.abs(added).sum(axis=1)),
        )
        return posts.filter(pl.col("weight") > 0).sort("weight", "id", descending=True)

    def with_prices(self, leans: pl.DataFrame) -> Floats:
        """The chances from prices, as corrected by these `day_leans`."""
        return to_chances(self.prices + calibrate(self.prices, leans, self.days.labels).total)

    def verdict(self, rows: Flags, *, variants: int = 1, caveats: Iterable[str] = ()) -> Verdict:
        """Did the posts, read by this model and added to prices, beat prices alone on `rows`?

        A random model that seems to have helped is walked again with more seeds.
        """
        days, labels = self.days.table["day"], self.days.labels
        rows = rows & (labels != UNKNOWN)
        heard = self.posts.group_by("day").agg(social_volume=pl.col("heard").first())
        volume = days.to_frame().join(heard, on="day", how="left", maintain_order="left")
        if not volume["social_volume"].filter(rows).count():
            return NO_POSTS
        tried = pl.Series(np.abs(self.pull.rate).sum(axis=1) > 0)
        if not tried.filter(rows).any():
            return UNTRIED
        volume = volume.with_columns(pl.when(tried).then("social_volume"))

        def losses(chances: Floats) -> Floats:
            return log_losses(chances[rows], labels[rows])

        def weigh(seeds: list[pl.DataFrame]) -> Verdict:
            return judge(
                days.filter(rows),
                without_text=losses(to_chances(self.prices)),
                with_text=[losses(self.with_prices(leans)) for leans in seeds],
                placebos=placebos,
                variants=variants,
                volume=volume.rename({"day": "period_start"}),
                caveats=caveats,
                subject="Text" if self.model.reads_prices else "Text, read beside prices,",
            )

        ours = day_leans(self.days, self.leans)
        one_source = ours.select(pl.all().name.prefix("social_"))
        shifted = [
            copy.rename(lambda name: name.removeprefix("social_"))
            for copy in shift_text(one_source, one_source.columns, count=PLACEBOS)
        ]
        light = replace(self, posts=self.posts.clear(), leans=self.leans.clear())
        placebos = [losses(chances) for chances in spread(light.with_prices, shifted)]
        verdict = weigh([ours])
        if verdict.outcome != "helped" or not self.model.random:
            return verdict
        more = (post_leans(self.model, self.days, self.posts, seed=n) for n in range(1, SEEDS))
        return weigh([ours, *(day_leans(self.days, leans) for leans in more)])


def positions(calls: Labels) -> Floats:
    """For that day alone: long on a buy, short on a sell, and out of the market on a hold."""
    return np.select([calls == BUY, calls == SELL], [1.0, -1.0], 0.0)
