"""What a user says of a file, and what they are told about it."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

import polars as pl

from crowdtape.importers.layouts import Kind
from crowdtape.importers.spellings import DateOrder
from crowdtape.importers.values import Mark


@dataclass(frozen=True)
class ImportOptions:
    """What a user may say of a file. Each is an option of `crowdtape import`."""

    kind: Kind | None = None
    coin: str | None = None
    name: str | None = None
    venue: str | None = None
    interval: str | None = None
    timezone: str | None = None
    date_order: DateOrder | None = None
    encoding: str | None = None
    model: str | None = None
    columns: Mapping[str, str] = field(default_factory=dict)
    decimal: Mark | None = None
    member: str | None = None
    """The file in a zip archive, or the sheet in a workbook, where there are several."""
    several: bool = False
    """Whether other files come with this one, so that `coin` yields to the coin that it names."""


@dataclass
class Imported:
    """What became of a file's rows."""

    file: str
    kind: Kind
    format: str = ""
    layout: str = ""
    origin: str = ""
    """What its rows carry in the store, and what undoes it."""
    columns: dict[str, list[str]] = field(default_factory=dict)
    """For each field, the columns that gave it."""
    read: int = 0
    """How many rows were sound. Unless it is a preview, they are `added` or `repeated`."""
    added: int = 0
    repeated: int = 0
    reasons: Counter[str] = field(default_factory=Counter)
    """Why rows were rejected, and how many for each reason."""
    notices: int = 0
    """How many messages in a recording were no rows, such as likes."""
    first: datetime | None = None
    last: datetime | None = None
    first_rows: list[dict[str, Any]] = field(default_factory=list)
    """In a preview, a few records as they would be stored."""
    notes: list[str] = field(default_factory=list)

    @property
    def rejected(self) -> int:
        return self.reasons.total()

    def count(self, times: pl.Series) -> None:
        """Take in the times of some sound rows."""
        self.read += len(times)
        ends = (self.first, self.last, times.min(), times.max())
        known = [end for end in ends if isinstance(end, datetime)]
        self.first, self.last = min(known, default=None), max(known, default=None)

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)
