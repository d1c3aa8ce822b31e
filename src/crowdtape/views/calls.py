"""Charts of calls."""

import html

import plotly.graph_objects as go
import polars as pl

from crowdtape.studies.calls import Backtest
from crowdtape.studies.calls_thesis import Explanation
from crowdtape.views.simulated import LABEL, titled
from crowdtape.views.theme import BLUE, GREEN, GREY, RED, faded, figure


def chances_chart(result: Backtest) -> go.Figure:
    """The chance given to a move either way, marked on the days when one came."""
    table = result.table.upsample("day", every="1d").with_columns(said=1 - pl.col("p_hold"))
    size = f"{100 * result.basis.threshold:g}%"
    chart = figure(
        height=380,
        hovermode="x unified",
        xaxis={"title": LABEL if result.basis.simulated else None},
        yaxis={"title": f"Chance of a {size} move", "tickformat": ".0%", "rangemode": "tozero"},
    )

    def draw(rows: pl.DataFrame, name: str, **style: object) -> None:
        days, said = rows["day"].to_list(), rows["said"].to_list()
        chart.add_scatter(x=days, y=said, name=name, yhoverformat=".1%", **style)

    line = {"color": BLUE, "width": 1.2}
    draw(table, f"Said ({html.escape(result.model)})", mode="lines", line=line)
    for move, name, colour, way in (("buy", "Rose", GREEN, "up"), ("sell", "Fell", RED, "down")):
        marker = {"color": colour, "symbol": f"triangle-{way}", "size": 8}
        draw(table.filter(move=move), f"{name} {size} or more", mode="markers", marker=marker)
    return chart


def explanation_chart(result: Explanation) -> go.Figure:
    """Feature relevance, and below it each topic's share by class, with two standard errors."""
    title = html.escape(f"What {result.basis.coin} posts held before each kind of day")
    chart = figure(
        title=titled(title, result.basis.simulated),
        height=320 + 80 * result.topics["topic"].n_unique(),
        legend={"y": 0.55},
        xaxis={"title": "Share of the forest's fit", "tickformat": ".0%"},
        yaxis={"domain": [0.74, 1], "autorange": "reversed"},
        xaxis2={"title": "Share of a day's posts", "tickformat": ".0%", "anchor": "y2"},
        yaxis2={"domain": [0, 0.55], "autorange": "reversed", "anchor": "x2"},
    )
    shares, names = (result.relevance[name].to_list() for name in ("relevance", "feature"))
    chart.add_bar(x=shares, y=names, orientation="h", marker_color=BLUE, showlegend=False)
    for move, colour in (("buy", GREEN), ("hold", GREY), ("sell", RED)):
        rows = result.topics.filter(move=move)
        chart.add_bar(
            x=rows["share"].to_list(),
            y=[html.escape(topic) for topic in rows["topic"]],
            error_x={"array": (2 * rows["standard_error"]).to_list(), "color": GREY},
            name=f"Before a {move}",
            orientation="h",
            marker_color=faded(colour, 0.7),
            xaxis="x2",
            yaxis="y2",
        )
    return chart
