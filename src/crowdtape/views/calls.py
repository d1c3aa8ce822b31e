"""Charts of calls."""

import html

import plotly.graph_objects as go
import polars as pl

from crowdtape.studies.calls import Backtest
from crowdtape.views.theme import BLUE, GREEN, RED, figure
from crowdtape.views.volatility import SIMULATED


def backtest_chart(result: Backtest) -> go.Figure:
    """The chance given to a move either way, marked on the days when one came."""
    table = result.table.upsample("day", every="1d").with_columns(said=1 - pl.col("p_hold"))
    size = f"{100 * result.basis.threshold:g}%"
    chart = figure(
        height=380,
        hovermode="x unified",
        xaxis={"title": SIMULATED.strip() if result.basis.simulated else None},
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
