import subprocess
import sys
from dataclasses import replace
from datetime import date

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from crowdtape.errors import InputError
from crowdtape.text.crypto.scorer import CryptoScorer
from crowdtape.text.crypto.weights import SHIPPED
from crowdtape.text.scorers import labels

SCORER = CryptoScorer()


def score(*texts):
    return SCORER.score(pl.Series(texts, dtype=pl.String))


@pytest.mark.parametrize(
    ("text", "label"),
    [
        ("Bitcoin plunges 20%", -1),
        ("Ether jumps 20% after the upgrade", 1),
        ("Exchange loses $40 million in hack", -1),
        ("Bank partners with custody startup", 1),
        ("What is a hardware wallet?", 0),
        ("feeling bullish tonight", 1),
        ("totally rekt again", -1),
        ("ETH 🚀🚀", 1),
        ("ETH 📉", -1),
    ],
)
def test_reads_headlines_slang_and_emoji(text, label):
    assert labels(score(text), SCORER).item() == label


@pytest.mark.parametrize("word", ["bullish", "bearish", "a scam", "safe"])
def test_negation_turns_the_score_round(word):
    plain, negated = score(f"Honestly, Solana is {word}", f"Honestly, Solana is not {word}")
    assert plain * negated < 0


def test_no_name_sways_a_score():
    names = "Bitcoin,Terra,Luna,FTX,Celsius,Voyager,Sam Bankman-Fried,Alex Mashinsky,$SAFE,Qxzv"
    scores = score(*(f"{name} opens an office" for name in names.split(",")))
    assert scores.n_unique() == 1


def test_few_of_the_top_coins_are_words_that_it_knows(data):
    coins = pl.read_json(data / "coins/coingecko-100.json")["name"]
    words = SCORER.explain(" ".join(coins.filter(~coins.str.contains(r"\W"))))
    assert words.height > 50
    assert words["known"].mean() < 0.1


def test_null_stays_null_and_unknown_words_say_nothing():
    assert score(None, "", "比特币 Qxzv").to_list() == [None, 0, 0]
    assert score().is_empty()


@given(st.lists(st.text() | st.sampled_from(["not good", "up 5%", "🚀" * 99]), max_size=6))
def test_a_score_is_in_range_and_owes_nothing_to_other_texts(texts):
    together = score(*texts)
    assert together.to_list() == [score(text).item() for text in texts]
    assert together.is_between(-1, 1).all()


def test_keeps_the_order_across_chunks():
    texts = ["great gains", "awful losses", None] * 3000
    assert score(*texts).to_list() == score(*texts[:3]).to_list() * 3000


def test_a_long_text_is_the_mean_of_its_passages():
    good, bad = "great gains today " * 16, "awful losses again " * 16
    scores = SCORER.unclipped(pl.Series([good, bad, good + bad * 2]))
    assert scores[2] == pytest.approx((scores[0] + 2 * scores[1]) / 3, abs=1e-6)


def test_an_effect_is_the_change_when_the_word_becomes_a_name():
    words = SCORER.explain("Bitcoin slips today")
    whole, masked = score("Bitcoin slips today", "Bitcoin Qxzv today")
    assert words.row(0) == ("slips", True, pytest.approx(whole - masked, abs=1e-6))
    assert words.row(-1) == ("Bitcoin", False, 0)


def test_the_version_follows_the_weights():
    nudged = replace(SCORER.weights, output=SCORER.weights.output + np.float32(1e-4))
    assert CryptoScorer().version == SCORER.version != CryptoScorer(nudged).version


def test_ships_small_and_dated_and_needs_no_pytorch():
    assert SHIPPED.stat().st_size <= 5_000_000
    assert SCORER.trained_until == date(2023, 12, 31)
    code = "import sys, crowdtape.text.crypto.adapt; sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize(
    "content",
    [b"", b"text,label", replace(SCORER.weights, tones=np.zeros(3, np.float32)).to_bytes()],
    ids=["empty", "csv", "mismatched"],
)
def test_refuses_a_file_that_is_no_model(tmp_path, content):
    path = tmp_path / "model.safetensors"
    path.write_bytes(content)
    with pytest.raises(InputError, match="not a crowdtape sentiment model"):
        CryptoScorer.from_file(path)
