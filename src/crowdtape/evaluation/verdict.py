"""The sentence that ends every backtest: did text add anything to prices alone?

verdict = judge(
    days,
    without_text=[losses(prices, seed) for seed in seeds],
    with_text=[losses(daily, seed) for seed in seeds],
    placebos=[losses(shifted, 0) for shifted in shift_text(daily, text_columns, count=10)],
    volume=daily.select("period_start", "news_volume", "social_volume"),
    trained_until=scorer.trained_until,
)

Where there is no text, skip those runs and use `NO_TEXT`.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from typing import Literal

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from crowdtape.errors import InputError
from crowdtape.evaluation.caveats import coverage_caveats, covered_days, scorer_caveats
from crowdtape.evaluation.significance import (
    Floats,
    block_length,
    bootstrap_interval,
    diebold_mariano,
)

LEAST_DAYS = 60
AGREEING_SEEDS = 0.8

Outcome = Literal["helped", "no edge", "hurt", "too few days", "no text"]


@dataclass(frozen=True)
class Evidence:
    """The figures behind a verdict. A gain is the mean daily loss without text less that with."""

    days: int
    loss_without_text: float
    loss_with_text: float
    gain: float
    interval: tuple[float, float]
    """The gain's block-bootstrap interval, at a confidence of 1 - `level`."""
    p_value: float
    """Diebold-Mariano, two-sided, on losses averaged over seeds."""
    corrected_p_value: float
    """The same times `variants` (Bonferroni), which holds however alike the variants are."""
    variants: int
    level: float
    seed_gains: tuple[float, ...]
    placebo_gains: tuple[float, ...]

    @property
    def significant(self) -> bool:
        """Whether the test and the interval both rule out a gain of zero."""
        low, high = self.interval
        return self.corrected_p_value < self.level and not low <= 0 <= high

    @property
    def seeds_helped(self) -> int:
        return sum(gain > 0 for gain in self.seed_gains)

    @property
    def placebos_as_good(self) -> int:
        return sum(gain >= self.gain for gain in self.placebo_gains)


@dataclass(frozen=True)
class Verdict:
    """Whether text helped. `sentence` says it all, `caveats` included."""

    outcome: Outcome
    sentence: str
    evidence: Evidence | None = None
    caveats: tuple[str, ...] = ()


NO_TEXT = Verdict("no text", "There was no text to test, so these results rest on prices alone.")


def judge(
    days: pl.Series,
    *,
    without_text: ArrayLike,
    with_text: ArrayLike,
    placebos: ArrayLike = (),
    variants: int = 1,
    volume: pl.DataFrame | None = None,
    trained_until: date | None = None,
    caveats: Iterable[str] = (),
    horizon: int = 1,
    level: float = 0.05,
    seed: int = 0,
    subject: str = "Text",
) -> Verdict:
    """Judge daily losses, lower being better. A day with a NaN loss in any run is left out.

    Text helped only if its gain is significant after the correction, shows in four of every
    five seeds, and beats all but a share `level` of the placebos.

    Args:
        days: The test days, ascending: dates, or their starts in UTC.
        without_text: A loss for each day, or a row of them for each seed.
        with_text: The same for the model that also reads text, seed for seed.
        placebos: A row of that model's losses for each frame from `placebos.shift_text`.
        variants: How many ways of using text were tried on these days, this one included.
        volume: `period_start` and a daily count for each source, null where it was not covered,
            training days included. For a series without counts, give 1 where it has a value.
        trained_until: The date of the latest text that the scorer learned from, where known.
        caveats: Further reasons for doubt, each a clause that follows "beware that".
        horizon: Days ahead that each loss covers; longer forecasts overlap.
        level: The greatest chance of saying that noise helped.
        seed: For the bootstrap.
        subject: What the sentence calls the thing tested.
    """
    check_variants(variants)
    if not 0 < level < 1:
        raise InputError(f"A level of {level} is no chance. Give one between 0 and 1.")
    runs = [_runs(losses, len(days)) for losses in (without_text, with_text, placebos)]
    if len(runs[0]) not in (1, len(runs[1])):
        raise InputError("Give one run without text, or one for each run with text.")
    scored = np.flatnonzero(np.isfinite(np.vstack(runs)).all(axis=0))
    days = days.cast(pl.Date).gather(scored)
    tested = len(days) if volume is None else covered_days(volume, days)
    if len(days) and not tested:
        return NO_TEXT
    if tested < (needed := max(LEAST_DAYS, 6 * horizon)):
        counts = f"it covers {tested} test days, and {needed} are needed"
        return Verdict("too few days", f"{subject} cannot be judged: {counts}.")
    plain, texted, shifted = (losses[:, scored] for losses in runs)
    evidence = _weigh(plain, texted, shifted, variants, horizon, level, seed)
    drift = () if volume is None else coverage_caveats(volume, days)
    return _pronounce(subject, evidence, (*drift, *scorer_caveats(trained_until, days), *caveats))


