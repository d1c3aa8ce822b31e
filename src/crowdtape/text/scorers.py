"""The one interface of all sentiment scorers, and the table from name to scorer."""

import re
from collections.abc import Callable, Iterable
from datetime import date
from functools import lru_cache
from pathlib import Path
from typing import Protocol, runtime_checkable

import polars as pl

from crowdtape.errors import InputError
from crowdtape.text.cleaning import clean

DEFAULT_SCORER = "crypto"
FINBERT_LEARNED = date(2019, 8, 31)

# "owner/name", or an older name such as "roberta-base". A lone word is taken for a slip.
HUB_NAME = re.compile(r"\w[\w.-]*[/-][\w.-]+(?<!\.safetensors)")


class Scorer(Protocol):
    """Turns texts into sentiment. Scores are comparable only under one name and version."""

    @property
    def name(self) -> str: ...

    @property
    def version(self) -> str: ...

    @property
    def neutral_band(self) -> float:
        """A score nearer to zero than this is neutral."""

    @property
    def trained_until(self) -> date | None:
        """The last day from which the model can have learned; None where that is not known."""

    def score(self, texts: pl.Series) -> pl.Series:
        """A float from -1 to 1 for each text as given, and null for null."""


@runtime_checkable
class ReadsBodies(Protocol):
    """A scorer that can make use of an article's body."""

    def score_articles(self, titles: pl.Series, bodies: pl.Series) -> pl.Series: ...


def _vader() -> Scorer:
    from crowdtape.text.vader.scorer import VaderScorer

    return VaderScorer()


def _crypto(path: Path | None = None) -> Scorer:
    from crowdtape.text.crypto.scorer import CryptoScorer

    return CryptoScorer.from_file(path) if path else CryptoScorer()


def _transformer(source: str, name: str | None = None, trained_until: date | None = None) -> Scorer:
    from crowdtape.text.neural.scorer import TransformerScorer

    return TransformerScorer(source, name=name, trained_until=trained_until)


SCORERS: dict[str, Callable[[], Scorer]] = {
    "crypto": _crypto,
    "vader": _vader,
    "finbert": lambda: _transformer("ProsusAI/finbert", "finbert", FINBERT_LEARNED),
}


@lru_cache(maxsize=8)
def load_scorer(name: str = DEFAULT_SCORER) -> Scorer:
    """A built-in scorer, a Hugging Face classifier by name or folder, or a trained model's file.

    The scorer's own `name` loads it again, from any working folder.
    """
    if name in SCORERS:
        return SCORERS[name]()
    path = Path(name).expanduser().resolve()
    if path.is_file():
        return _crypto(path)
    if (path / "config.json").is_file():
        return _transformer(str(path))
    if HUB_NAME.fullmatch(name) and not path.exists():
        return _transformer(name)
    raise InputError(
        f"There is no scorer {name!r}. Choose from {', '.join(SCORERS)}, or give a Hugging Face "
        "classifier (owner/name, or a folder with a config.json) or a file from `sentiment train`."
    )


def last_learned(names: Iterable[str]) -> date | None:
    """The last day that any of these scorers can have learned from; `date.max` if that is unknown.

    No transformer is loaded, so a backtest on stored scores needs neither it nor the extra.
    """
    return max(filter(None, map(_last_learned, names)), default=None)


def _last_learned(name: str) -> date | None:
    if name == "finbert":
        return FINBERT_LEARNED
    return load_scorer(name).trained_until if name in SCORERS or Path(name).is_file() else date.max


def labels(scores: pl.Series, scorer: Scorer) -> pl.Series:
    """-1, 0 or 1 for each score, by the scorer's neutral band."""
    polar = scores.abs() >= scorer.neutral_band
    return (scores.sign() * polar).cast(pl.Int8).rename("sentiment_label")


def score_posts(scorer: Scorer, texts: pl.Series) -> pl.Series:
    """The score of each post once its HTML, links and surplus spacing are gone."""
    return scorer.score(clean(texts))


def score_articles(scorer: Scorer, titles: pl.Series, bodies: pl.Series) -> pl.Series:
    """The score of each article; null where it has neither title nor body.

    A transformer reads the title and the end of the body. The others read the title, and the
    body only where there is no title: their scores would otherwise grow with an article's length.
    """
    titles, bodies = (clean(texts).replace("", None) for texts in (titles, bodies))
    if isinstance(scorer, ReadsBodies):
        return scorer.score_articles(titles, bodies)
    return scorer.score(titles.fill_null(bodies))
