"""Texts -> stems -> bag-of-words and TF-IDF matrices -> LDA topics.

`stems(texts)` prepares each text by itself. `Vocabulary.fit` and `Topics.fit` learn from what they
are given, so give them the training side of a split alone.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import polars as pl
import Stemmer
from numpy.typing import NDArray

from crowdtape.errors import NotEnoughDataError
from crowdtape.text.cleaning import clean

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Floats = NDArray[np.float32]

HANDLE_OR_EMAIL = r"[a-z0-9_.+-]*@[a-z0-9_]+(?:\.[a-z0-9_]+)*"
WORD = r"\p{L}[\p{L}0-9]+"
KEYWORDS = ("bitcoin", "btc", "ethereum", "eth", "crypto", "blockchain", "xrp", "altcoin")
_STOP_WORDS = """
a about above after again against all also am amp an and any are arent as at be because been before
being below between both but by can cannot cant could couldnt did didnt do does doesnt doing dont
during each even ever few for from further get gets got had hadnt has hasnt have havent having he
her here heres hers herself hes him himself his how i if ill im in into is isnt it its itself ive
just let lets many may me might more most much must my myself no nor not now of off on once one only
or other our ours ourselves out over own rt same she shes should shouldnt since so some still such
than that thats the their theirs them themselves then there theres these they theyll theyre theyve
this those through to too under until us very via vs was wasnt we were werent weve what whats when
where which while who whom whos why will with wont would wouldnt yet you youd youll your youre yours
yourself yourselves youve
"""
STOP_WORDS = frozenset(_STOP_WORDS.split())


def tokens(texts: pl.Series) -> pl.DataFrame:
    """A row for each word that counts, in order: the text's `row`, the `word` and its `stem`.

    Words are in lower case. Links, handles, addresses, numbers and stop words are left out, and
    hashtags lose their sign. Stems are Snowball's for English.
    """
    plain = pl.col("word").str.to_lowercase().str.replace_all("'", "", literal=True)
    words = (
        clean(texts)
        .to_frame("word")
        .lazy()
        .with_row_index("row")
        .with_columns(plain.str.replace_all(HANDLE_OR_EMAIL, " ").str.extract_all(WORD))
        .explode("word")
        .filter(~pl.col("word").is_in(sorted(STOP_WORDS)))
        .collect()
    )
    distinct = words["word"].unique()
    stemmed = pl.Series(
        Stemmer.Stemmer("english", 0).stemWords(distinct.to_list()), dtype=pl.String
    )
    return words.with_columns(
        stem=pl.col("word").replace_strict(distinct, stemmed, return_dtype=pl.String)
    )


def stems(texts: pl.Series) -> pl.Series:
    """Each text as a list of stems, which is empty for a null."""
    return listed(tokens(texts), len(texts))


def listed(words: pl.DataFrame, height: int) -> pl.Series:
    """The `tokens` of `height` texts as a list of stems for each."""
    lists = words.set_sorted("row").group_by("row").agg("stem")
    rows = pl.select(row=pl.int_range(height, dtype=pl.UInt32))
    return rows.join(lists, on="row", how="left", maintain_order="left")["stem"].fill_null([])


def on_topic(texts: pl.Series, keywords: Sequence[str] = KEYWORDS) -> pl.Series:
    """Whether a word of each text, outside its links, starts with one of `keywords`.

    A keyword of up to three letters must be the whole word, so "eth" does not find "ethics".
    """
    ends = (pl.escape_regex(word) + (r"\b" if len(word) <= 3 else "") for word in keywords)
    return clean(texts).str.contains(rf"(?i)\b(?:{'|'.join(ends)})").fill_null(False)


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """The terms that are a matrix's columns. A term is a stem, or two with a space between."""

    terms: pl.Series
    idf: Floats
    """1 + log((1 + texts) / (1 + texts that hold the term)), as in scikit-learn."""

    @classmethod
    def fit(
        cls,
        stemmed: pl.Series,
        *,
        size: int = 5000,
        least_texts: int = 2,
        most_share: float = 1.0,
        bigrams: bool = False,
    ) -> "Vocabulary":
        """The `size` terms found in most texts, but in no more than `most_share` of them."""
        found = (
            _terms(stemmed, bigrams)
            .group_by("term")
            .agg(texts=pl.col("row").n_unique())
            .filter(pl.col("texts").is_between(least_texts, most_share * len(stemmed)))
            .sort("texts", "term", descending=[True, False])
            .head(size)
            .collect()
        )
        if found.is_empty():
            raise NotEnoughDataError(
                f"No telling word stands in {least_texts} of these {len(stemmed):,} texts. "
                "Import more posts, or widen the dates."
            )
        idf = 1 + np.log((1 + len(stemmed)) / (1 + found["texts"].to_numpy()))
        return cls(found["term"], idf.astype(np.float32))

    def counts(self, stemmed: pl.Series) -> "csr_array":
        """The bag of words: how often each term stands in each text."""
        from scipy.sparse import csr_array

        columns = self.terms.to_frame("term").lazy().with_row_index("column")
        bigrams = bool(self.terms.str.contains(" ", literal=True).any())
        cells = _terms(stemmed, bigrams).join(columns, on="term").select("row", "column").collect()
        where = tuple(column.to_numpy().astype(np.int32) for column in cells)
        shape = (len(stemmed), len(self.terms))
        return csr_array((np.ones(cells.height, np.float32), where), shape=shape)

    def tfidf(self, stemmed: pl.Series) -> "csr_array":
        """Counts times `idf`, each row scaled to length one."""
        return self.weighted(self.counts(stemmed))

    def weighted(self, counts: "csr_array") -> "csr_array":
        """The TF-IDF matrix of a bag of words."""
        weights = counts.copy()
        weights.data *= self.idf[weights.indices]
        weights.data /= np.repeat(np.sqrt(weights.power(2).sum(axis=1)), np.diff(weights.indptr))
        return weights


