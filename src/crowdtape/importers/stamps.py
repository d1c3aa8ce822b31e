"""Times as files write them -> UTC."""

from dataclasses import dataclass, field
from datetime import time
from typing import get_args

import polars as pl

from crowdtape.errors import InputError
from crowdtape.importers.spellings import DateOrder, Speller, epochs_of
from crowdtape.records import TIME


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
        """Give `at`, null where unreadable; `date_only`; `midnight`, as written; and `proved`.

        `proof` holds exact times from another source. One is taken, and the row is proved, if the
        stamp could be that moment in some zone, so that the zone need not be known.
        """
        if not texts.count():
            return _UNREAD.clear(len(texts)).fill_null(False)
        texts = texts.str.strip_chars()
        epochs = epochs_of(texts)
        if proof is not None and not self.date_order:
            self._learn_order(texts, proof)
        written = pl.select(pl.when(epochs.is_null()).then(texts)).to_series()
        speller = Speller(self.date_order)
        parts, self.date_order = speller.parts(written), speller.date_order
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
        midnight = (pl.col("local").dt.time() == time(0)).fill_null(False) & ~pl.col("proved")
        return rows.select(at=at, date_only=date_only, proved="proved", midnight=midnight)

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


_UNREAD = pl.DataFrame(schema={"at": TIME, "date_only": bool, "proved": bool, "midnight": bool})
