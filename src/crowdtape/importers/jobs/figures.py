"""The import of candles and of series."""

import polars as pl

from crowdtape.errors import InputError
from crowdtape.importers import intake
from crowdtape.importers.figures import coin_in, coin_of, to_candles, to_series, venue_in
from crowdtape.importers.files import stem
from crowdtape.importers.jobs.base import Job
from crowdtape.importers.layouts import plain
from crowdtape.records import CANDLES, SERIES
from crowdtape.signals.prices import length

UNKNOWN_VENUE = "unknown"
FEW_CORRECTIONS = 2
MOST_NOTES = 20


class FigureJob(Job):
    """What candles and series share."""

    def _add(self, rows: pl.DataFrame) -> int:
        self._overlap(self.table, rows)
        added, corrected = intake.add_figures(self.store, self.table, rows)
        if corrected:
            self.result.note(f"{corrected:,} rows correct stored ones, and count as known from now")
        return added


class SeriesJob(FigureJob):
    table, shown = SERIES, "name published_at known_at value"

    def _records(self, fields: pl.DataFrame) -> pl.DataFrame:
        named = plain(self.reading.places["value"][0][0]) == "value" and not self.options.name
        own = pl.when(named).then(pl.col("name").str.strip_chars())
        fields = fields.with_columns(
            name=own.fill_null(self.options.name or stem(self.source.name))
        )
        return to_series(fields, self.stamps, self.numbers, now=self.store.clock())

    def _complete(self, rows: pl.DataFrame) -> pl.DataFrame:
        for name in rows["name"].unique(maintain_order=True).head(MOST_NOTES):
            self.result.note(f"the series {name}, from column {self.reading.places['value'][0][0]}")
        return rows


class CandleJob(FigureJob):
    table, shown = CANDLES, "coin opened_at known_at open high low close volume"
    interval: str | None = None
    venue: str | None = None

    def _records(self, fields: pl.DataFrame) -> pl.DataFrame:
        interval = self.options.interval or self.interval
        rows = to_candles(
            fields,
            self.stamps,
            self.numbers,
            interval=length(interval) if interval else None,
            stamps_close=self.reading.layout.stamps_close,
            now=self.store.clock(),
        )
        self.interval = rows["interval"][0]
        return rows

    def _complete(self, rows: pl.DataFrame) -> pl.DataFrame:
        symbols = rows["coin"].fill_null("")
        coins = {each: self._coin(each, alone=symbols.n_unique() == 1) for each in symbols.unique()}
        rows = rows.with_columns(coin=symbols.replace(coins))
        self.venue = self.venue or self._venue(rows)
        own = pl.col("venue").str.strip_chars().str.to_lowercase()
        rows = rows.with_columns(
            venue=pl.lit(self.venue) if self.options.venue else own.fill_null(self.venue)
        )
        for coin, venue in (
            rows.select("coin", "venue").unique().sort("coin", "venue").head(MOST_NOTES).rows()
        ):
            self.result.note(f"{coin}, {self.interval} candles, venue {venue}")
        return rows

    def _venue(self, rows: pl.DataFrame) -> str:
        """A file that names none and differs from the unnamed candles in the store is its own."""
        name = self.source.name
        named = self.options.venue or venue_in(name.name) or self.reading.layout.source
        if named := named or venue_in(self.source.path.absolute().parent.name):
            return named.lower()
        rows = rows.with_columns(venue=pl.lit(UNKNOWN_VENUE))
        rows = intake.corrections(self.store, CANDLES, rows)
        differs = rows["corrects"].sum() > max(FEW_CORRECTIONS, rows["held"].sum() / 2)
        return stem(name).lower() if differs else UNKNOWN_VENUE

    def _coin(self, symbol: str, *, alone: bool) -> str:
        """The coin of the rows with this symbol, which is `alone` if the file has no other."""
        own = coin_of(symbol) or coin_in(stem(self.source.name))
        if self.coin and not (own and (self.options.several or not alone)):
            if own and own != self.coin:
                self.result.note(f"stored as {self.coin}, though the file says {own}")
            return self.coin
        if not own:
            raise InputError("it does not say which coin it is for. Name it with --coin SYMBOL.")
        return own
