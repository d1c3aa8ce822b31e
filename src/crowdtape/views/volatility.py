"""Charts of volatility forecasts."""

import html

import numpy as np
import plotly.graph_objects as go
import polars as pl

from crowdtape.studies.volatility import Backtest, Explanation
from crowdtape.views.simulated import LABEL, titled
from crowdtape.views.theme import BLUE, GREY, RED, faded, figure
from crowdtape.volatility.risk import annualised

MOST_FEATURES = 15


def backtest_chart(result: Backtest) -> go.Figure:
    """Forecast against realized volatility, and below it returns against their 95% interval."""
    realized = annualised(pl.col("realized_variance"), result.horizon)
    table = result.table.upsample("day", every="1d").with_columns(realized=realized)
    outside = table.filter(~pl.col("log_return").is_between("lo95", "hi95"))
    chart = figure(
        height=560,
        hovermode="x unified",
        xaxis={"anchor": "y2", "title": LABEL if result.basis.simulated else None},
        yaxis={"domain": [0.42, 1], "title": "Annualised volatility", "tickformat": ".0%"},
        yaxis2={
            "domain": [0, 0.36],
            "title": f"{result.horizon}-day log return",
            "tickformat": ".0%",
        },
    )

    def draw(rows: pl.DataFrame, column: str, name: str, **style: object) -> None:
        days, values = rows["day"].to_list(), rows[column].to_list()
        chart.add_scatter(x=days, y=values, name=name, yhoverformat=".1%", **style)

    model = html.escape(result.model)
    draw(table, "realized", "Realized", mode="lines", line={"color": GREY, "width": 1})
    draw(
        table, "volatility", f"Forecast ({model})", mode="lines", line={"color": BLUE, "width": 1.6}
    )
    band = {"mode": "lines", "line": {"color": faded(BLUE, 0.6), "width": 1}, "yaxis": "y2"}
    draw(table, "hi95", "95% interval", legendgroup="band", **band)
    draw(table, "lo95", "95% interval", legendgroup="band", showlegend=False, **band)
    dots = {"mode": "markers", "yaxis": "y2"}
    draw(table, "log_return", "Return", marker={"color": GREY, "size": 3}, **dots)
    draw(outside, "log_return", "Outside it", marker={"color": RED, "size": 5}, **dots)
    return chart


def shap_chart(result: Explanation) -> go.Figure:
    """The SHAP summary plot: a row a feature, a dot a day, coloured by the feature's value."""
    names = result.importance["feature"].head(MOST_FEATURES).reverse().to_list()
    place = pl.col("feature").replace_strict(names, range(len(names)), return_dtype=pl.Float64)
    rank = (pl.col("value").rank() / pl.col("value").count()).over("feature")
    dots = result.shap.filter(pl.col("feature").is_in(names)).with_columns(place=place, rank=rank)
    jitter = np.random.default_rng(0).normal(0, 0.11, dots.height).clip(-0.4, 0.4)
    title = html.escape(f"What moved the {result.model} forecasts for {result.basis.coin}")
    chart = figure(
        title=titled(title, result.basis.simulated),
        height=160 + 42 * len(names),
        xaxis={"title": f"SHAP value, in {result.unit}"},
        yaxis={
            "tickvals": list(range(len(names))),
            "ticktext": [html.escape(name) for name in names],
            "zeroline": False,
        },
    )
    scale = {"title": "Feature's value", "tickvals": [0, 1], "ticktext": ["low", "high"]}
    colours = {"colorscale": [BLUE, RED], "cmin": 0, "cmax": 1, "colorbar": scale}
    chart.add_scatter(
        x=dots["shap"].to_numpy(),
        y=dots["place"].to_numpy() + jitter,
        text=dots["day"].cast(pl.String).to_list(),
        mode="markers",
        marker={"color": dots["rank"].to_numpy(), "size": 4, "opacity": 0.7, **colours},
        hovertemplate="%{text}: %{x:.3g}<extra></extra>",
    )
    return chart
