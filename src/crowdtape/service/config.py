"""All the settings of a running service, and the commented file that lists them."""

import json
import textwrap
from inspect import cleandoc

from pydantic import BaseModel, Field
from pydantic_core import to_jsonable_python
from pydantic_settings import SettingsConfigDict

from crowdtape.service.alert_rules import AlertOptions
from crowdtape.settings import Settings, sections
from crowdtape.sources.catalogue import AllOptions
from crowdtape.sources.options import Seconds, Section

HEADING = """\
# Settings of crowdtape. Each is shown at its default: remove the "# " before one to change it.
# The environment wins over this file: CROWDTAPE_STORE, CROWDTAPE_X__TOKEN and so on.
"""


class ServiceOptions(Section):
    """How often `crowdtape run` does its own work."""

    commit_seconds: Seconds = 2
    """What has been received is committed at least this often."""
    forecast_seconds: Seconds = 300
    """Time between two rounds of forecasts, scoring and alerts."""
    retrain_hours: Seconds = 24
    """Time between two retrainings."""
    erase_minutes: float = Field(default=10, gt=0, le=720)
    """Time between two erasures of deleted posts. They are hidden as soon as they are deleted."""


class Config(AllOptions, Settings):
    """Every setting. Here a name that is no setting is an error."""

    model_config = SettingsConfigDict(extra="forbid")

    service: ServiceOptions = ServiceOptions()
    alerts: AlertOptions = AlertOptions()


def settings_file() -> str:
    """A settings file that changes nothing until its lines are uncommented."""
    return "\n".join([HEADING, *_entries(Config, "")])


def _entries(model: type[BaseModel], path: str) -> list[str]:
    groups, entries = sections(model), []
    for name, field in model.model_fields.items():
        if name not in groups:
            default = to_jsonable_python(field.get_default(call_default_factory=True))
            entries.append(f"{_comment(field.description)}\n# {name} = {_toml(default)}\n")
    for name, group in groups.items():
        entries.append(f"\n[{path}{name}]\n{_comment(group.__doc__)}\n")
        entries += _entries(group, f"{path}{name}.")
    return entries


def _comment(text: str | None) -> str:
    return textwrap.fill(cleandoc(text or ""), 100, initial_indent="## ", subsequent_indent="## ")


def _toml(value: object) -> str:
    """JSON and TOML write our defaults alike, but for what is not set."""
    return json.dumps("" if value is None else value, ensure_ascii=False)
