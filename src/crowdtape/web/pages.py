"""Which panels make each page, and the links between pages."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlencode

from crowdtape.web.panel import Panel
from crowdtape.web.panels import frames, market, record, sources, stories


@dataclass(frozen=True)
class Page:
    path: str
    title: str
    template: str
    own_panels: tuple[Panel[Any], ...]
    listed: bool = True

    @property
    def panels(self) -> list[Panel[Any]]:
        """Every page warns of dead sources, so that none looks like a quiet market."""
        return list(dict.fromkeys([*self.own_panels, sources.SOURCES]))


PAGES = (
    Page("/", "Stories", "stories.html", (stories.STORIES,)),
    Page("/story", "Story", "story.html", (stories.STORY,), listed=False),
    Page(
        "/market",
        "Market",
        "market.html",
        (market.SIGNALS, market.VOLATILITY, market.ATTENTION, market.CALL, market.BACKTEST),
    ),
    Page("/frames", "Frames", "frames.html", (frames.FRAMES, frames.CHANGE)),
    Page("/record", "Track record", "record.html", (record.RECORD,)),
    Page("/sources", "Sources", "sources.html", (sources.STORED,)),
)
PANELS = list(dict.fromkeys(panel for page in PAGES for panel in page.panels))


@dataclass(frozen=True)
class Address:
    """Where the reader is. Filters and the moment live here and nowhere else."""

    path: str
    parameters: Mapping[str, str]

    def changed(self, **changes: object) -> str:
        """This page with other parameters, from its first row."""
        return _url(self.path, {**self.parameters, "offset": None, **changes})

    def to(self, path: str, **parameters: object) -> str:
        """Another page at the same moment."""
        return _url(path, {"as_of": self.parameters.get("as_of"), **parameters})


def _url(path: str, parameters: Mapping[str, object]) -> str:
    query = urlencode({name: value for name, value in parameters.items() if value}, safe=":")
    return f"{path}?{query}" if query else path
