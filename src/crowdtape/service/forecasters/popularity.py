"""Each article's mentions at 24 hours, forecast at a few ages, against Szabo-Huberman."""

from collections.abc import Sequence
from datetime import datetime, timedelta

import polars as pl

from crowdtape.news.curves import LIFE
from crowdtape.popularity.conformal import LEAST_ERRORS
from crowdtape.popularity.curves import finished, snapshot_at
from crowdtape.popularity.models import DEFAULT_MODEL, new_model
from crowdtape.records import POSTS
from crowdtape.service.forecasters.shared import PATIENCE, RELEASE, held
from crowdtape.signals.texts import joined_spans
from crowdtape.studies.articles import linked_articles
from crowdtape.studies.recent import MOST_CURVES, recent
from crowdtape.studies.tape import Tape

BASELINE = "szabo-huberman"
STEPS = pl.Series([0, 1, 5, 10, 20])
"""An article is forecast in the first round after each of these ages, in hours."""
STRAGGLERS = timedelta(minutes=15)
"""How long scoring waits for posts that were still on their way."""
LISTENING = timedelta(minutes=15)
LEAST_HEARD = 0.99


def forecast(tape: Tape, coins: Sequence[str]) -> pl.DataFrame:
    """Forecast every article under a day old, provided that posts are being collected."""
    assert tape.as_of
    if tape.coverage(POSTS, start=tape.as_of - LISTENING).is_empty():
        return pl.DataFrame()
    days = recent(tape)
    live = days.curves.filter(pl.col("published_at") > days.at - LIFE)
    if live.is_empty():
        return pl.DataFrame()
    known, past = snapshot_at(live, days.at), finished(days.curves, days.at).tail(MOST_CURVES)
    baseline = new_model(BASELINE).fit(past) if past.height >= LEAST_ERRORS else new_model(BASELINE)
    return known.hstack(days.model.predict(known).final).select(
        *("lo80", "hi80", "lo95", "hi95"),
        subject="id",
        step=STEPS.gather(STEPS.search_sorted(known["age"].floor().cast(int), "right") - 1),
        due_at=pl.col("published_at") + LIFE,
        label=pl.coalesce("title", "publisher"),
        model=pl.lit(DEFAULT_MODEL),
        version=pl.lit(f"{RELEASE}: {days.about_model.replace('reconstructed from', 'fitted on')}"),
        forecast="predicted",
        baseline=pl.lit(BASELINE),
        baseline_forecast=baseline.predict(known).final["predicted"],
        details=pl.struct(age_hours=pl.col("age").round(4), mentions="count").struct.json_encode(),
    )


def outcomes(tape: Tape, waiting: pl.DataFrame) -> pl.DataFrame:
    """Count mentions once every source that fed the forecast has been heard through its day.

    An article that turned out to be another, or whose day has a gap that lasts, gets no `actual`.
    """
    assert tape.as_of
    waiting = waiting.filter(pl.col("due_at") <= tape.as_of - STRAGGLERS)
    if waiting.is_empty():
        return pl.DataFrame()
    due = pl.col("due_at")
    first, last = waiting.select(due.min() - LIFE, last=due.max()).row(0)
    coverage = tape.coverage(POSTS, start=first)
    settled = waiting.join(
        _heard(waiting, coverage).with_columns(heard=True), on=["known_at", "due_at"], how="left"
    ).filter(pl.col("heard") | (due + PATIENCE <= coverage["end"].max()))
    if settled.is_empty():
        return pl.DataFrame()
    actual = pl.when("heard").then("mentions")
    counts = _counts(tape, settled, start=first, end=last)
    return settled.join(counts, on=["subject", "due_at"], how="left").with_columns(
        actual=actual,
        loss=(pl.col("forecast").log1p() - actual.log1p()).abs(),
        baseline_loss=(pl.col("baseline_forecast").log1p() - actual.log1p()).abs(),
        **held(actual),
    )


def _heard(waiting: pl.DataFrame, coverage: pl.DataFrame) -> pl.DataFrame:
    """Each `known_at, due_at` whose day was heard by every source that was on at `known_at`."""
    made, due = pl.col("known_at"), pl.col("due_at")
    spans = joined_spans(coverage, by=["source"]).drop("known_at")
    overlap = pl.min_horizontal("end", due) - pl.max_horizontal("start", due - LIFE)
    return (
        waiting.select(made, due)
        .unique()
        .join_where(spans, pl.col("end") > due - LIFE, pl.col("start") < due)
        .group_by(made, due, "source")
        .agg(
            was_on=((pl.col("start") <= made) & (pl.col("end") > made - LISTENING)).any(),
            heard=overlap.clip(timedelta(0)).sum(),
            reach=pl.col("end").max(),
        )
        .filter("was_on")
        .group_by(made, due)
        .having(((pl.col("heard") >= LIFE * LEAST_HEARD) & (pl.col("reach") >= due)).all())
        .agg()
    )


def _counts(tape: Tape, settled: pl.DataFrame, *, start: datetime, end: datetime) -> pl.DataFrame:
    linked = linked_articles(tape, start=start, end=end, texts=False)
    return (
        settled.select("subject", "due_at")
        .unique()
        .join(linked.articles, left_on="subject", right_on="id", how="semi")
        .join(linked.mentions, left_on="subject", right_on="article_id", how="left")
        .group_by("subject", "due_at")
        .agg(mentions=(pl.col("published_at") <= pl.col("due_at")).sum().cast(pl.Float64))
    )