def check_variants(variants: int) -> None:
    """For a backtest to call before its long work."""
    if variants < 1:
        raise InputError(f"{variants} variants cannot have been tried. Give 1 or more.")


def _runs(losses: ArrayLike, days: int) -> Floats:
    runs = np.atleast_2d(np.asarray(losses, dtype=np.float64))
    if not runs.size:
        return np.empty((0, days))
    if runs.shape[1] != days:
        raise InputError(f"A run has {runs.shape[1]} losses for {days} days. Give one a day.")
    return runs


def _weigh(
    plain: Floats,
    texted: Floats,
    shifted: Floats,
    variants: int,
    horizon: int,
    level: float,
    seed: int,
) -> Evidence:
    gains = (plain - texted).mean(axis=0)
    block = block_length(gains, horizon=horizon)
    p_value = diebold_mariano(gains, block=block)
    return Evidence(
        days=len(gains),
        loss_without_text=float(plain.mean()),
        loss_with_text=float(texted.mean()),
        gain=float(gains.mean()),
        interval=bootstrap_interval(gains, block=block, level=level, seed=seed),
        p_value=p_value,
        corrected_p_value=min(1.0, p_value * variants),
        variants=variants,
        level=level,
        seed_gains=tuple((plain - texted).mean(axis=1).tolist()),
        placebo_gains=tuple(float((plain - run).mean(axis=0).mean()) for run in shifted),
    )


def _pronounce(subject: str, evidence: Evidence, caveats: tuple[str, ...]) -> Verdict:
    outcome, finding = _finding(evidence)
    warning = f"; beware that {', and '.join(caveats)}" if caveats else ""
    sentence = f"{subject} {finding} ({_grounds(evidence)}){warning}."
    return Verdict(outcome, sentence, evidence, caveats)


def _finding(evidence: Evidence) -> tuple[Outcome, str]:
    if not evidence.significant:
        return "no edge", "added nothing that can be told from chance"
    if evidence.gain < 0:
        return "hurt", "made the results worse"
    if evidence.seeds_helped < AGREEING_SEEDS * len(evidence.seed_gains):
        return "no edge", "added nothing that holds from seed to seed"
    if evidence.placebos_as_good > evidence.level * len(evidence.placebo_gains):
        return "no edge", "added nothing that it does not also add when shifted in time"
    return "helped", "helped by more than chance explains"


def _grounds(evidence: Evidence) -> str:
    p_value, seeds = evidence.corrected_p_value, len(evidence.seed_gains)
    grounds = [f"{evidence.days:,} days", "p < 0.001" if p_value < 0.001 else f"p = {p_value:.3f}"]
    if evidence.variants > 1:
        grounds[-1] += f" allowing for {evidence.variants} variants"
    if seeds > 1:
        grounds.append(f"better with {evidence.seeds_helped} of {seeds} seeds")
    if placebos := len(evidence.placebo_gains):
        grounds.append(f"{evidence.placebos_as_good} of {placebos} placebos did as well")
    return ", ".join(grounds)
