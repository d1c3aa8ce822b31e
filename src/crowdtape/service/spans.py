"""Sums and differences of spans of time."""

from collections.abc import Iterable

from crowdtape.sources.source import Span


def joined(spans: Iterable[Span]) -> list[Span]:
    """The spans in order, with those that touch or overlap made one."""
    runs: list[Span] = []
    for span in sorted(span for span in spans if span.end > span.start):
        if runs and span.start <= runs[-1].end:
            runs[-1] = Span(runs[-1].start, max(runs[-1].end, span.end))
        else:
            runs.append(span)
    return runs


def within(spans: Iterable[Span], bounds: Span) -> list[Span]:
    """The parts of `spans` that lie within `bounds`."""
    return joined(Span(max(start, bounds.start), min(end, bounds.end)) for start, end in spans)


def gaps(spans: Iterable[Span], bounds: Span) -> list[Span]:
    """The parts of `bounds` that `spans` leave out."""
    edges = [bounds.start, *(edge for span in within(spans, bounds) for edge in span), bounds.end]
    return joined(Span(*pair) for pair in zip(edges[::2], edges[1::2], strict=True))
