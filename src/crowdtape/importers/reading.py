"""How one file is read: which of its columns give each field."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

import polars as pl

from crowdtape.errors import InputError
from crowdtape.importers.batch import column
from crowdtape.importers.layouts import Layout

TIME_FIELDS = ("published_at", "date", "time")
NAMES = ("author", "publisher")
"""Fields that are never a whole JSON object."""
ZONE_IN_NAME = re.compile(r"\(((?:UTC|GMT)(?:[+-][\d:]+)?|[A-Z]{1,4}T)\)")
JSON_PATH = re.compile(r"(\.\w+|\[\d+\])*")

Place = tuple[str, str]
"""A column, and a JSON path into it or else nothing."""


@dataclass(frozen=True)
class Reading:
    """A layout, and where each of its fields is in one file."""

    layout: Layout
    places: Mapping[str, list[Place]]

    @property
    def columns(self) -> list[str]:
        return list({name: 0 for places in self.places.values() for name, _ in places})

    def fields(self, rows: pl.DataFrame) -> pl.DataFrame:
        """A text column for each field of the kind, null where the file has nothing for it."""
        nothing = pl.repeat(None, rows.height, dtype=pl.String)
        found = {name: self._field(name, rows) for name in self.places}
        fields = rows.select(
            **{name: nothing if cells is None else cells for name, cells in found.items()}
        )
        times = (name for field in TIME_FIELDS for name, _ in self.places[field])
        if zone := ZONE_IN_NAME.search(" ".join(times)):  # Such as "Time (EST)".
            return fields.with_columns(pl.col("zone").fill_null(zone[1]))
        return fields

    def sources(self, rows: pl.DataFrame) -> dict[str, list[str]]:
        """For each field that `rows` have, the columns that gave it."""
        giving = {
            field: [
                name + path
                for name, path in places
                if name in rows.columns and rows.select(_cells(field, name, path).count()).item()
            ]
            for field, places in self.places.items()
        }
        return {field: names for field, names in giving.items() if names}

    def _field(self, field: str, rows: pl.DataFrame) -> pl.Expr | None:
        filled = (at for at in self.places[field] if at[0] in rows.columns and rows[at[0]].count())
        if not (cells := [_cells(field, name, path) for name, path in filled]):
            return None
        if field == "link" and len(cells) > 1:
            return pl.concat_str(cells, separator=" ", ignore_nulls=True).replace("", None)
        return pl.coalesce(cells)


def _cells(field: str, name: str, path: str) -> pl.Expr:
    cells = column(name)
    if path:
        return _inside(cells, path)
    return pl.when(
        (cells != "") & ~cells.str.starts_with("{") if field in NAMES else cells != ""
    ).then(cells)


def _inside(cells: pl.Expr, path: str) -> pl.Expr:
    """The value at `path` in JSON, or under its last key in a dict that Python printed."""
    if not JSON_PATH.fullmatch(path):
        raise InputError(f"{path!r} is not a path into JSON. Write it like user.name or urls[0].")
    as_json = (
        pl.when(cells.str.contains(r'^[{\[]\s*["{\d]')).then(cells).str.json_path_match(f"${path}")
    )
    key = re.escape(path.rpartition(".")[2])
    printed = (
        pl.when(cells.str.starts_with("{'")).then(cells).str.extract(rf"(?i)'{key}': '?([^',}}]+)")
    )
    return pl.coalesce(as_json, printed.replace("None", None)).replace("", None)
