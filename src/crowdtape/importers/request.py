"""What a user says of a file, and what they are told about it."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field

from crowdtape.importers.layouts import Kind
from crowdtape.importers.stamps import DateOrder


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
    several: bool = False
    """Whether other files come with this one, so that `coin` yields to the coin that it names."""


@dataclass
class Imported:
    """What became of a file's rows."""

    file: str
    kind: Kind
    added: int = 0
    repeated: int = 0
    reasons: Counter[str] = field(default_factory=Counter)
    """Why rows were rejected, and how many for each reason."""
    notes: list[str] = field(default_factory=list)

    @property
    def rejected(self) -> int:
        return self.reasons.total()

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)
