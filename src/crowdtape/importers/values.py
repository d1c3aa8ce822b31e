"""Numbers and times as people write them."""

from datetime import UTC, date, datetime

import polars as pl

from crowdtape.errors import InputError
from crowdtape.importers.stamps import StampReader

BLANKS = ("", "-", "–", "—", "na", "n/a", "#n/a", "nan", "null", "none")
ORNAMENTS = r"[\s$€£¥'’]"
DECIMAL_COMMA = (
    r"^[+-]?((\d{1,3}(\.\d{3})+|0|\d{4,}),\d+|\d+,(\d\d?|\d{4,}))([eE][+-]?\d+|[KMB%])?$"
)
DECIMAL_POINT = r"^[+-]?((\d{1,3}(,\d{3})+|0?|\d{4,})\.\d+|\d+\.(\d\d?|\d{4,}))|,\d{3},"
SCALES = {"K": 1e3, "M": 1e6, "B": 1e9, "%": 0.01}


def is_blank(text: pl.Expr) -> pl.Expr:
    """Whether a cell says that there is no value."""
    return text.str.strip_chars().str.to_lowercase().is_in(BLANKS).fill_null(True)


def number_columns(texts: pl.DataFrame) -> pl.DataFrame:
    """Read every column as numbers, null where unreadable. All share one decimal mark."""
    bare = texts.select(pl.all().str.replace_all(ORNAMENTS, "").str.replace("−", "-"))
    comma = _has_decimal_comma(pl.concat(bare.get_columns()))
    return bare.select(_number(pl.nth(index), comma=comma) for index in range(bare.width))


def numbers(texts: pl.Series) -> pl.Series:
    """Read a column of numbers, in which a blank is null and anything else is an error."""
    texts = texts.cast(pl.String)
    return _strictly(texts, number_columns(texts.to_frame()).to_series(), "a number")


def moments(texts: pl.Series, *, timezone: str | None = None) -> pl.Series:
    """Read a column of times as UTC, in which a blank is null and anything else is an error."""
    texts = texts.cast(pl.String)
    return _strictly(texts, StampReader(timezone).read(texts)["at"], "a time")


def moment(value: str | date | datetime) -> datetime:
    """One moment, in UTC. It is taken as UTC unless it says otherwise, and a day as its start."""
    if isinstance(value, datetime):
        return value.astimezone(UTC) if value.tzinfo else value.replace(tzinfo=UTC)
    at = StampReader().read(pl.Series([str(value)]))["at"][0]
    if not isinstance(at, datetime):
        raise InputError(f"{value!r} is not a time. Write it like 2023-01-31T14:00.")
    return at


def _strictly(texts: pl.Series, values: pl.Series, what: str) -> pl.Series:
    unread = values.is_null() & ~pl.select(is_blank(pl.lit(texts))).to_series()
    for row in unread.arg_true().head(1):
        raise InputError(
            f"{texts[row]!r} in row {row + 1} of column {texts.name!r} is not {what}. "
            "Mend it or leave it blank."
        )
    return values.alias(texts.name)


def _has_decimal_comma(texts: pl.Series) -> bool:
    commas, points = (texts.str.contains(mark).sum() for mark in (DECIMAL_COMMA, DECIMAL_POINT))
    if not commas and not points:
        for text in texts.filter(texts.str.contains(r"^[+-]?\d+,\d{3}$")).head(1):
            raise InputError(
                f"the comma in {text} may mark decimals or thousands. "
                "Save the numbers without separators for thousands, or with a decimal point."
            )
    return commas > points


def _number(text: pl.Expr, *, comma: bool) -> pl.Expr:
    thousands, decimal = (".", ",") if comma else (",", ".")
    grouped = text.str.contains(rf"^[+-]?[1-9]\d{{0,2}}([{thousands}]\d{{3}})+([^\d{thousands}]|$)")
    digits = (
        pl.when(grouped)
        .then(text.str.replace_all(thousands, "", literal=True))
        .otherwise(text)
        .str.replace(decimal, ".", literal=True)
    )
    scale = text.str.tail(1).replace_strict(SCALES, default=1.0)
    number = digits.str.replace("[KMB%]$", "").cast(pl.Float64, strict=False) * scale
    return pl.when(number.is_finite()).then(number)
