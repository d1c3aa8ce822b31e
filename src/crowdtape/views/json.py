"""Results as JSON, for scripts and for the API."""

from dataclasses import fields, is_dataclass
from typing import Any

import orjson

OPTIONS = (
    orjson.OPT_SERIALIZE_NUMPY
    | orjson.OPT_UTC_Z
    | orjson.OPT_NON_STR_KEYS
    | orjson.OPT_PASSTHROUGH_DATACLASS
)


def to_json(value: Any) -> bytes:
    """Dicts, lists, dataclasses and DataFrames, the last as a list of rows."""
    return orjson.dumps(value, default=_simpler, option=OPTIONS)


def _simpler(value: Any) -> Any:
    if is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in fields(value)}
    return value.to_dicts() if hasattr(value, "to_dicts") else str(value)
