"""The chart of price, sentiment and volume."""

import plotly.graph_objects as go
import polars as pl

from crowdtape.studies.overview import Overview
from crowdtape.views.theme import BLUE, GREEN, GREY, ORANGE, faded, figure

SIDES = {"news": ("News", BLUE), "social": ("Posts", ORANGE)}
SMOOTHED_OVER = {"1h": 6, "1d": 7}


def overview_chart(result: Overview) -> go.Figure:
    """A row for each of price, sentiment and counts. What was not heard is shaded, never zero."""
    table = result.table
    times = table["period_start"].dt.strftime("%Y-%m-%d %H:%M").to_list()
    sides = [side for side in SIDES if table[f"{side}_volume"].count()]
    rows = {"Price": 3} if table["close"].count() else {}
    rows |= {"Sentiment": 2} if sides else {}
    rows |= {SIDES[side][0]: 1 for side in sides}
    chart, axes = _stacked(rows)
    if "Price" in rows:
        line = {"color": GREEN, "width": 2}
        close = table["close"].to_list()
        chart.add_scatter(x=times, y=close, name="Close", mode="lines", line=line, **axes["Price"])
    window = SMOOTHED_OVER[result.every]
    for side in sides:
        (name, colour), volume = SIDES[side], table[f"{side}_volume"]
        score = table[f"{side}_sentiment"]
        mean = (score * volume).rolling_sum(window, min_samples=1)
        mean = (mean / volume.rolling_sum(window, min_samples=1)).fill_nan(None)
        shared = {"x": times, "legendgroup": side, "yhoverformat": "+.2f", **axes["Sentiment"]}
        dots = {"mode": "markers", "marker": {"color": faded(colour, 0.35), "size": 4}}
        chart.add_scatter(y=score.to_list(), name=name, showlegend=False, **dots, **shared)
        chart.add_scatter(
            y=mean.set(volume.is_null(), None).to_list(),
            name=f"{name}, {window}{result.every[-1]} mean",
            mode="lines",
            line={"color": colour, "width": 2},
            **shared,
        )
        bars = {"x": times, "showlegend": False, "marker_line_width": 0}
        chart.add_bar(y=volume.to_list(), name=name, marker_color=colour, **bars, **axes[name])
        _shade_unheard(chart, volume, {**bars, **axes[name]})
    return chart


def _stacked(rows: dict[str, int]) -> tuple[go.Figure, dict[str, dict[str, str]]]:
    """A figure with an axis for each row, as tall as its weight, above one axis of time."""
    total, gap = sum(rows.values()) or 1, 0.045
    chart = figure(
        height=130 + 62 * total,
        hovermode="x unified",
        hoversubplots="axis",
        barmode="overlay",
        bargap=0.1,
        xaxis={"anchor": "free", "position": 0, "title": {"text": "UTC", "standoff": 6}},
        margin={"t": 28},
    )
    top, axes = 1.0, {}
    for number, (title, weight) in enumerate(rows.items(), 1):
        bottom = max(top - weight / total, 0)
        axis = {"domain": [bottom, top - gap], "title": {"text": title, "font": {"size": 12}}}
        chart.update_layout({f"yaxis{number}": axis | {"nticks": 2 + weight * 2}})
        top, axes[title] = bottom, {"yaxis": f"y{number}"}
    return chart, axes


def _shade_unheard(chart: go.Figure, volume: pl.Series, style: dict[str, object]) -> None:
    if volume.has_nulls():
        tallest = volume.max() or 1
        chart.add_bar(
            y=[tallest if count is None else None for count in volume],
            name=volume.name,
            marker_color=faded(GREY, 0.16),
            hovertemplate="not listened to<extra></extra>",
            **style,
        )
