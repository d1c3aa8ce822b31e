"""Mention curves, the comparison of popularity models, and how long attention lasts."""

from html import escape
from itertools import cycle
from textwrap import shorten
from typing import Any

import plotly.graph_objects as go
import polars as pl

from crowdtape.popularity.exploration import Exploration
from crowdtape.studies.popularity import Comparison
from crowdtape.studies.stories import TopStories
from crowdtape.views.simulated import titled
from crowdtape.views.theme import BLUE, COLOURS, ORANGE, faded, figure

AGE_AXIS = {"title": "Hours since publication", "range": [0, 24.2], "dtick": 3}
BELOW = {
    "orientation": "h",
    "x": 0,
    "y": 0,
    "yanchor": "bottom",
    "yref": "container",
    "tracegroupgap": 0,
}


def curves_chart(result: TopStories, *, limit: int = 5) -> go.Figure:
    """The leading stories' mentions: solid where observed, dashed where forecast, with bands.

    Every curve has its 80% band, and the first its 95% band too.
    """
    chart = figure(
        title=titled("Mentions so far and forecast, with 80% bands", result.simulated),
        xaxis=AGE_AXIS,
        yaxis={"title": "Mentions", "rangemode": "tozero"},
        legend=BELOW | {"orientation": "v"},
    )
    for story, colour in zip(result.table.head(limit).iter_rows(named=True), cycle(COLOURS)):
        label = shorten(story["headline"] or "", 60, placeholder="…") or story["url"][:60]
        name = f"{story['rank']}. {escape(label, quote=False)}"
        curve = result.curves.filter(id=story["id"])
        chart.add_traces(
            _curve(curve, name, colour, levels=(95, 80) if story["rank"] == 1 else (80,))
        )
    return chart


def comparison_chart(result: Comparison) -> go.Figure:
    """The paper's two measures with their bootstrap ranges, and log error, by start hour."""
    titles = [
        f"MAPE on the top {result.k}",
        f"NDCG of the top {result.k}",
        "Log error, all articles",
    ]
    chart = figure(title=titled("Popularity models by start hour", result.simulated), legend=BELOW)
    chart.set_subplots(cols=3, subplot_titles=titles, horizontal_spacing=0.06)
    models = result.table.partition_by("model")
    for index, (rows, colour) in enumerate(zip(models, cycle(COLOURS))):
        name, hours = rows["model"][0], rows["hour"] + 0.12 * (index - len(models) / 2)
        for column, metric in enumerate(("mape", "ndcg", "log_error"), start=1):
            line = _line(hours, rows[metric], name, colour, mode="lines+markers")
            line.update(showlegend=column == 1, error_y=_range(rows, metric))
            chart.add_trace(line, row=1, col=column)
    chart.update_xaxes(title="Start hour", tickvals=result.table["hour"].unique().to_list())
    chart.update_yaxes(type="log", dtick="D2", minorloglabels="complete", selector=0)
    return chart.update_layout(margin_t=80)


def exploration_chart(result: Exploration, *, simulated: bool = False) -> go.Figure:
    """The share of mentions by age, and the mentions by weekday, publisher and coin."""
    titles = ["Share of the first day's mentions, by hour", "Mentions an article, by weekday"]
    chart = figure(title=titled("Where attention goes", simulated), legend=BELOW, margin={"t": 80})
    chart.set_subplots(2, 2, subplot_titles=[*titles, "Mentions by publisher", "Mentions by coin"])
    for column, name, colour in (
        ("share", "All mentions", BLUE),
        ("median", "Median article", ORANGE),
    ):
        chart.add_trace(
            _line(result.attention["hour"], result.attention[column], name, colour), 1, 1
        )
    bars = (
        (result.weekdays, "mean", 1, 2),
        (result.publishers, "mentions", 2, 1),
        (result.coins, "mentions", 2, 2),
    )
    for table, column, row, col in bars:
        names = [escape(name, quote=False) for name in table.to_series()]
        bar = go.Bar(
            x=names, y=table[column].to_list(), name="", marker_color=BLUE, showlegend=False
        )
        chart.add_trace(bar, row, col)
    return chart.update_yaxes(tickformat=".0%", rangemode="tozero", row=1, col=1)


def _curve(
    curve: pl.DataFrame, name: str, colour: str, *, levels: tuple[int, ...]
) -> list[go.Scatter]:
    seen = curve.filter("observed")
    ahead = curve.slice(seen.height - 1)
    return [
        *(_band(ahead, level, name, colour) for level in levels),
        _line(seen["hour"], seen["mentions"], name, colour),
        _line(ahead["hour"], ahead["mentions"], name, colour, showlegend=False, line_dash="dash"),
        _line(
            ahead["hour"][:1], ahead["mentions"][:1], name, colour, showlegend=False, mode="markers"
        ),
    ]


def _line(x: pl.Series, y: pl.Series, name: str, colour: str, **style: Any) -> go.Scatter:
    style = {"mode": "lines", "line_color": colour, "name": name, "legendgroup": name} | style
    return go.Scatter(x=x.to_list(), y=y.to_list(), **style)


def _band(ahead: pl.DataFrame, level: int, name: str, colour: str) -> go.Scatter:
    hours = pl.concat([ahead["hour"], ahead["hour"].reverse()])
    edges = pl.concat([ahead[f"hi{level}"], ahead[f"lo{level}"].reverse()])
    fill = {"fill": "toself", "fillcolor": faded(colour, 0.14 if level == 80 else 0.07)}
    return _line(
        hours, edges, name, colour, line_width=0, showlegend=False, hoverinfo="skip", **fill
    )


def _range(rows: pl.DataFrame, metric: str) -> dict[str, Any] | None:
    if f"{metric}_low" not in rows.columns:
        return None
    above, below = rows[f"{metric}_high"] - rows[metric], rows[metric] - rows[f"{metric}_low"]
    return {"array": above.to_list(), "arrayminus": below.to_list(), "thickness": 1, "width": 0}
