"""The track record: the live forecasts written down by the tape's moment, and how they did."""

import json
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

import polars as pl

from crowdtape.records import DAY, LEDGER, OUTCOMES
from crowdtape.studies.tape import Tape

RETRAINING = "last retraining"
LOSSES = {
    "popularity": "log error of mentions at 24 hours",
    "volatility": "QLIKE of the day's variance",
    "calls": "log loss of buy, hold and sell",
}


@dataclass(frozen=True)
class TrackRecord:
    """Forecasts beside their outcomes. A lower loss is better; `LOSSES` names each family's."""

    entries: pl.DataFrame
    """As from `entries`."""

    @property
    def models(self) -> pl.DataFrame:
        """Each model against its baseline, on the forecasts that have been scored.

        `skill` is the share of the baseline's loss that the model saved, `won` the share of
        forecasts in which it lost less, and `covered80` and `covered95` the shares of outcomes
        inside its intervals. `unscored` outcomes fell into a gap.
        """
        loss, theirs, status = pl.col("loss"), pl.col("baseline_loss"), pl.col("status")
        return (
            self.entries.group_by("family", "step", "model", "baseline")
            .agg(
                forecasts=pl.len(),
                scored=loss.count(),
                waiting=(status == "waiting").sum(),
                unscored=(status == "unscored").sum(),
                loss=loss.mean(),
                baseline_loss=theirs.mean(),
                skill=pl.when(theirs.sum() > 0).then(1 - loss.sum() / theirs.sum()),
                won=(loss < theirs).mean(),
                covered80=pl.col("in80").mean(),
                covered95=pl.col("in95").mean(),
            )
            .sort("family", "step", "model", "baseline")
        )

    @property
    def latest_day(self) -> pl.DataFrame:
        """The hits and misses among the last 24 hours' worth of outcomes, largest first."""
        scored = self.entries.filter(pl.col("status").is_in(["hit", "miss"]))
        return scored.filter(pl.col("due_at") > pl.col("due_at").max() - DAY).sort(
            "family", "actual", "subject", "step", descending=[True, True, False, False]
        )


def track_record(tape: Tape, *, family: str | None = None, days: int | None = None) -> TrackRecord:
    """The record of all forecasts, or of those made in the last `days`."""
    start = tape.now - timedelta(days=days) if days else None
    return TrackRecord(entries(tape, family=family, start=start))


def entries(
    tape: Tape, *, family: str | None = None, start: datetime | None = None
) -> pl.DataFrame:
    """The forecasts made from `start` on, oldest first, each with its outcome if that is known.

    The columns are those of `records.LEDGER` and `records.OUTCOMES`, with `made_at` and `scored_at`
    for their `known_at`, and `status`: "waiting", "hit", "miss" or "unscored". A hit is an outcome
    inside the 80% interval, or a call that came true.
    """
    made = tape.scan(LEDGER, start=start).select(*LEDGER.columns).rename({"known_at": "made_at"})
    outcomes = tape.scan(OUTCOMES, start=start).select(*OUTCOMES.columns)
    status = (
        pl.when(pl.col("scored_at").is_null())
        .then(pl.lit("waiting"))
        .otherwise(pl.col("hit").replace_strict({True: "hit", False: "miss"}, default="unscored"))
    )
    return (
        (made.filter(family=family) if family else made)
        .join(outcomes.rename({"known_at": "scored_at"}), on=LEDGER.key, how="left")
        .with_columns(status=status)
        .drop("hit")
        .sort("made_at", *LEDGER.key)
        .collect()
    )


def recorded(tape: Tape, family: str, *, subject: str | None = None) -> pl.DataFrame:
    """The latest forecast of each subject whose outcome was still ahead at the tape's moment.

    Where this is empty, an as-of view has to reconstruct its forecast.
    """
    now = tape.now
    ahead = entries(tape, family=family, start=now - 2 * DAY).filter(pl.col("due_at") > now)
    ahead = ahead.filter(subject=subject) if subject else ahead
    return ahead.unique("subject", keep="last", maintain_order=True)


def last_retraining(tape: Tape) -> dict[str, Any] | None:
    """Its `at`, `trained_on`, `validated_on`, `loss`, `old_loss` and `replaced`."""
    saved = tape.store.until(tape.as_of).get(RETRAINING)
    return json.loads(saved) if saved else None
