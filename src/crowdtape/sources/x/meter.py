"""What X has charged, and the cap on it."""

from datetime import UTC, datetime, time
from typing import NamedTuple

import orjson

from crowdtape.records import DAY
from crowdtape.sources.context import Context
from crowdtape.sources.source import Backoff, RefusedError
from crowdtape.sources.x.options import XOptions

READERS = ("follow", "backfill")
"""Each keeps a note of its own, since they may run in two processes."""


class CapError(RefusedError):
    backoff = Backoff(1, 1)


class Spent(NamedTuple):
    """Dollars on a UTC day, and in that day's month."""

    day: str = ""
    today: float = 0
    month: float = 0

    def on(self, now: datetime) -> "Spent":
        day = f"{now:%Y-%m-%d}"
        if day <= self.day:
            return self
        return Spent(day, 0, self.month if day[:7] == self.day[:7] else 0)


class Meter:
    """Counts every post received, though X lets off repeats, so it errs on the dear side."""

    def __init__(self, context: Context) -> None:
        self.context, self.options = context, context.section(XOptions)
        self._spent = dict.fromkeys(READERS, Spent())

    async def load(self) -> None:
        for reader in READERS:
            stored = Spent(*orjson.loads(await self.context.note(f"x.spent.{reader}") or "[]"))
            self._spent[reader] = max(self._spent[reader], stored)

    def charge(self, reader: str, posts: int) -> dict[str, str]:
        """Returns the note to commit."""
        day, today, month = self._spent[reader].on(self.context.clock())
        cost = posts * self.options.dollars_per_post
        self._spent[reader] = spent = Spent(day, round(today + cost, 6), round(month + cost, 6))
        return {f"x.spent.{reader}": orjson.dumps(tuple(spent)).decode()} if posts else {}

    def affordable(self) -> int:
        """How many more posts the caps allow."""
        return int(min(self._left().values()) / self.options.dollars_per_post + 1e-6)

    def cap(self) -> CapError:
        """The error that waits for the next day, when the cap is looked at again."""
        left, now = self._left(), self.context.clock()
        setting = min(left, key=left.__getitem__)
        period = "UTC day" if setting == "daily_dollars" else "month"
        return CapError(
            f"X has reached its cap of ${getattr(self.options, setting):g} for this {period}.",
            remedy=f"It resumes by itself next {period}. To spend more, raise `{setting}`.",
            asked=(datetime.combine(now + DAY, time(0), UTC) - now).total_seconds(),
        )

    def _left(self) -> dict[str, float]:
        spent = [each.on(self.context.clock()) for each in self._spent.values()]
        return {
            "monthly_dollars": self.options.monthly_dollars - sum(each.month for each in spent),
            "daily_dollars": self.options.daily_dollars - sum(each.today for each in spent),
        }
