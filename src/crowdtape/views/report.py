"""The report as one HTML file that needs no network."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import plotly.graph_objects as go
from markupsafe import Markup
from plotly.offline import get_plotlyjs

from crowdtape.studies.report import Report
from crowdtape.views.calls import chances_chart
from crowdtape.views.frames import shares_chart
from crowdtape.views.html import STATIC, environment
from crowdtape.views.popularity import comparison_chart, curves_chart
from crowdtape.views.strategy import equity_chart
from crowdtape.views.theme import save_page
from crowdtape.views.volatility import backtest_chart

CHARTS: dict[str, Callable[[Any], go.Figure]] = {
    "stories": curves_chart,
    "popularity": comparison_chart,
    "volatility": backtest_chart,
    "strategy": equity_chart,
    "calls": chances_chart,
    "frames": shares_chart,
}


def save_report(report: Report, path: Path) -> None:
    """Write the report, with its styles and scripts inside it."""
    found = {name: part.found for name, part in report.parts.items() if part.found}
    charts = {name: CHARTS[name](found[name]).to_json() for name in found.keys() & CHARTS.keys()}
    style, script = ((STATIC / name).read_text("utf-8") for name in ("style.css", "charts.js"))
    page = environment().get_template("report.html")
    own = {"style": Markup(style), "scripts": [Markup(get_plotlyjs()), Markup(script)]}
    save_page(page.render(report=report, charts=charts, **own), path)
