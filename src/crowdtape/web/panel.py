"""A panel is one question: a route of the JSON API, and a part of a page."""

import hashlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import Annotated, Any, Generic, TypeVar

import plotly.graph_objects as go
import polars as pl
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from crowdtape.importers.values import moment
from crowdtape.studies.tape import Tape
from crowdtape.views.json import to_json

Moment = Annotated[datetime | None, BeforeValidator(lambda text: moment(text) if text else None)]


class Query(BaseModel):
    """What every panel takes."""

    model_config = ConfigDict(frozen=True, str_max_length=200, str_strip_whitespace=True)

    as_of: Moment = Field(None, description="Use only what was known then; UTC unless it says.")


class Paged(Query):
    limit: int = Field(20, ge=1, le=500, description="The most rows to give.")
    offset: int = Field(0, ge=0, le=1_000_000, description="How many rows to skip.")

    def page(self, rows: pl.DataFrame) -> tuple[pl.DataFrame, dict[str, int | None]]:
        """The rows asked for, and the offsets of the pages before and after, if there are any."""
        after = self.offset + self.limit
        return rows[self.offset : after], {
            "previous_offset": max(self.offset - self.limit, 0) if self.offset else None,
            "next_offset": after if rows.height > after else None,
        }


Q = TypeVar("Q", bound=Query)


@dataclass(frozen=True)
class Answer:
    """A panel's data and charts, or why it has none."""

    data: Mapping[str, Any] = field(default_factory=dict)
    figures: Mapping[str, go.Figure] = field(default_factory=dict)
    lack: str | None = None
    status: int = 200

    @cached_property
    def json(self) -> bytes:
        return to_json(self.data)

    @cached_property
    def charts(self) -> dict[str, str]:
        return {name: figure.to_json() for name, figure in self.figures.items()}

    @cached_property
    def digest(self) -> str:
        """Changes whenever anything shown does."""
        return hashlib.sha256(self.json + repr((self.charts, self.lack)).encode()).hexdigest()


@dataclass(frozen=True, eq=False)
class Panel(Generic[Q]):
    name: str
    query: type[Q]
    load: Callable[[Tape, Q], Answer]
    lag: float = 5
    """While rows keep coming in, how many seconds old an answer may be."""
    slow: bool = False
    """Whether it takes many seconds, so that no page and no other panel waits for it."""
