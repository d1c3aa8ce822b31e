"""The Sources page, and the warning that every page carries."""

from crowdtape.studies.markets import markets
from crowdtape.studies.status import holdings, status
from crowdtape.studies.tape import Tape
from crowdtape.views.coverage import coverage_chart, heard
from crowdtape.web.panel import Answer, Panel, Query

GAPS_SHOWN = 30


def sources(tape: Tape, query: Query) -> Answer:
    """Each source's freshness, rate, last error and gaps."""
    found = status(tape)
    gaps = found.gaps.head(GAPS_SHOWN)
    return Answer({"sources": found.sources, "gaps": gaps, "dead": found.dead})


def stored(tape: Tape, query: Query) -> Answer:
    """What the store holds, and when each source of text was heard."""
    spans = heard(tape)
    data = {"tables": holdings(tape), "markets": markets(tape), "heard": spans}
    return Answer(data, {"heard": coverage_chart(spans)} if spans.height else {})


SOURCES = Panel("sources", Query, sources)
STORED = Panel("stored", Query, stored, lag=30)
