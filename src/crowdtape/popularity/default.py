"""The default model: quantiles of the growth still to come, starting from a prior."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from crowdtape.news.curves import HORIZON
from crowdtape.popularity import network
from crowdtape.popularity.conformal import (
    AGES,
    LEAST_ERRORS,
    MARGINS_SHAPE,
    MOST_ERRORS,
    SIDES,
    at_ages,
    margins,
)
from crowdtape.popularity.curves import Cut, Floats, cutter, from_zero, hourly
from crowdtape.popularity.features import CURVE_FEATURES, Context, Floats32, curve_features
from crowdtape.popularity.forecast import Forecast
from crowdtape.popularity.network import MEMBERS, Batch, Weights

MOST_CURVES = 10_000
PRIOR_CURVES = 20
"""How many curves the prior's attention profile is worth."""
BATCH = 128
BLOCK = 8
"""Neighbours are often copies, so they are held out of a member together."""
ROUNDING = np.array([0.5, 0.5, 0.5, 0.01, 0.01])[:, None]
"""Counts are whole, so an upper edge is rounded down at no cost in coverage."""


@dataclass(frozen=True)
class Training:
    """How the networks learn. Pulls are ridge penalties on a sum of losses over articles."""

    steps: int = 600
    rate: float = 0.015
    half_life: float = 0.3
    """The share of the history over which an article's weight halves."""
    curve_pull: float = 4.0
    trait_pull: float = 1.0
    publisher_pull: float = 6.0
    word_pull: float = 50.0
    seed: int = 0


@dataclass(frozen=True)
class Examples:
    """Each training curve as it stood at each of `AGES`."""

    rows: NDArray[np.intp]
    ages: Floats
    sizes: Floats
    features: Floats32

    @classmethod
    def of(cls, curves: pl.DataFrame, rng: np.random.Generator) -> Self:
        parts, cut_at = [], cutter(curves, rng)
        for age in AGES[:, None]:
            cut = _after_opening(cut_at(age), curves)
            rows = np.flatnonzero(np.isfinite(cut.count))
            features = curve_features(cut).take(rows, axis=0)
            parts.append((rows, age.repeat(len(rows)), np.log1p(cut.count[rows]), features))
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def inputs(self, chosen: NDArray[np.intp], context: Floats32) -> Floats32:
        """What the networks read of the `chosen` examples, given each article's `context`."""
        parts = self.features.take(chosen, axis=0), context.take(self.rows.take(chosen), axis=0)
        return np.concatenate(parts, axis=-1)


