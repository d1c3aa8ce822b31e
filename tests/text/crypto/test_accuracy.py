"""The gate: floors just under the figures of docs/sentiment.md. Raise them with each gain."""

import hashlib

import pytest

from crowdtape.studies.sentiment import evaluate
from training.sentiment.measure import unseen_sets

# A hash of the texts and labels, macro-F1 and Spearman.
FLOORS = {
    "CryptoLin": ("06efa772934f", 0.6, 0.605),
    "StockTwits": ("7b576f7dd846", 0.51, 0.46),
    "Our headlines": ("b94452481aff", 0.74, 0.71),
}


@pytest.fixture(scope="module")
def sets(data):
    return unseen_sets(data)


@pytest.mark.parametrize("name", FLOORS)
def test_accuracy_has_not_dropped(sets, name):
    rows, (digest, macro_f1, spearman) = sets[name]["text", "label"], FLOORS[name]
    assert hashlib.sha256(repr(rows.rows()).encode()).hexdigest()[:12] == digest
    found = evaluate(rows["text"], rows["label"], models=["crypto"]).row(0, named=True)
    assert found["macro_f1"] >= macro_f1
    assert found["spearman"] >= spearman
