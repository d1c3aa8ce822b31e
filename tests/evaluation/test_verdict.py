from datetime import date

import numpy as np
import polars as pl
import pytest

from benchmarks.verdict_simulation import NOISES, share_helped
from crowdtape.errors import InputError
from crowdtape.evaluation.verdict import NO_TEXT, judge

DAYS = pl.date_range(date(2022, 1, 1), date(2022, 12, 31), eager=True)
NOISE = np.random.default_rng(0).normal(size=365)
NOISE -= NOISE.mean()


def verdict(gains, **options):
    return judge(DAYS, without_text=np.zeros(365), with_text=-np.asarray(gains), **options)


def volume(counts):
    starts = DAYS.cast(pl.Datetime("us", "UTC"))
    return pl.DataFrame({"period_start": starts, "news_volume": pl.Series(counts, dtype=pl.Int64)})


@pytest.mark.parametrize(("gain", "outcome"), [(0.5, "helped"), (0, "no edge"), (-0.5, "hurt")])
def test_outcomes(gain, outcome):
    result = verdict(NOISE + gain)
    low, high = result.evidence.interval
    assert result.outcome == outcome
    assert low < result.evidence.gain == pytest.approx(gain, abs=1e-12)
    assert gain < high


def test_the_sentence_gives_its_grounds():
    result = verdict([NOISE + 0.5, NOISE + 0.7], placebos=[NOISE, -NOISE], variants=2)
    assert result.sentence == (
        "Text helped by more than chance explains (365 days, p < 0.001 allowing for 2 variants, "
        "better with 2 of 2 seeds, 0 of 2 placebos did as well)."
    )


def test_a_modest_gain_does_not_survive_many_variants():
    assert verdict(NOISE + 0.17).outcome == "helped"
    assert verdict(NOISE + 0.17, variants=100).outcome == "no edge"


def test_one_lucky_seed_is_not_an_edge():
    result = verdict([NOISE + 3, NOISE - 0.1, NOISE - 0.1])
    assert result.outcome == "no edge"
    assert "seed to seed" in result.sentence


def test_a_placebo_that_does_as_well_is_not_an_edge():
    result = verdict(NOISE + 0.5, placebos=[NOISE, NOISE - 0.6])
    assert result.outcome == "no edge"
    assert "shifted in time" in result.sentence


def test_unscored_days_are_left_out_not_zeroed():
    evidence = verdict(np.where(np.arange(365) < 100, np.nan, NOISE + 1)).evidence
    assert (evidence.days, evidence.gain) == (265, pytest.approx(NOISE[100:].mean() + 1))


def test_too_few_days_says_how_many_are_needed():
    result = verdict(NOISE + 1, volume=volume([5] * 20 + [None] * 345))
    assert result.sentence == "Text cannot be judged: it covers 20 test days, and 60 are needed."
    assert verdict(NOISE, volume=volume([None] * 365)) == NO_TEXT


@pytest.mark.parametrize(
    ("options", "caveats"),
    [
        ({"volume": volume([50, 90] * 182 + [900]), "trained_until": date(2021, 12, 31)}, ()),
        (
            {"volume": volume([10] * 165 + [100] * 200)},
            ("news coverage drifted between 10 and 100 texts a day",),
        ),
        (
            {"volume": volume([10] * 200 + [None] * 165)},
            ("news coverage drifted, reaching 200 of the 365 test days",),
        ),
        (
            {"trained_until": date(2022, 6, 1)},
            ("the scorer was trained on text up to 2022-06-01, after the test days began",),
        ),
    ],
)
def test_caveats(options, caveats):
    result = verdict(NOISE, **options)
    assert result.caveats == caveats
    assert all(caveat in result.sentence for caveat in caveats)


@pytest.mark.parametrize(
    "options", [{"variants": 0}, {"level": 1}, {"placebos": [1, 2]}, {"without_text": [NOISE] * 2}]
)
def test_bad_arguments(options):
    with pytest.raises(InputError):
        judge(DAYS, **{"without_text": NOISE, "with_text": [NOISE] * 3} | options)


@pytest.mark.parametrize("noise", NOISES.values(), ids=NOISES)
def test_simulated_noise_is_seldom_called_a_signal(noise):
    assert share_helped(noise, placebos=10, trials=200) <= 0.05


def test_the_best_of_ten_simulated_noises_is_seldom_called_a_signal():
    assert share_helped(NOISES["independent"], variants=10, trials=200) <= 0.05


def test_a_planted_effect_is_found():
    assert share_helped(NOISES["heavy tails (t, 3 degrees)"], effect=0.15, trials=100) >= 0.9
