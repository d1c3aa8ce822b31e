"""Numbers and times as people write them."""

from dataclasses import dataclass
from datetime import UTC, date, datetime
from typing import Literal

import polars as pl

from crowdtape.errors import InputError
from crowdtape.importers.stamps import StampReader

Mark = Literal[".", ","]
BLANKS = ("", "-", "–", "—", "na", "n/a", "#n/a", "nan", "null", "none")
ORNAMENTS = r"[\s$€£¥₹₩₿'’]|^(USD|US|EUR)|(USDT?|EUR)$"
# Numbers that settle the decimal mark D, where T is the other mark. 1,234 and 1.234 do not.
SETTLING = (
    r"^[+-]?((\d{1,3}(T\d{3})+|0?|\d{4,})D\d+|\d+D(\d\d?|\d{4,}))([eE][+-]?\d+|[KMB%])?$|T\d{3}T"
)
DECIMAL_COMMA = SETTLING.replace("D", ",").replace("T", r"\.")
DECIMAL_POINT = SETTLING.replace("D", r"\.").replace("T", ",")
SCALES = {"K": 1e3, "M": 1e6, "B": 1e9, "%": 0.01}


def is_blank(text: pl.Expr) -> pl.Expr:
    """Whether a cell says that there is no value."""
    return text.str.strip_chars().str.to_lowercase().is_in(BLANKS).fill_null(True)


@dataclass
class NumberReader:
    """Reads the numbers of one file, all of which share one decimal mark."""

    decimal: Mark | None = None
    """The mark, once it is given or the numbers have shown it."""
    wary_of_points: bool = False
    """Whether the file is of a kind in which 1.234 may well be a whole number."""
    counting: bool = False
    """Whether the numbers are counts, among which a mark before three digits is for thousands."""

    @classmethod
    def of(cls, form: str, decimal: Mark | None = None) -> "NumberReader":
        """The reader for a file of that format. Semicolons go with decimal commas."""
        return cls(decimal, wary_of_points="semicolons" in form)

    def read(self, texts: pl.DataFrame) -> pl.DataFrame:
        """Every column as numbers, null where unreadable."""
        simple = texts.select(pl.all().cast(pl.Float64, strict=False))
        wary = self.wary_of_points or self.counting or self.decimal == ","
        if simple.count().equals(texts.count()) and not wary:
            return simple.select(pl.when(pl.all().is_finite()).then(pl.all()))
        bare = texts.select(_bare(pl.all()))
        self.decimal = self.decimal or self._mark(pl.concat(bare.get_columns()))
        return bare.select(
            _number(pl.nth(at), comma=self.decimal == ",") for at in range(bare.width)
        )

    def _mark(self, texts: pl.Series) -> Mark | None:
        commas, points = (texts.str.contains(mark).sum() for mark in (DECIMAL_COMMA, DECIMAL_POINT))
        if commas or points:
            return "," if commas > points else "."
        if self.counting and texts.str.contains(r"^\d+$").any():
            return "," if texts.str.contains(".", literal=True).any() else "."
        unsure = rf"^[+-]?[1-9]\d*[,{'.' * self.wary_of_points}]\d{{3}}[KMB%]?$"
        for text in texts.filter(texts.str.contains(unsure)).head(1):
            raise InputError(
                f"the mark in {text} may stand before decimals or thousands. Save the numbers "
                "without marks for thousands, or import them with --decimal . or --decimal ,"
            )
        return None


def counts(texts: pl.Series) -> pl.Series:
    """Whole numbers, written like 1234, 1,234, 1.234 or 1.2K. Null where unreadable."""
    whole = texts.cast(pl.Int64, strict=False)
    if whole.count() == texts.count():
        return whole
    text = _bare(pl.first())
    ungrouped = text.str.replace_all(r"[.,](\d{3})\b", "$1").str.replace(",", ".")
    digits = pl.when(text.str.contains(r"^\d{1,3}([.,]\d{3})+$")).then(ungrouped)
    number = _number(digits.fill_null(text.str.replace(",", ".")), comma=False)
    return texts.to_frame().select(number.round().cast(pl.Int64, strict=False)).to_series()


def numbers(texts: pl.DataFrame, reader: NumberReader) -> pl.DataFrame:
    """Read columns of numbers, in which a blank is null and anything else is an error."""
    pairs = zip(texts.get_columns(), reader.read(texts).get_columns(), strict=True)
    return pl.DataFrame(_strictly(cells, values, "a number") for cells, values in pairs)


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


def _bare(text: pl.Expr) -> pl.Expr:
    """Without currencies and spaces, and with a plain minus, also for an accountant's brackets."""
    text = text.str.normalize("NFKC").str.replace_all(ORNAMENTS, "").str.replace("^[−–]", "-")
    return text.str.replace(r"^\((.+)\)$", "-$1").str.replace("k$", "K")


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
    return pl.when(number.is_finite()).then(number).name.keep()
