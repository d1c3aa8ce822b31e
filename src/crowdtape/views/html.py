"""Templates for the dashboard, the report and notebooks. Every value in them is escaped."""

from datetime import date, datetime
from importlib.resources import files
from typing import Any

from jinja2 import ChoiceLoader, Environment, PackageLoader
from markupsafe import Markup

MISSING = "–"
STATIC = files("crowdtape.views") / "static"


def environment(*packages: str) -> Environment:
    """Jinja for the shared templates, and those of `packages`."""
    loaders = [PackageLoader(package) for package in (*packages, "crowdtape.views")]
    jinja = Environment(
        loader=ChoiceLoader(loaders),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    jinja.filters |= {"shown": shown, "whole": whole, "percent": percent, "signed": signed}
    jinja.tests["web_link"] = lambda url: str(url).lower().startswith(("http://", "https://"))
    return jinja


def shown(value: Any) -> str:
    """A value as people read it. A script turns times from UTC into the reader's own."""
    match value:
        case None:
            return MISSING
        case bool():
            return "yes" if value else "no"
        case int():
            return f"{value:,}"
        case float():
            return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
        case datetime():
            text = f"{value:%Y-%m-%d %H:%M} UTC"
            return Markup('<time datetime="{}">{}</time>').format(value.isoformat(), text)
        case date():
            return f"{value.day} {value:%b %Y}"
        case list() | tuple():
            return ", ".join(map(str, value))
    return str(value)


def whole(value: float | None) -> str:
    return MISSING if value is None else f"{value:,.0f}"


def percent(value: float | None, digits: int = 0) -> str:
    return MISSING if value is None else f"{value:,.{digits}%}"


def signed(value: float | None, form: str = ".2f") -> str:
    return MISSING if value is None else f"{value:+{form}}".replace("-", "−")
