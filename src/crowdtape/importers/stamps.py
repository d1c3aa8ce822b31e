"""Times as files write them -> UTC."""

from dataclasses import dataclass, field
from datetime import date
from typing import Literal, get_args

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
class StampReader:
    """Reads one column, batch after batch, and remembers what it has learned of it."""

    timezone: str | None = None
    """The zone of stamps that name none, or one that several zones share. Else UTC."""
    date_order: DateOrder | None = None
    """How to read 01/02/2024 where no other row settles it."""
    notes: dict[str, None] = field(default_factory=dict, init=False)
    """What was assumed or found about zones, for the user to check."""

    def __post_init__(self) -> None:
        try:
            pl.Series([0], dtype=pl.Datetime).dt.replace_time_zone(self.timezone or "UTC")
        except pl.exceptions.PolarsError:
            message = f"{self.timezone!r} is not a time zone. Write it like Europe/Berlin."
            raise InputError(message) from None

    def read(self, texts: pl.Series, *, proof: pl.Series | None = None) -> pl.DataFrame:
        """Give `at`, null where unreadable; `date_only`; and `proved`, where `proof` was taken.

        `proof` holds exact times from another source. One is taken if the stamp could be that
        moment in some zone, so that the zone need not be known.
        """
        if not texts.count():
            return _UNREAD.clear(len(texts)).fill_null(False)
        texts = texts.str.strip_chars()
        epochs = _epochs(texts)
        if proof is not None and not self.date_order:
            self._learn_order(texts, proof)
        written = pl.select(pl.when(epochs.is_null()).then(texts)).to_series()
        parts = self._parts(written) if written.count() else _NO_PARTS.clear(len(texts))
        rows = parts.with_columns(epoch=epochs, proof=pl.lit(proof, TIME))
        rough = pl.coalesce("epoch", pl.col("local").dt.replace_time_zone("UTC"))
        near = (pl.col("proof") - rough).abs() < pl.duration(hours=26)
        rows = self._with_proved_zones(rows.with_columns(proved=near.fill_null(False)))
        self._check_zones(rows.filter(~pl.col("proved"), pl.col("local").is_not_null()))
        # In the hour that comes twice each autumn, the later reading cannot leak.
        zoned = pl.col("local").dt.replace_time_zone(
            self.timezone or "UTC", ambiguous="latest", non_existent="null"
        )
        at = pl.coalesce(
            pl.when("proved").then("proof"),
            "epoch",
            (pl.col("local") - pl.col("offset")).dt.replace_time_zone("UTC"),
            zoned.dt.convert_time_zone("UTC"),
        )
        date_only = pl.col("date_only").fill_null(False) & ~pl.col("proved")
        return rows.select(at=at, date_only=date_only, proved="proved")

    def _learn_order(self, texts: pl.Series, proof: pl.Series) -> None:
        """Take the order of day and month that more proofs agree with."""
        if not proof.count():
            return
        unsure = (proof.is_not_null() & texts.str.contains(r"^\d\d?[/-]\d")).arg_true()
        dmy, mdy = (
            StampReader("UTC", order).read(texts[unsure], proof=proof[unsure])["proved"].sum()
            for order in get_args(DateOrder)
        )
        self.date_order = None if dmy == mdy else "dmy" if dmy > mdy else "mdy"

    def _with_proved_zones(self, rows: pl.DataFrame) -> pl.DataFrame:
        """A stamp with no zone and no proof takes the offset that the nearest proof shows."""
        zoneless = pl.col("offset").is_null() & pl.col("local").is_not_null() & ~pl.col("date_only")
        if not rows.select((zoneless & pl.col("proved")).any()).item():
            return rows
        self.notes["times come from the tweets' ids, whatever the file's zone"] = None
        if self.timezone or not rows.select((zoneless & ~pl.col("proved")).any()).item():
            return rows
        seconds = (pl.col("local") - pl.col("proof").dt.replace_time_zone(None)).dt.total_seconds()
        shown = pl.duration(minutes=(seconds / 900).round().cast(pl.Int64) * 15)
        proved = rows.filter(zoneless, "proved").select("local", shown=shown).sort("local")
        near = rows.with_row_index().sort("local").join_asof(proved, on="local", strategy="nearest")
        offset = pl.when(zoneless).then("shown").otherwise("offset")
        return near.sort("index").with_columns(offset=offset)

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
            | (serial % 1 == 0).fill_null(False),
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

    def _check_zones(self, rows: pl.DataFrame) -> None:
        unknown = rows.filter(pl.col("offset").is_null())
        if self.timezone or unknown.is_empty():
            return
        for name in unknown["zone"].drop_nulls().head(1):
            raise InputError(
                f"its times say {name}, which does not name one zone. "
                "Name the zone with --timezone, such as Asia/Kolkata."
            )
        self.notes["times with no zone were read as UTC (see --timezone)"] = None


_UNREAD = pl.DataFrame(schema={"at": TIME, "date_only": bool, "proved": bool})
_NO_PARTS = pl.DataFrame(
    schema={"local": pl.Datetime("us"), "offset": pl.Duration, "zone": str, "date_only": bool}
)


def _epochs(texts: pl.Series) -> pl.Series:
    """Seconds, milliseconds, microseconds or nanoseconds since 1970, told apart by their size."""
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
