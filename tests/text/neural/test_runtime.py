import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")

from crowdtape.text.neural.embeddings import embed  # noqa: E402
from crowdtape.text.neural.hardware import has_bfloat16  # noqa: E402
from crowdtape.text.neural.runtime import batches_by_length  # noqa: E402
from crowdtape.text.neural.scorer import TransformerScorer  # noqa: E402


def watched(folder, **options):
    """A scorer, and a list that grows by the size of each batch that it runs."""
    scorer, sizes = TransformerScorer(folder, **options), []
    scorer.runtime.model.register_forward_pre_hook(lambda _, given: sizes.append(len(given[0])))
    return scorer, sizes


def test_a_text_is_run_once_even_after_a_restart(tiny, cache_file):
    folder = tiny()
    (first, first_runs), (second, second_runs) = watched(folder), watched(folder)
    earlier = first.score(pl.Series(["up", "coin down", "up"]))
    later = second.score(pl.Series(["up", "coin down", "up", "end " * 40]))
    assert (sum(first_runs), sum(second_runs)) == (2, 1)
    assert later.head(3).equals(earlier)
    assert b"coin down" not in cache_file.read_bytes()


def test_scoring_goes_on_if_an_erasure_removes_the_cache(tiny, cache_file):
    scorer = TransformerScorer(tiny())
    scorer.runtime.model.register_forward_pre_hook(lambda *_: cache_file.unlink())
    assert scorer.score(pl.Series(["up"])).count() == 1
    assert not cache_file.exists()


def test_models_do_not_share_scores(tiny):
    one, other = (TransformerScorer(tiny(seed=seed)).score(pl.Series(["up"]))[0] for seed in (0, 1))
    assert one != other


def test_the_cache_can_be_turned_off(tiny, cache_file):
    TransformerScorer(tiny(), cache=False).score(pl.Series(["up"]))
    assert not cache_file.exists()


def test_a_broken_cache_does_not_stop_scoring(tiny, cache_file):
    cache_file.parent.mkdir()
    cache_file.write_text("not a database " * 100)
    scorer, runs = watched(tiny())
    assert scorer.score(pl.Series(["up", "up"])).count() == 2
    assert runs == [1]


@given(st.lists(st.integers(1, 80), min_size=1))
def test_batches_hold_each_text_once_and_keep_to_the_budget(lengths):
    batches = list(batches_by_length(lengths, 64))
    assert sorted(index for batch in batches for index in batch) == list(range(len(lengths)))
    for batch in batches:
        assert len(batch) == 1 or len(batch) * max(lengths[index] for index in batch) <= 64


@pytest.mark.parametrize("native", [True, False])
def test_bfloat16_is_used_only_where_the_processor_has_it(monkeypatch, native):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"avx512_bf16": native})
    assert has_bfloat16(torch.device("cpu")) == native


def test_an_embedding_is_the_mean_of_the_texts_own_tokens(tiny):
    folder = tiny(head=False)
    tokens = transformers.AutoTokenizer.from_pretrained(folder)("coin up", return_tensors="pt")
    mean = transformers.AutoModel.from_pretrained(folder)(**tokens)[0][0].mean(dim=0).detach()
    vectors = embed(pl.Series(["down " * 30, "coin up", None]), model=folder)
    assert vectors[1] == pytest.approx((mean / mean.norm()).numpy(), abs=0.02)
    assert np.isnan(vectors[2]).all()


def test_embeddings_take_texts_in_any_form(tiny):
    folder = tiny(head=False)
    listed = embed(["up", None], model=folder)
    assert np.array_equal(embed("up", model=folder), listed[:1])
    assert np.isnan(listed[1]).all()


def test_the_default_encoder_puts_like_texts_together():
    texts = ["Regulators sue an exchange", "SEC files lawsuit against Binance", "I baked bread"]
    sued, lawsuit, bread = embed(pl.Series(texts))
    assert sued @ lawsuit > sued @ bread + 0.2
