"""The Track record page."""

from crowdtape.errors import NotEnoughDataError
from crowdtape.studies.ledger import LOSSES, track_record
from crowdtape.studies.tape import Tape
from crowdtape.web.panel import Answer, Paged, Panel


def record(tape: Tape, query: Paged) -> Answer:
    """Each live model against its baseline, and the last day's hits and misses."""
    found = track_record(tape)
    if found.entries.is_empty():
        raise NotEnoughDataError(
            "No live forecast has been written down yet. `crowdtape run` records each one before "
            "its outcome, and scores it a day later. For archives, see the backtest under Market."
        )
    latest, paging = query.page(found.latest_day)
    data = {"models": found.models, "losses": LOSSES, "latest": latest, **paging}
    return Answer({**data, "since": found.entries["made_at"][0]})


RECORD = Panel("record", Paged, record, lag=30)
