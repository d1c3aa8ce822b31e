"""How good calls were. Every figure counts days."""

import numpy as np
import polars as pl

from crowdtape.calls.days import HOLD, Labels
from crowdtape.calls.odds import answers, to_odds
from crowdtape.evaluation.significance import Floats

BANDS = (0.05, 0.1, 0.2, 0.3, 0.5)


def log_losses(chances: Floats, labels: Labels) -> Floats:
    return -np.log(chances[np.arange(len(labels)), labels])


def balanced_accuracy(labels: Labels, calls: Labels) -> float:
    """The mean, over the classes that occurred, of the share that was called."""
    return float(np.mean([np.mean(calls[labels == label] == label) for label in set(labels)]))


def auc(truth: Floats, scores: Floats) -> float | None:
    """The chance that a yes outscores a no. None without both. A NaN in `truth` is left out."""
    yes, no = scores[truth == 1], np.sort(scores[truth == 0])
    if not (len(yes) and len(no)):
        return None
    beaten = np.searchsorted(no, yes, "left") + np.searchsorted(no, yes, "right")
    return float(beaten.mean() / 2 / len(no))


def of_calls(labels: Labels, calls: Labels) -> dict[str, float]:
    return {
        "accuracy": float(np.mean(labels == calls)),
        "balanced_accuracy": balanced_accuracy(labels, calls),
    }


def of_chances(labels: Labels, chances: Floats, usual: Floats) -> dict[str, float | None]:
    """`skill` is the share of the `usual` chances' log loss that was saved."""
    loss = float(log_losses(chances, labels).mean())
    moved, rose = map(auc, answers(labels).T, to_odds(chances).round(9).T)
    return {
        "log_loss": loss,
        "skill": 1 - loss / float(log_losses(usual, labels).mean()),
        "move_auc": moved,
        "direction_auc": rose,
    }


def reliability(labels: Labels, chances: Floats) -> pl.DataFrame:
    """Days by the chance given to a move either way: the mean `said`, and how often it `came`."""
    return (
        pl.DataFrame({"said": 1 - chances[:, HOLD], "came": labels != HOLD})
        .group_by(band=pl.lit(pl.Series(BANDS)).search_sorted(pl.col("said")))
        .agg(pl.col("said", "came").mean(), days=pl.len())
        .sort("said")
        .drop("band")
    )
