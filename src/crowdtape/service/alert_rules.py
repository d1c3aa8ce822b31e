"""What is worth an alert. No event holds a post's text or author."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta

import polars as pl
from pydantic import Field, PositiveFloat, PositiveInt

from crowdtape.errors import NotEnoughDataError
from crowdtape.service.webhooks import Webhook
from crowdtape.sources.options import Section, Symbol
from crowdtape.studies.tape import Tape

MOST_STORIES = 10
SPIKE_LASTS = timedelta(hours=6)


class AlertOptions(Section):
    """Rules that post to webhooks while `crowdtape run` is running, once for each event."""

    webhooks: list[Webhook] = Field(default=[])
    """Where to post, as [{url = "https://...", format = "slack"}]; also "discord" or "json"."""
    story_mentions: PositiveInt | None = None
    """Alert on a story forecast to pass this many discounted mentions in its first 24 hours."""
    attention: bool = False
    """Alert when a coin is talked about far more than is usual for the hour."""
    volatility: dict[Symbol, PositiveFloat] = Field(default={})
    """Alert when a coin's forecast passes an annualised volatility, as {BTC = 0.8} for 80%."""
    dead_source: bool = True
    """Alert when a source has gone silent."""


@dataclass(frozen=True)
class Event:
    rule: str
    names: list[str]
    """It is the same event as an earlier one that went by any of these."""
    text: str
    lasts: timedelta = timedelta.max
    """After this long, the same name is a new event."""


def events(tape: Tape, rules: AlertOptions) -> Iterator[Event]:
    """All that holds at the tape's moment. A rule that lacks its data is silent."""
    for rule in RULES:
        with suppress(NotEnoughDataError):
            yield from rule(tape, rules)


def _dead_sources(tape: Tape, rules: AlertOptions) -> Iterator[Event]:
    from crowdtape.studies.status import status

    if not rules.dead_source:
        return
    for row in status(tape).sources.filter("dead").iter_rows(named=True):
        since = f"since {row['heard_at']:%Y-%m-%d %H:%M} UTC" if row["heard_at"] else "so far"
        text = f"Nothing from {row['source']} {since}. {row['error'] or ''} {row['remedy'] or ''}"
        yield Event("dead_source", [f"{row['source']} {row['heard_at']}"], " ".join(text.split()))


def _stories(tape: Tape, rules: AlertOptions) -> Iterator[Event]:
    from crowdtape.studies.stories import top_stories

    if not rules.story_mentions:
        return
    top = top_stories(tape, by="forecast", limit=MOST_STORIES).table
    for row in top.filter(pl.col("discounted_forecast") > rules.story_mentions).to_dicts():
        text = (
            f"A story is forecast to reach {row['predicted']:,.0f} mentions (80% range "
            f"{row['lo80']:,.0f} to {row['hi80']:,.0f}), from {row['mentions']:,} now: "
            f"{(row['title'] or '')[:300]} {row['url'] or ''}"
        )
        yield Event("story", row["story_articles"], " ".join(text.split()))


def _attention(tape: Tape, rules: AlertOptions) -> Iterator[Event]:
    from crowdtape.studies.attention import attention

    if not rules.attention:
        return
    for row in attention(tape).table.filter("unusual").to_dicts():
        text = f"{row['coin']} had {row['posts']:,} posts in an hour; {row['usual']:,.0f} is usual."
        yield Event("attention", [row["coin"]], text, SPIKE_LASTS)


def _volatility(tape: Tape, rules: AlertOptions) -> Iterator[Event]:
    from crowdtape.studies.volatility import forecast

    for coin, limit in rules.volatility.items():
        with suppress(NotEnoughDataError):
            found = forecast(tape, coin, horizons=[1])
            if (level := found.table["volatility"][0]) > limit:
                text = f"{coin} volatility for {found.day} is forecast at {level:.0%} a year."
                yield Event("volatility", [f"{coin} {found.day}"], text)


RULES: tuple[Callable[[Tape, AlertOptions], Iterator[Event]], ...] = (
    _dead_sources,
    _stories,
    _attention,
    _volatility,
)
