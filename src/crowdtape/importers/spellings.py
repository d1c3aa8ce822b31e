"""The many ways to write a time, taken apart into a local time and what it says of its zone."""

from dataclasses import dataclass
from datetime import date
from typing import Literal

import polars as pl

from crowdtape.errors import InputError
from crowdtape.records import TIME

DateOrder = Literal["dmy", "mdy"]

# Hours east of UTC. Names that several zones share, such as IST, CST and BST, are left out.
ZONES = {
    **dict.fromkeys(("Z", "UT", "UTC", "GMT", "WET"), 0),
    **{"EST": -5, "EDT": -4, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7},
    **{"WEST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "MSK": 3, "SAST": 2, "BRT": -3},
    **{"HKT": 8, "SGT": 8, "JST": 9, "KST": 9, "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13},
}
CLOCK = (
    r"^(?<date>.*?)(?:,?\s+(?:(?:at|[·-])\s+)?|[T_])(?<hour>\d\d?)(?::(?<minute>\d\d))"
    r"(?::(?<second>\d\d(?:[.,]\d+)?))?\s*(?:(?<half>[AaPp])\.?[Mm]\.?)?\s*"
    r"(?:(?:UTC|GMT)?\s?(?<sign>[+-])(?<zone_hours>\d\d?):?(?<zone_minutes>\d\d)?)?"
    r"\s*\(?(?<zone>[A-Z]{1,5})?\)?(?<year>\s+\d{4})?$"
)
REWRITES = (  # Rarer spellings, into one that `CLOCK` reads.
    (r"^(\d{8})[T ]?(\d\d)(\d\d)(\d\d)(Z?)$", "$1 $2:$3:$4$5"),
    (r"^((?:199|20\d)\d{5})[T ]?(\d\d)(\d\d)(Z?)$", "$1 $2:$3$4"),
    (r"^(\d\d?:\d\d(?::\d\d)?(?:\s?[AaPp][Mm])?)(?:\s[·-]|,)?\s(.+\d{4})$", "$2 $1"),
    (r"^(.+\d)\s(\d\d?)[-\s]?([AaPp][Mm])$", "$1 $2:00 $3"),
    (r"([+-]\d\d:?\d\d|Z)\s?(\[[\w/+-]+\]|\([\w ]+\))$", "$1"),
)
EXCEL_EPOCH, EXCEL_DAYS = date(1899, 12, 30), (34_700, 73_050)  # 1995 to 2099.
ISO = r"^[0-9]{4}-[0-9]{2}-[0-9]{2}[T ][0-9]{2}:[0-9]{2}:[0-5][0-9]"
SPREADSHEET_EPOCH = r"^(1([,.\s][0-9]{3}){3,}|1[0-9]{9,},[0-9]{1,2})$"
WEEKDAY = r"(?i)^(mon|tue|wed|thu|fri|sat|sun)[a-z]*,?\s+"
DAY_OR_MONTH_FIRST = r"^\d\d?[/-]\d\d?[/-]\d\d(\d\d)?$"
# Tried in order, on dates whose separators have become spaces.
DATES = {
    r"^\d{8}$": "%Y%m%d",
    r"^\d{4} \d": "%Y %m %d",
    r"^\d\d? \d\d? \d{4}$": "%d %m %Y",
    r"^\d\d? \d\d? \d\d$": "%d %m %y",
    r"^\d\d? [A-Za-z]+ \d{4}$": "%d %B %Y",
    r"^\d\d? [A-Za-z]+ \d\d$": "%d %B %y",
    r"^[A-Za-z]+ \d\d? \d{4}$": "%B %d %Y",
}


@dataclass
class Speller:
    """Takes stamps apart, and remembers the order of day and month once they have shown it."""

    date_order: DateOrder | None = None

    def parts(self, texts: pl.Series) -> pl.DataFrame:
        """`local`, its `offset` from UTC or the `zone` that it names, and whether `date_only`."""
        if not texts.count():
            return _NO_PARTS.clear(len(texts))
        if not texts.str.contains(ISO).all(ignore_nulls=True):
            return self._parts(texts)
        # The usual case: only what follows the seconds, of which few differ, needs the pattern.
        seconds = texts.str.slice(0, 10) + "T" + texts.str.slice(11, 8)
        local = seconds.str.to_datetime("%Y-%m-%dT%H:%M:%S", strict=False, cache=False)
        endings = texts.str.slice(19).rename("ending")
        distinct = endings.unique()
        read = self._parts("1970-01-01T00:00:00" + distinct).with_columns(distinct)
        rows = endings.to_frame().join(read, on="ending", how="left", maintain_order="left")
        fraction = pl.col("local").cast(pl.Int64).cast(pl.Duration("us"))
        return rows.with_columns(local=pl.lit(local) + fraction).drop("ending")

    def _parts(self, texts: pl.Series) -> pl.DataFrame:
        parts = texts.str.extract_groups(CLOCK).struct.unnest()
        if (parts["date"].is_null() & (texts.str.len_bytes() > 10)).any():
            texts = _rewritten(texts)
            parts = texts.str.extract_groups(CLOCK).struct.unnest()
        dates = (parts["date"] + parts["year"].fill_null("")).fill_null(texts)
        distinct = dates.unique()
        days = dates.replace_strict(distinct, self._days(distinct), return_dtype=pl.Date)
        serial = pl.lit(texts).str.replace(",", ".").cast(pl.Float64, strict=False)
        serial = pl.when(serial.is_between(*EXCEL_DAYS)).then(serial)
        since = pl.duration(seconds=(serial * 86_400).round().cast(pl.Int64))
        return parts.select(
            local=pl.coalesce(
                pl.lit(days).cast(pl.Datetime("us")) + _time_of_day(),
                pl.lit(EXCEL_EPOCH, pl.Datetime("us")) + since,
            ),
            offset=_offset(),
            zone="zone",
            date_only=(pl.lit(days).is_not_null() & pl.col("hour").is_null())
            | (serial.is_not_null() & (serial % 1 == 0).all()),
        )

    def _days(self, dates: pl.Series) -> pl.Series:
        dates = (
            dates.str.normalize("NFKC").str.replace(WEEKDAY, "").str.replace(r"(?i)sept\b", "Sep")
        )
        dates = dates.str.replace(r"(\d)(st|nd|rd|th)\b", "$1")
        spaced = dates.str.replace_all(r"[\s,./-]+", " ").str.strip_chars()
        day_first = _parse_dates(spaced)
        unsure = dates.str.contains(DAY_OR_MONTH_FIRST).fill_null(False)
        if not unsure.any():
            return day_first
        month_first = _parse_dates(spaced.str.replace(r"^(\d+) (\d+)", "$2 $1"))
        self.date_order = self.date_order or _order(
            dates.filter(unsure), day_first.filter(unsure), month_first.filter(unsure)
        )
        return month_first.zip_with(unsure & (self.date_order == "mdy"), day_first)


_NO_PARTS = pl.DataFrame(
    schema={"local": pl.Datetime("us"), "offset": pl.Duration, "zone": str, "date_only": bool}
)


def epochs_of(texts: pl.Series) -> pl.Series:
    """Seconds, milliseconds, microseconds or nanoseconds since 1970, told apart by their size."""
    if texts.str.contains(SPREADSHEET_EPOCH).any():
        bare = texts.str.replace(r",\d\d?$", "").str.replace_all(r"[,.\s]", "")
        texts = bare.zip_with(texts.str.contains(SPREADSHEET_EPOCH).fill_null(False), texts)
    number = pl.first().cast(pl.Float64, strict=False)
    thousands = ((number.log10() - 8) // 3).cast(pl.Int8, strict=False)
    scale = thousands.replace_strict({0: 1e6, 1: 1e3, 2: 1.0, 3: 1e-3}, default=None)
    compact = number.is_between(1.99e11, 2.1e11) | number.is_between(1.99e13, 2.1e13)  # A date.
    micros = pl.when(~compact).then(number * scale).round().cast(pl.Int64, strict=False)
    return texts.to_frame().select(micros.cast(TIME)).to_series()


def _rewritten(texts: pl.Series) -> pl.Series:
    for pattern, plainer in REWRITES:
        texts = texts.str.replace(pattern, plainer)
    return texts


def _parse_dates(spaced: pl.Series) -> pl.Series:
    text = pl.first()
    tries = (
        pl.when(text.str.contains(shape)).then(text.str.to_date(form, strict=False))
        for shape, form in DATES.items()
    )
    return spaced.to_frame().select(pl.coalesce(tries)).to_series()


def _order(dates: pl.Series, day_first: pl.Series, month_first: pl.Series) -> DateOrder | None:
    """The one order in which the dates make sense. None if it makes no difference yet."""
    only_dmy = (day_first.is_not_null() & month_first.is_null()).any()
    only_mdy = (month_first.is_not_null() & day_first.is_null()).any()
    if only_dmy != only_mdy:
        return "dmy" if only_dmy else "mdy"
    for day in dates.filter(day_first.ne_missing(month_first)).sort().head(1):
        raise InputError(
            f"its dates, such as {day}, do not show whether the day or the month comes first. "
            "Say which with --date-order dmy or --date-order mdy."
        )
    return None


def _time_of_day() -> pl.Expr:
    hour, minute = (pl.col(name).cast(pl.Int64, strict=False) for name in ("hour", "minute"))
    second = pl.col("second").str.replace(",", ".").cast(pl.Float64, strict=False).fill_null(0)
    half = pl.col("half").str.to_uppercase()
    valid = (hour < pl.when(half.is_null()).then(24).otherwise(13)) & (minute < 60) & (second < 61)
    hour = pl.when(half.is_null()).then(hour).otherwise(hour % 12 + 12 * (half == "P"))
    microseconds = (hour * 60 + minute) * 60_000_000 + (second * 1e6).round().cast(pl.Int64)
    return (
        pl.when(pl.col("hour").is_null())
        .then(0)
        .when(valid)
        .then(microseconds)
        .cast(pl.Duration("us"))
    )


def _offset() -> pl.Expr:
    hours, minutes = (
        pl.col(name).cast(pl.Int64, strict=False) for name in ("zone_hours", "zone_minutes")
    )
    written = (hours * 60 + minutes.fill_null(0)) * (1 - 2 * (pl.col("sign") == "-"))
    named = pl.col("zone").replace_strict(ZONES, default=None, return_dtype=pl.Int64) * 60
    return pl.duration(minutes=pl.coalesce(written, named))
