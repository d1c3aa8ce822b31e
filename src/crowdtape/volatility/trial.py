"""Did text help? A model is walked with text, without it and with placebos, then judged."""

from dataclasses import replace
from datetime import date
from functools import cache, partial

import polars as pl

from crowdtape.cluster import spread
from crowdtape.errors import NotEnoughDataError
from crowdtape.evaluation.placebos import shift_text
from crowdtape.evaluation.verdict import NO_TEXT, Verdict, check_variants, judge
from crowdtape.volatility.default import Default
from crowdtape.volatility.history import History, is_series
from crowdtape.volatility.protocol import Model
from crowdtape.volatility.scores import LOSSES
from crowdtape.volatility.walk import walk

SEEDS = 3
PLACEBOS, TREE_PLACEBOS = 19, 5


def try_text(
    model: Model,
    history: History,
    *,
    start: date,
    end: date,
    horizon: int = 1,
    variants: int = 1,
    trained_until: date | None = None,
) -> Verdict:
    """The verdict on the days from `start` to `end`.

    The default is tried with text always on, since its switch would hide what text does. A model
    that cannot read text has the question put to the default in its place.
    """
    check_variants(variants)
    if not history.text_days.is_between(start, end).any():
        return NO_TEXT
    subject = "Text" if model.reads_text else "Text, given to the default model,"
    model = (model if model.reads_text else Default()).on(history)

    def losses(history: History, seed: int = 0) -> pl.DataFrame:
        made = walk(model, history, horizon=horizon, start=start, end=end, seed=seed)
        return made.select("day", loss=LOSSES[model.aims_at])

    plain, texted = cache(partial(losses, history.reading([]))), cache(partial(losses, history))

    def verdict(seeds: int, placebos: list[pl.DataFrame]) -> Verdict:
        shifted = [replace(history, daily=daily) for daily in placebos]
        return judge(
            plain(0)["day"],
            without_text=[plain(seed)["loss"].to_numpy() for seed in range(seeds)],
            with_text=[texted(seed)["loss"].to_numpy() for seed in range(seeds)],
            placebos=[each["loss"].to_numpy() for each in spread(losses, shifted)],
            variants=variants,
            volume=_volume(history),
            trained_until=trained_until,
            horizon=horizon,
            subject=subject,
        )

    try:
        first_look = verdict(1, [])
    except NotEnoughDataError as error:
        return Verdict("too few days", f"{subject} cannot be judged. {error}")
    if first_look.evidence is None:
        return first_look
    seeds, count = (SEEDS, TREE_PLACEBOS) if model.has_trees else (1, PLACEBOS)
    return verdict(seeds, shift_text(history.daily, history.text_columns, count=count))


def _volume(history: History) -> pl.DataFrame:
    """Each source's daily count. A series counts once on the days that it has a value."""
    counts = (
        pl.when(pl.col(source).is_not_null()).then(1).alias(source)
        if is_series(source)
        else pl.col(f"{source}_volume")
        for source in history.sources
    )
    return history.daily.select("period_start", *counts)
