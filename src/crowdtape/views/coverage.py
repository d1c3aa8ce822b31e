"""When each source was heard."""

from html import escape

import plotly.graph_objects as go
import polars as pl

from crowdtape.records import ARTICLES, POSTS
from crowdtape.signals.texts import joined_spans
from crowdtape.studies.tape import Tape
from crowdtape.views.theme import BLUE, ORANGE, figure

COLOURS = {"posts": ORANGE, "articles": BLUE}


def heard(tape: Tape) -> pl.DataFrame:
    """`kind, source, start, end` of each unbroken span."""
    kinds = (tape.coverage(each).with_columns(kind=pl.lit(each.name)) for each in (POSTS, ARTICLES))
    return joined_spans(pl.concat(kinds), by=["kind", "source"]).drop("known_at")


def coverage_chart(spans: pl.DataFrame) -> go.Figure:
    """A row for each source, filled where it was heard."""
    sources = spans.sort("kind", "source").partition_by("kind", "source", as_dict=True)
    chart = figure(
        height=80 + 34 * len(sources),
        showlegend=False,
        barmode="overlay",
        margin={"t": 8},
        xaxis={"type": "date", "title": "UTC"},
        yaxis={"ticksuffix": "  "},
    )
    for (kind, source), rows in sources.items():
        chart.add_bar(
            y=[escape(f"{source} ({kind})")] * rows.height,
            base=rows["start"].dt.epoch("ms").to_list(),
            x=(rows["end"] - rows["start"]).dt.total_milliseconds().to_list(),
            orientation="h",
            width=0.5,
            marker={"color": COLOURS[str(kind)], "line": {"width": 0}},
            hovertemplate="%{base} to %{x}<extra></extra>",
        )
    return chart