@dataclass(frozen=True, eq=False)
class Topics:
    """Latent Dirichlet allocation by variational Bayes (Blei, Ng and Jordan 2003).

    Both priors are one over the number of topics. All texts are updated at once, as matrices.
    """

    weights: Floats
    """Pseudo-counts: a row for each topic, a column for each term."""

    @classmethod
    def fit(
        cls, counts: "csr_array", topics: int, *, seed: int = 0, most_texts: int = 20_000
    ) -> "Topics":
        """Learn from a bag of words, or from a sample of `most_texts` of its rows."""
        random = np.random.default_rng(seed)
        counts = counts[np.sort(random.permutation(counts.shape[0])[:most_texts])]
        weights = random.gamma(100, 0.01, (topics, counts.shape[1])).astype(np.float32)
        for _ in range(20):
            terms = _expected(weights)
            _, texts, ratios = _infer(counts, terms, rounds=10)
            weights = 1 / topics + terms * (ratios.T @ texts).T
        return cls(weights)

    def shares(self, counts: "csr_array", *, rounds: int = 15) -> Floats:
        """How much of each text each topic makes up. Each row adds up to one."""
        mix = _infer(counts, _expected(self.weights), rounds=rounds)[0]
        return np.asarray(mix / mix.sum(axis=1, keepdims=True))

    def top_terms(self, vocabulary: Vocabulary, count: int = 10) -> list[list[str]]:
        """Each topic's likeliest terms."""
        best = np.argsort(-self.weights, axis=1, kind="stable")[:, :count]
        return [vocabulary.terms.gather(columns).to_list() for columns in best]


def _terms(stemmed: pl.Series, bigrams: bool) -> pl.LazyFrame:
    single = stemmed.to_frame("term").lazy().with_row_index("row").explode("term").drop_nulls()
    if not bigrams:
        return single
    row, term = pl.col("row"), pl.col("term")
    pairs = single.with_columns(term=pl.when(row == row.shift()).then(term.shift() + " " + term))
    return pl.concat([single, pairs.drop_nulls()])


def _expected(dirichlets: Floats) -> Floats:
    """exp(E[log p]) under each row's Dirichlet distribution."""
    from scipy.special import digamma

    return np.asarray(np.exp(digamma(dirichlets) - digamma(dirichlets.sum(axis=1, keepdims=True))))


def _infer(
    counts: "csr_array", terms: Floats, *, rounds: int
) -> tuple[Floats, Floats, "csr_array"]:
    """Each text's Dirichlet over topics, its `_expected`, and counts over their likelihood."""
    lengths, of_cells = np.diff(counts.indptr), np.ascontiguousarray(terms.T)[counts.indices]
    mix, ratios = np.ones((counts.shape[0], len(terms)), np.float32), counts.copy()
    for _ in range(rounds):
        texts = _expected(mix)
        likelihood = np.einsum("ij,ij->i", np.repeat(texts, lengths, axis=0), of_cells)
        ratios.data = counts.data / (likelihood + np.float32(1e-30))
        mix = 1 / len(terms) + texts * (ratios @ terms.T)
    return mix, texts, ratios
