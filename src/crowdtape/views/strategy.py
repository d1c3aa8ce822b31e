"""A strategy backtest's equity curves and drawdowns."""

import html
from collections.abc import Sequence
from datetime import date
from typing import Any

import numpy as np
import plotly.graph_objects as go

from crowdtape.strategy.accounting import Ledger
from crowdtape.strategy.results import BUY_AND_HOLD
from crowdtape.studies.strategy import StrategyBacktest
from crowdtape.views.simulated import titled
from crowdtape.views.theme import BLUE, GREEN, GREY, ORANGE, faded, figure

COLOURS = {"both": BLUE, "signal": BLUE, "indicators": ORANGE, "text": GREEN, BUY_AND_HOLD: GREY}


def equity_chart(result: StrategyBacktest) -> go.Figure:
    """Each strategy after costs, over the range that its placebos reached, and its drawdown."""
    chart = figure(
        title=html.escape(titled(f"Strategies after costs: {result.source}", result.simulated)),
        margin={"t": 72},
        hovermode="x unified",
        xaxis={"anchor": "y2"},
        yaxis={"domain": (0.3, 1), "type": "log", "title": "Growth of 1", "tickformat": ".3~r"},
        yaxis2={"domain": (0, 0.24), "title": "Drawdown", "tickformat": ".0%"},
    )
    days = result.days.to_list()
    if result.placebos:
        chart.add_trace(_band(days, result.placebos))
    for name, ledger in result.ledgers.items():
        line: dict[str, Any] = {"x": days, "name": name, "legendgroup": name, "mode": "lines"}
        line["line"] = {"color": COLOURS[name], "width": 2.2 if name == result.model else 1.3}
        chart.add_scatter(y=ledger.equity, **line)
        chart.add_scatter(y=ledger.drawdown, yaxis="y2", showlegend=False, **line)
    return chart


def _band(days: list[date], placebos: Sequence[Ledger]) -> go.Scatter:
    equity = np.array([ledger.equity for ledger in placebos])
    return go.Scatter(
        x=days + days[::-1],
        y=np.append(equity.max(axis=0), equity.min(axis=0)[::-1]),
        name=f"range of {len(placebos)} placebos",
        mode="none",
        fill="toself",
        fillcolor=faded(BLUE, 0.13),
        hoverinfo="skip",
    )
