"""Score texts, compare scorers on labelled ones, and adapt the default scorer to them."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from datetime import UTC, date, datetime
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from crowdtape.errors import InputError, NotEnoughDataError
from crowdtape.evaluation.classification import agreement
from crowdtape.importers.labelled import labelled_texts, text_column
from crowdtape.text import cleaning
from crowdtape.text.columns import as_column
from crowdtape.text.crypto.scorer import CryptoScorer
from crowdtape.text.scorers import DEFAULT_SCORER, Scorer, labels, load_scorer

FEWEST_LABELS = 50


@dataclass(frozen=True)
class Explanation:
    """`words` has `word, known, effect`: how much each word moves the score, greatest first."""

    sentiment: float
    sentiment_label: int
    words: pl.DataFrame


@dataclass(frozen=True)
class Adapted:
    """A model fitted to all the labels, and how the method did on a fifth that it had not seen."""

    scorer: CryptoScorer
    trial: pl.DataFrame

    def save(self, path: Path | str) -> None:
        """Write a safetensors file, whose path can then be given wherever a model is named."""
        try:
            Path(path).parent.mkdir(parents=True, exist_ok=True)
            Path(path).write_bytes(self.scorer.weights.to_bytes())
        except OSError as error:
            raise InputError(f"Cannot write {path}: {error}. Choose another place.") from error
        load_scorer.cache_clear()


def score(texts: Any, *, model: str | Path | None = None, clean: bool = False) -> Any:
    """Sentiment from -1 to 1, in the form in which the texts came.

    A string gives a float, a pandas or Polars column gives one of its kind (pandas keeps its
    index), and a list or other iterable gives a list. A missing text has a missing score.
    With `clean`, HTML and links go first, as they do on import.
    """
    if isinstance(texts, str):
        return score([texts], model=model, clean=clean)[0]
    column = as_column(texts)
    scores = _scorer(model).score(cleaning.clean(column) if clean else column).rename("sentiment")
    if isinstance(texts, pl.Series):
        return scores
    if hasattr(texts, "iloc"):
        return type(texts)(scores.to_numpy(writable=True), index=texts.index, name=scores.name)
    return scores.to_list()


def score_table(
    table: pl.DataFrame, *, column: str | None = None, model: str | None = None, clean: bool = False
) -> pl.DataFrame:
    """`table` with `sentiment` and `sentiment_label`. Its own of those names gain `_original`."""
    scores = score(table[text_column(table, column)].cast(pl.String), model=model, clean=clean)
    for name in {"sentiment", "sentiment_label"}.intersection(table.columns):
        kept = name
        while kept in table.columns:
            kept += "_original"
        table = table.rename({name: kept})
    return table.with_columns(scores, labels(scores, _scorer(model)))


def explain(text: str, *, model: str | Path | None = None) -> Explanation:
    """Which words gave `text` its score under `crypto`, or under a model adapted from it."""
    scorer = _scorer(model or "crypto")
    if not isinstance(scorer, CryptoScorer):
        raise InputError(f"{model} cannot explain itself. Use crypto, or a model trained from it.")
    texts = as_column([text])
    scores = scorer.score(texts)
    return Explanation(scores.item(), labels(scores, scorer).item(), scorer.explain(texts.item()))


def evaluate(texts: Any, truth: Any, *, models: Sequence[str | Path] = ()) -> pl.DataFrame:
    """A row a scorer (`crypto` and `vader` by default): `macro_f1, accuracy, spearman`.

    `truth` holds -1, 0 and 1, or words such as positive and bearish. Where none is neutral, only
    the sign of a score counts. The last row always gives the commonest label.
    """
    return _compare(
        [_scorer(model) for model in models or ("crypto", "vader")], _rows(texts, truth)
    )


def train(texts: Any, truth: Any, *, until: date | None = None) -> Adapted:
    """Adapt `crypto` to labels given as for `evaluate`.

    `until` is the day by which the texts and labels all existed: today, unless you know better.
    """
    from crowdtape.text.crypto.adapt import adapt

    rows = _rows(texts, truth).unique("text", keep="first", maintain_order=True)
    if rows.height < FEWEST_LABELS or rows["label"].n_unique() < 2:
        raise NotEnoughDataError(
            f"Training needs {FEWEST_LABELS} distinct texts and two kinds of label, and there are "
            f"{rows.height} and {rows['label'].n_unique()}. Label more."
        )
    base, day = CryptoScorer(), until or datetime.now(UTC).date()

    def fit(some: pl.DataFrame) -> CryptoScorer:
        return CryptoScorer(adapt(base, some["text"], some["label"], until=day), name="adapted")

    tested = np.random.default_rng(0).permutation(rows.height) % 5 == 0
    return Adapted(fit(rows), _compare([base, fit(rows.filter(~tested))], rows.filter(tested)))


def _compare(scorers: Iterable[Scorer], rows: pl.DataFrame) -> pl.DataFrame:
    truth = rows["label"]
    entrants = [(s.name, s.score(rows["text"]).to_numpy(), s.neutral_band) for s in scorers]
    entrants.append(("commonest label", np.full(len(truth), truth.mode().max()), 0.5))
    return pl.DataFrame(
        {"scorer": name, "texts": len(truth)}
        | asdict(agreement(truth, scores, neutral_band=band if 0 in truth else 0))
        for name, scores, band in entrants
    )


def _scorer(model: str | Path | None) -> Scorer:
    return load_scorer(str(model or DEFAULT_SCORER))


def _rows(texts: Any, truth: Any) -> pl.DataFrame:
    texts, truth = as_column(texts), pl.Series([str(label) for label in truth], dtype=pl.String)
    if len(texts) != len(truth):
        raise InputError(f"There are {len(texts)} texts and {len(truth)} labels. Give one each.")
    signed = {str(label): str(label) for label in (-1, 0, 1)}
    numeric = truth.is_in(list(signed)).all()
    table = pl.DataFrame({"text": texts, "label": truth})
    return labelled_texts(table, meanings=signed if numeric else None)
