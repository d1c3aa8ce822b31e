"""Bend the `crypto` model towards a user's own labels, without PyTorch.

The network stays as it is. A ridge regression on its errors rescales and shifts its score and gives
each word a tone of its own, so a few labels change little and many change much.
"""

from dataclasses import replace
from datetime import date

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse
from sklearn.linear_model import Ridge
from sklearn.model_selection import KFold, cross_val_predict

from crowdtape.evaluation.classification import best_band
from crowdtape.text.coins import tag_coins
from crowdtape.text.crypto.network import AS_HEADLINE, AS_POST
from crowdtape.text.crypto.scorer import CryptoScorer
from crowdtape.text.crypto.tokens import HANDLE, token_table
from crowdtape.text.crypto.weights import Weights

LABEL_TONE = 0.8  # The score that a label of 1 stands for.
PENALTIES = (100.0, 30.0, 10.0, 3.0, 1.0, 0.3, 0.1)
FREEDOM = 2.0  # The scale and the shift are held back less than a word's tone.
NEW_WORD_USES = 3


def adapt(base: CryptoScorer, texts: pl.Series, labels: pl.Series, *, until: date) -> Weights:
    """New weights for labels of -1, 0 and 1 that were all known on the day `until`."""
    old, tokens = base.weights, token_table(texts)
    keys = np.concatenate([old.keys, _new_words(tokens, old)])
    scores = base.unclipped(texts)
    whole = FREEDOM * np.column_stack([scores, scores != 0])
    features = sparse.hstack([whole, _counts(tokens, keys, len(texts))], format="csr")
    ridge, unseen = _ridge(features, LABEL_TONE * labels.to_numpy() - scores)
    scale, shift, tones = 1 + FREEDOM * ridge.coef_[0], FREEDOM * ridge.coef_[1], ridge.coef_[2:]
    tones[: len(old.tones)] += scale * old.tones
    output, both = old.output.copy(), [AS_HEADLINE, AS_POST]
    output[:, both] *= scale
    output[-1, both] += shift
    return replace(
        old,
        keys=keys,
        tones=tones.astype(np.float32),
        output=output,
        neutral_band=best_band(labels, scores + unseen) if 0 in labels else old.neutral_band,
        trained_until=max(until, old.trained_until),
    )


def _new_words(tokens: pl.DataFrame, weights: Weights) -> NDArray[np.uint64]:
    """Keys of the unknown words that are in use and look like no name: no capital, and no coin."""
    word = pl.col("word")
    words = (
        tokens.filter(~pl.col("key").is_in([*weights.keys.tolist(), int(HANDLE)]))
        .group_by("key", maintain_order=True)
        .agg(word.first(), uses=pl.col("row").n_unique(), plain=~word.str.contains(r"\p{Lu}"))
        .filter(pl.col("uses") >= NEW_WORD_USES, pl.col("plain").list.mean() > 0.5)
    )
    coins = tag_coins(words["word"] + " $" + words["word"])
    return words.filter(coins.list.len() == 0)["key"].to_numpy()


def _counts(tokens: pl.DataFrame, keys: NDArray[np.uint64], texts: int) -> sparse.csr_array:
    """Each key's uses in each text, over the square root of its length, as the kernel has it."""
    columns = pl.DataFrame({"key": keys}).with_row_index("column")
    uses = tokens.with_columns(share=pl.len().over("row") ** -0.5).join(columns, on="key")
    share, row, column = (uses[name].to_numpy() for name in ("share", "row", "column"))
    return sparse.csr_array((share, (row, column)), shape=(texts, len(keys)))


def _ridge(
    features: sparse.csr_array, errors: NDArray[np.float64]
) -> tuple[Ridge, NDArray[np.float64]]:
    """The ridge that cross-validates best, and what it said of rows that it had not seen.

    A weaker penalty takes longer to fit, so the search ends at the first that does worse.
    """
    folds = KFold(5, shuffle=True, random_state=0)
    least = np.inf
    for penalty in PENALTIES:
        ridge = Ridge(penalty, fit_intercept=False)
        unseen = cross_val_predict(ridge, features, errors, cv=folds)
        if (loss := np.mean((unseen - errors) ** 2)) > least:
            break
        least, best = loss, (ridge, unseen)
    ridge, unseen = best
    return ridge.fit(features, errors), unseen
