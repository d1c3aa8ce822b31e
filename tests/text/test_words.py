import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import settings as limits
from hypothesis import strategies as st
from sklearn.decomposition import LatentDirichletAllocation
from sklearn.feature_extraction.text import TfidfVectorizer

from crowdtape.errors import NotEnoughDataError
from crowdtape.text.words import Topics, Vocabulary, on_topic, stems


def test_stems_drop_case_links_handles_numbers_and_stop_words():
    texts = [
        "The #Bitcoin miners AREN’T selling at 9000! https://t.co/abc @some_one a@b.com",
        None,
        "it is",
        "COVID19 &amp; trading",
    ]
    assert stems(pl.Series(texts)).to_list() == [
        ["bitcoin", "miner", "sell"],
        [],
        [],
        ["covid19", "trade"],
    ]
    assert stems(pl.Series([], dtype=pl.String)).to_list() == []


@given(st.lists(st.text("abing @#.'é", max_size=20), max_size=5))
@limits(max_examples=25)
def test_each_text_is_stemmed_by_itself(texts):
    alone = [stems(pl.Series([text])).to_list()[0] for text in texts]
    assert stems(pl.Series(texts, dtype=pl.String)).to_list() == alone


def test_the_keyword_filter_reads_words_and_not_links():
    texts = ["#Cryptocurrency", "$ETH up", "ethics", "see https://bitcoin.org/x", None]
    assert on_topic(pl.Series(texts)).to_list() == [True, True, False, False, False]


@pytest.mark.parametrize("bigrams", [False, True])
def test_tfidf_equals_scikit_learns(bigrams):
    texts = ["buy dip buy", "sell dip", "", "buy dip moon", "moon"]
    stemmed = stems(pl.Series(texts))
    ours = Vocabulary.fit(stemmed, least_texts=1, bigrams=bigrams)
    theirs = TfidfVectorizer(ngram_range=(1, 1 + bigrams)).fit(texts)
    assert set(ours.terms) == set(theirs.vocabulary_)
    expected = theirs.transform(texts).toarray()[:, [theirs.vocabulary_[t] for t in ours.terms]]
    np.testing.assert_allclose(ours.tfidf(stemmed).toarray(), expected, atol=1e-6)


def test_a_vocabulary_keeps_to_its_limits():
    stemmed = stems(pl.Series(["btc buy dip", "btc buy", "btc sell", "btc sell"]))
    vocabulary = Vocabulary.fit(stemmed, most_share=0.5)
    assert vocabulary.terms.to_list() == ["buy", "sell"]
    assert vocabulary.counts(stems(pl.Series(["sell sells moon"]))).toarray().tolist() == [[0, 2]]
    with pytest.raises(NotEnoughDataError):
        Vocabulary.fit(stemmed, least_texts=9)


def test_lda_finds_planted_topics_and_infers_as_scikit_learn_does():
    random = np.random.default_rng(0)
    themes = [["buy", "sell", "chart", "dip"], ["law", "court", "ban", "tax"]]
    stemmed = pl.Series([random.choice(themes[n % 2], 6).tolist() for n in range(100)])
    vocabulary = Vocabulary.fit(stemmed)
    counts = vocabulary.counts(stemmed)
    topics = Topics.fit(counts, 2)
    assert sorted(map(sorted, topics.top_terms(vocabulary, 4))) == sorted(map(sorted, themes))

    theirs = LatentDirichletAllocation(2, random_state=0).fit(counts)
    ours = Topics(theirs.components_.astype(np.float32)).shares(counts)
    np.testing.assert_allclose(ours, theirs.transform(counts), atol=2e-3)
