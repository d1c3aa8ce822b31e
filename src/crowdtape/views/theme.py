"""The look that every chart shares."""

from pathlib import Path
from typing import Any

import plotly.graph_objects as go

from crowdtape.errors import InputError

BLUE, ORANGE, GREEN, RED = "#3b82f6", "#f59e0b", "#10b981", "#ef4444"
GREY = "#7d8590"
COLOURS = (BLUE, ORANGE, GREEN, RED, "#8b5cf6", "#06b6d4", "#ec4899", "#84cc16", "#a16207", GREY)

_AXIS = {
    "gridcolor": "rgba(125,133,144,0.18)",
    "zerolinecolor": GREY,
    "automargin": True,
    "ticklabelstandoff": 4,
    "title": {"font": {"size": 12}, "standoff": 8},
}
TEMPLATE = go.layout.Template(  # Clear backgrounds and mid greys suit light and dark pages alike.
    layout={
        "colorway": COLOURS,
        "font": {"family": "system-ui, sans-serif", "size": 12, "color": GREY},
        "paper_bgcolor": "rgba(0,0,0,0)",
        "plot_bgcolor": "rgba(0,0,0,0)",
        "margin": {"l": 8, "r": 8, "t": 48, "b": 8},
        "legend": {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom"},
        "title": {"x": 0, "xref": "paper", "y": 0.99, "yanchor": "top", "font": {"size": 14}},
        "hoverlabel": {"bgcolor": "#1f2937", "font": {"color": "white"}, "namelength": -1},
        "xaxis": _AXIS,
        "yaxis": _AXIS,
    }
)


def figure(**layout: Any) -> go.Figure:
    """An empty chart in the house style."""
    return go.Figure(layout={"template": TEMPLATE, **layout})


def untitled(chart: go.Figure, **layout: Any) -> go.Figure:
    """`chart` for a page that gives it a heading of its own."""
    return chart.update_layout(title=None, margin_t=12, **layout)


def faded(colour: str, opacity: float) -> str:
    """A `#rrggbb` colour made see-through, for bands."""
    red, green, blue = bytes.fromhex(colour.removeprefix("#"))
    return f"rgba({red},{green},{blue},{opacity})"


def save_chart(chart: go.Figure, path: Path) -> None:
    """Write one HTML file that needs no network."""
    save_page(chart.to_html(include_plotlyjs=True, config={"displaylogo": False}), path)


def save_page(html: str, path: Path) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(html, encoding="utf-8")
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error}. Choose another place.") from error
