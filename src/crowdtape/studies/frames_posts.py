"""Which posts a question about frames reads, and how a busy store is sampled."""

from dataclasses import dataclass, replace
from datetime import date

import polars as pl

from crowdtape.errors import NotEnoughDataError
from crowdtape.records import DAY, POSTS
from crowdtape.signals.periods import busy_days
from crowdtape.studies.signals import day_bounds
from crowdtape.studies.tape import Tape

LEAST_SAMPLED = 25
"""However many periods there are, each keeps about this many posts."""

Span = tuple[date, date]


@dataclass(frozen=True, kw_only=True)
class Scope:
    """Which posts to read. By default, all. Both days are included."""

    start: date | None = None
    end: date | None = None
    coin: str | None = None
    network: str | None = None

    def read(self, tape: Tape) -> pl.DataFrame:
        """The posts in the order of their publication. There is at least one."""
        return self._some(self._scan(tape).sort("published_at", "id"))

    def sample(self, tape: Tape, every: str, most: int | None) -> pl.DataFrame:
        """About `most` of the posts, with their `period_start`, and the same number a period.

        Each stands for `weight` posts, so a period's weights add up to its true count.
        """
        period = pl.col("published_at").dt.truncate(every).alias("period_start")
        posts = self._scan(tape)
        totals = self._some(posts.group_by(period).len("total"))
        if most and totals["total"].sum() > most:
            chances = max(LEAST_SAMPLED, most // totals.height) / totals["total"]
            chance = period.replace_strict(totals["period_start"], chances, default=0)
            posts = posts.filter(pl.col("id").hash() / 2.0**64 < chance)
            # Copied, or each text would keep in memory the whole page that it was read from.
            posts = posts.with_columns(pl.col(pl.String) + "")
        return (
            self._some(posts.with_columns(period))
            .join(totals, on="period_start")
            .with_columns(weight=pl.col("total") / pl.len().over("period_start"))
            .sort("published_at", "id")
        )

    def span(self, tape: Tape, days: int) -> Span:
        """The first and last day, where they are not given: the last `days` that have posts.

        While posts are coming in they end today. An archive ends before its last stragglers.
        """
        now = tape.now
        end = self.end or self._last_day(tape.at(now), now.date())
        if self.start:
            return self.start, max(self.start, end) if self.end is None else end
        earliest = date.fromordinal(max(1, end.toordinal() + 1 - days))
        return replace(self, start=earliest, end=end)._days(tape)["day"][0], end

    def _last_day(self, tape: Tape, today: date) -> date:
        since = max(today - DAY, self.start or date.min)
        if replace(self, start=since)._scan(tape).select("published_at").head(1).collect().height:
            return today
        last: date = busy_days(self._days(tape))[-1]
        return last

    def _days(self, tape: Tape) -> pl.DataFrame:
        day = pl.col("published_at").dt.date()
        return self._some(self._scan(tape).group_by(day=day).len().sort("day"))

    def _scan(self, tape: Tape) -> pl.LazyFrame:
        first, last = day_bounds(self.start, self.end)
        posts = (tape.tagged if self.coin else tape.scan)(POSTS, start=first, end=last)
        if self.coin:
            posts = posts.filter(pl.col("coins").list.contains(self.coin.upper()))
        if self.network:
            posts = posts.filter(network=self.network.lower())
        return posts.select("id", "published_at", "known_at", "network", "author", "text")

    def _some(self, rows: pl.LazyFrame) -> pl.DataFrame:
        found = rows.collect(engine="streaming")
        if found.is_empty():
            limits = {"about": self.coin, "on": self.network, "from": self.start, "to": self.end}
            which = "".join(f" {word} {limit}" for word, limit in limits.items() if limit)
            raise NotEnoughDataError(
                f"No posts are known{which}. Collect some with `crowdtape run`, or add files "
                "with `crowdtape import`."
            )
        return found