@dataclass
class GrowthModel:
    """Networks forecast log growth to 24 hours, which is spread over the usual attention profile.

    Each member is blind to a fifth of the articles, and its errors on them set the conformal
    margins. Fitting moves the weights from where they are, so fit a fresh prior each time.
    """

    weights: Weights
    profile: Floats
    """The mean rise of log1p(count) in each hour."""
    margins: Floats
    context: Context | None = None
    ceiling: float | None = None
    """The count at which the source stops counting, if the training curves show one."""
    training: Training = field(default_factory=Training)

    @classmethod
    def blank(cls, training: Training) -> Self:
        """A model with no prior, from which to make one."""
        weights = network.random_weights(CURVE_FEATURES, np.random.default_rng(training.seed))
        return cls(weights, np.zeros(HORIZON), np.zeros(MARGINS_SHAPE), training=training)

    def fit(self, curves: pl.DataFrame) -> Self:
        curves = curves.tail(MOST_CURVES)
        if curves.height < LEAST_ERRORS:
            return self
        rng = np.random.default_rng(self.training.seed)
        examples, counts = Examples.of(curves, rng), hourly(curves)
        logs = np.log1p((counts - _opening(curves)[:, None]).clip(0))
        self.ceiling = _ceiling(counts[:, -1])
        self.profile = _profile(logs, self.profile)
        self.context = Context.of(curves)
        context = self.context.features(curves)
        self._train(self._batches(examples, context, logs[:, -1], rng), self.context, curves.height)
        found = np.array([self._margins(examples, context, logs, age) for age in AGES[:, None]])
        self.margins = np.where(np.isnan(found), self.margins, found)
        return self

    def predict(self, known: pl.DataFrame) -> Forecast:
        bare, ages = _after_opening(Cut.of(known), known), known["age"].to_numpy()
        features = curve_features(bare)
        if self.context:
            features = np.hstack([features, self.context.features(known)])
        growth = network.growth(self.weights, features).mean(axis=0)
        growth = growth * (HORIZON - ages).clip(0, 1)[:, None]
        rise = growth[:, :, None] * self._shares(ages)[:, None] + at_ages(self.margins, ages)
        more = (bare.count[:, None, None] + 1) * np.expm1(rise)
        paths = known["count"].to_numpy()[:, None, None] + np.floor(more + ROUNDING)
        return Forecast.continuing(known, paths.clip(max=self.ceiling))

    def _shares(self, ages: Floats) -> Floats:
        """For each of `ages`, the part of the growth still to come that has come by each hour."""
        total = self.profile.cumsum()
        done = np.interp(ages, np.arange(HORIZON + 1), [0, *total])[:, None]
        return np.asarray((total - done).clip(0) / (total[-1] - done).clip(1e-12))

    def _train(self, batches: Iterator[Batch], context: Context, articles: int) -> None:
        how = self.training
        first, *rest = self.weights
        first = first[:, :CURVE_FEATURES]
        extra = context.penalties(
            trait=how.trait_pull, publisher=how.publisher_pull, word=how.word_pull
        )
        pull = np.full(1, how.curve_pull / articles, dtype=np.float32)
        pulls = [np.r_[pull.repeat(first.shape[1]), extra / articles][:, None]] + [pull] * len(rest)
        start = [np.pad(first, ((0, 0), (0, len(extra)), (0, 0))), *rest]
        rates = np.linspace(how.rate, 0, how.steps, endpoint=False).tolist()
        self.weights = network.train(start, batches, pulls=pulls, rates=rates)

    def _batches(
        self, examples: Examples, context: Floats32, finals: Floats, rng: np.random.Generator
    ) -> Iterator[Batch]:
        """Draws that favour recent articles and early ages, where most growth is still to come."""
        rows, how, blind = examples.rows, self.training, _blind_member(examples.rows)
        recency = 0.5 ** ((1 - np.arange(len(finals)) / len(finals)) / how.half_life)
        chance = recency[rows] / (3 + examples.ages)
        chance[examples.ages < 1] /= 3
        draws = [_draw(chance * (blind != n), how.steps * BATCH, rng) for n in range(MEMBERS)]
        growth = (finals[rows] - examples.sizes).astype(np.float32)
        for drawn in np.reshape(draws, (MEMBERS, how.steps, BATCH)).swapaxes(0, 1):
            yield examples.inputs(drawn, context), growth.take(drawn)

    def _margins(self, examples: Examples, context: Floats32, logs: Floats, age: Floats) -> Floats:
        """Margins from the errors of the member that never saw each article. They only widen."""
        chosen = np.flatnonzero(examples.ages == age)[-MOST_ERRORS:]
        rows = examples.rows[chosen]
        inputs, sides = examples.inputs(chosen, context), SIDES[:, None]
        growth = network.growth_by(self.weights, inputs, _blind_member(rows))
        # Articles lie on the last axis, along which sorting is fastest.
        grown = (logs.T.take(rows, axis=1) - examples.sizes[chosen]).astype(np.float32)
        errors = grown - growth[:, None] * self._shares(age).T.astype(np.float32)
        return np.asarray((margins(errors.transpose(2, 0, 1)) * sides).clip(0) * sides)


def _draw(weights: Floats, size: int, rng: np.random.Generator) -> NDArray[np.intp]:
    """What `rng.choice` draws, but looked up in ascending order, which is several times faster."""
    totals, lots, drawn = weights.cumsum(), rng.random(size), np.empty(size, np.intp)
    order = lots.argsort()
    drawn[order] = totals.searchsorted(lots[order] * totals[-1], side="right")
    return drawn


def _blind_member(rows: NDArray[np.intp]) -> NDArray[np.intp]:
    return rows // BLOCK % MEMBERS


def _opening(curves: pl.DataFrame) -> Floats:
    """The mention that started an article's clock, if one did. It says nothing of the pace."""
    return curves["timed_from_mention"].cast(pl.Float64).to_numpy()


def _after_opening(cut: Cut, curves: pl.DataFrame) -> Cut:
    opening = _opening(curves)
    counts = cut.count, cut.sharers, cut.recent, cut.hours
    return Cut(cut.age, *((each - opening).clip(0) for each in counts))


def _profile(logs: Floats, prior: Floats) -> Floats:
    rises = np.diff(from_zero(logs), axis=1)
    total = np.nansum(rises, axis=0) + PRIOR_CURVES * prior
    return np.asarray(total / (np.isfinite(rises).sum(axis=0) + PRIOR_CURVES))


def _ceiling(finals: Floats) -> float | None:
    """The greatest count, if curves pile up there as they cannot in the tail of a free count."""
    top = float(finals.max())
    return (
        top
        if top >= 100 and (finals == top).sum() >= max(3, (finals >= 0.9 * top).sum() / 2)
        else None
    )
