"""How often the verdict says "helped" on SIMULATED losses: python -m benchmarks.verdict_simulation

This measures the verdict's error rates. It says nothing of whether any real text helps.
"""

from collections.abc import Callable
from datetime import date, timedelta

import numpy as np
import polars as pl
from scipy.signal import lfilter

from crowdtape.evaluation.verdict import judge

Noise = Callable[[np.random.Generator, int], np.ndarray]
WARM_UP = 200


def autoregressive(rho: float) -> Noise:
    def noise(rng: np.random.Generator, days: int) -> np.ndarray:
        shocks = rng.normal(size=WARM_UP + days)
        return lfilter([np.sqrt(1 - rho**2)], [1, -rho], shocks)[WARM_UP:]

    return noise


white, slow = autoregressive(0), autoregressive(0.95)
NOISES: dict[str, Noise] = {
    "independent": white,
    "heavy tails (t, 3 degrees)": lambda rng, days: rng.standard_t(3, days) / np.sqrt(3),
    "rare large losses": lambda rng, days: (1 - rng.chisquare(1, days)) / np.sqrt(2),
    "clustered volatility": lambda rng, days: white(rng, days) * np.exp(slow(rng, days) / 2 - 0.25),
    "autocorrelated 0.5": autoregressive(0.5),
    "autocorrelated 0.9": autoregressive(0.9),
    "slow regimes under noise": lambda rng, days: 0.3 * slow(rng, days) + 0.95 * white(rng, days),
    "overlapping 30-day sums": lambda rng, days: np.convolve(
        white(rng, days + 29), np.full(30, 30**-0.5), "valid"
    ),
}


def share_helped(
    noise: Noise,
    *,
    effect: float = 0.0,
    days: int = 730,
    placebos: int = 0,
    variants: int = 1,
    trials: int = 1000,
) -> float:
    """The share of trials judged "helped" when the best of `variants` is put forward.

    Daily gains are `effect` plus noise with a standard deviation of 1.
    """
    rng = np.random.default_rng(0)
    first = date(2022, 1, 1)
    calendar = pl.date_range(first, first + timedelta(days - 1), eager=True)
    verdicts = (
        judge(
            calendar,
            without_text=np.zeros(days),
            with_text=min((-effect - noise(rng, days) for _ in range(variants)), key=np.mean),
            placebos=[-noise(rng, days) for _ in range(placebos)],
            variants=variants,
        )
        for _ in range(trials)
    )
    return sum(verdict.outcome == "helped" for verdict in verdicts) / trials


CASES = {
    "Noise": {"placebos": 10},
    "Noise, no placebos": {},
    "Noise, 120 days": {"days": 120, "placebos": 10},
    "Best of 10 noises": {"variants": 10, "placebos": 10},
    "Planted 0.15": {"effect": 0.15, "placebos": 10},
    "Planted 0.6": {"effect": 0.6, "placebos": 10},
}

if __name__ == "__main__":
    print("| Simulated daily gains |", " | ".join(CASES), "|")
    print("|---" * (len(CASES) + 1) + "|")
    for name, noise in NOISES.items():
        shares = (f"{share_helped(noise, **case):.1%}" for case in CASES.values())
        print(f"| {name} |", " | ".join(shares), "|", flush=True)
