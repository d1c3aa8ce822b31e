"""Frames over time, between two periods, against the market's moves, and on a map."""

import html
import textwrap
from collections.abc import Iterable, Mapping
from functools import singledispatch
from itertools import cycle
from typing import Any

import plotly.graph_objects as go

from crowdtape.frames.guided import NONE
from crowdtape.signals.moves import MOVES
from crowdtape.studies.frames import About, Comparison, Momentum, Overview
from crowdtape.studies.frames_fit import Inspection
from crowdtape.views.simulated import titled
from crowdtape.views.theme import BLUE, COLOURS, GREEN, GREY, RED, faded, figure

PERIODS = {"1d": "day", "1w": "week", "1mo": "month"}
LEGEND_BELOW = {"y": 0, "yanchor": "bottom", "yref": "container", "traceorder": "normal"}


def colours(ids: Iterable[str]) -> dict[str, str]:
    """A colour for each frame, in order. Beyond nine they come again, paler."""
    strong = [colour for colour in COLOURS if colour != GREY]
    palette = cycle([*strong, *(faded(colour, 0.5) for colour in strong)])
    return {each: faded(GREY, 0.45) if each == NONE else next(palette) for each in ids}


def p_text(p_value: float) -> str:
    return "p < 0.001" if p_value < 0.001 else f"p = {p_value:.2g}"


@singledispatch
def chart_of(result: About) -> go.Figure:
    """The chart that goes with a result."""
    raise TypeError(f"A {type(result).__name__} has no chart.")


@chart_of.register
def shares_chart(result: Overview) -> go.Figure:
    """Each frame's share of each period, over the number of posts. Silent periods stay empty."""
    chart = figure(
        title=_title(result, f"Share of each {PERIODS[result.every]}'s posts"),
        barmode="stack",
        bargap=0.05,
        hovermode="x unified",
        legend=LEGEND_BELOW,
        xaxis={"anchor": "y2"},
        yaxis={"domain": (0.22, 1), "range": (0, 1), "tickformat": ".0%"},
        yaxis2={"domain": (0, 0.16), "title": "Posts"},
    )
    for (frame_id, name), rows in result.shares.group_by("id", "name", maintain_order=True):
        periods = rows["period_start"].to_list()
        marker = {"color": colours(result.frames["id"])[frame_id], "line_width": 0}
        chart.add_bar(x=periods, y=rows["share"].to_list(), name=_text(name), marker=marker)
    volume = {"name": "posts", "marker": {"color": GREY, "line_width": 0}, "showlegend": False}
    return chart.add_bar(x=periods, y=rows["posts"].to_list(), yaxis="y2", **volume)


@chart_of.register
def comparison_chart(result: Comparison) -> go.Figure:
    """Each frame's share of the posts in the two periods."""
    sides = {
        "before": ("{} to {}".format(*result.before), GREY),
        "after": ("{} to {}".format(*result.after), BLUE),
    }
    return _grouped(result, "Share of posts in each period", sides)


@chart_of.register
def momentum_chart(result: Momentum) -> go.Figure:
    """Each frame's mean daily share, by what the price did."""
    kinds = {
        move: (f"{move} ({result.days[move]:,} days)", colour)
        for move, colour in zip(MOVES, (GREEN, GREY, RED), strict=True)
    }
    when = "on" if result.same_day else "on the eve of"
    return _grouped(result, f"Share of posts {when} each kind of day", kinds)


@chart_of.register
def map_chart(result: Inspection) -> go.Figure:
    """Posts along the two main directions of their words."""
    axis = {"showticklabels": False}
    chart = figure(
        title=_title(result, "Posts by the SVD of their words"),
        legend=LEGEND_BELOW | {"itemsizing": "constant"},
        xaxis=axis | {"title": "First direction"},
        yaxis=axis | {"title": "Second direction"},
    )
    for frame_id, name in result.frames["id", "name"].iter_rows():
        posts = result.map.filter(id=frame_id)
        chart.add_scatter(
            x=posts["x"].to_list(),
            y=posts["y"].to_list(),
            text=[
                "<br>".join(map(_text, textwrap.wrap(text or "", 60)[:5])) for text in posts["text"]
            ],
            name=_text(name),
            mode="markers",
            marker={"color": colours(result.frames["id"])[frame_id], "size": 5, "opacity": 0.6},
            hoverinfo="text+name",
        )
    return chart


def _grouped(
    result: Comparison | Momentum, title: str, columns: Mapping[str, tuple[str, str]]
) -> go.Figure:
    table = result.frames
    places = list(range(table.height))
    labels = [
        _text(name) + ("" if p_value is None else f"<br><sub>{_text(p_text(p_value))}</sub>")
        for name, p_value in table["name", "p_value"].iter_rows()
    ]
    yaxis: dict[str, Any] = {"tickvals": places, "ticktext": labels, "autorange": "reversed"}
    chart = figure(
        title=_title(result, title),
        height=140 + 18 * (len(columns) + 1) * table.height,
        legend=LEGEND_BELOW,
        xaxis={"tickformat": ".0%", "hoverformat": ".1%"},
        yaxis=yaxis | {"showgrid": False, "zeroline": False, "ticksuffix": " "},
    )
    for column, (name, colour) in columns.items():
        bar = {
            "name": name,
            "marker_color": colour,
            "texttemplate": "%{x:.1%}",
            "hoverinfo": "x+name",
        }
        chart.add_bar(x=table[column].to_list(), y=places, orientation="h", **bar)
    return chart


def _title(result: About, title: str) -> str:
    return titled(title, result.simulated)


def _text(text: str) -> str:
    return html.escape(text, quote=False)
