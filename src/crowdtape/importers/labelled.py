"""Find the texts, and the sentiment labels, in a user's table."""

import re
from collections.abc import Mapping

import polars as pl

from crowdtape.errors import InputError, choose
from crowdtape.importers.values import is_blank

TEXT_NAMES = (
    "fulltext text tweet tweettext title headline news body content comment message sentence post "
    "selftext"
)
LABEL_NAMES = "label sentiment labels class target polarity sentimentlabel"
MEANINGS = {
    **dict.fromkeys(["negative", "neg", "bearish", "-1"], -1),
    **dict.fromkeys(["neutral", "neu", "0"], 0),
    **dict.fromkeys(["positive", "pos", "bullish", "1"], 1),
}


def text_column(table: pl.DataFrame, name: str | None = None) -> str:
    """The column called `name`, else the only one, else the first with a usual name for text."""
    if name is None and table.width == 1:
        return table.columns[0]
    return _column(table, name, TEXT_NAMES, option="--column")


def labelled_texts(
    table: pl.DataFrame,
    *,
    column: str | None = None,
    label_column: str | None = None,
    meanings: Mapping[str, str] | None = None,
) -> pl.DataFrame:
    """`text` and `label` (-1, 0 or 1) of the rows that have both.

    `meanings` says what the table's own labels stand for, as in `{"0": "negative"}`.
    """
    text = pl.selectors.by_name(text_column(table, column)).as_expr()
    label = _column(table, label_column, LABEL_NAMES, option="--label-column")
    rows = table.select(text=text.cast(pl.String), label=_plain(table[label]))
    rows = rows.filter(pl.col("text").str.strip_chars() != "", ~is_blank(pl.col("label")))
    if rows.is_empty():
        raise InputError("no row has both a text and a label.")
    codes = _codes(rows["label"].unique().sort().to_list(), meanings)
    return rows.with_columns(pl.col("label").replace_strict(codes, return_dtype=pl.Int8))


def _column(table: pl.DataFrame, name: str | None, usual: str, *, option: str) -> str:
    if name is not None:
        return choose({column: column for column in table.columns}, name, what="column")
    columns = {re.sub("[^a-z]", "", column.lower()): column for column in table.columns[::-1]}
    for found in (columns[wanted] for wanted in usual.split() if wanted in columns):
        return found
    raise InputError(f"name one of its columns with {option}: {', '.join(table.columns)}.")


def _plain(labels: pl.Series) -> pl.Series:
    """Lower case, and whole numbers without sign or decimals: `+1.0` is `1`."""
    labels = labels.cast(pl.String).str.strip_chars().str.to_lowercase()
    labels = labels.str.replace("\N{MINUS SIGN}", "-")
    return labels.str.replace(r"^\+?(-?\d+)(\.0*)?(e\+?0+)?$", "$1")


def _codes(found: list[str], meanings: Mapping[str, str] | None) -> dict[str, int]:
    """Bare 0 and 1 are refused: in most files that have no -1, 0 is not neutral."""
    codes = MEANINGS if "-1" in found or "0" not in found else {}
    if meanings:
        values = [choose(MEANINGS, value.lower(), what="label") for value in meanings.values()]
        codes = dict(zip(_plain(pl.Series(list(meanings))), values, strict=True))
    if unknown := [label[:20] for label in found if label not in codes]:
        raise InputError(
            f"it is not clear what these labels mean: {', '.join(unknown[:8])}. "
            "Say it for every label, as in --labels 0=negative,1=positive,2=neutral."
        )
    return codes
