"""Trained models as JSON, which opens in later releases and runs no code."""

from pathlib import Path
from typing import Any

import numpy as np
import orjson

from crowdtape.errors import InputError
from crowdtape.popularity.baselines import SzaboHuberman
from crowdtape.popularity.default import GrowthModel
from crowdtape.popularity.features import Context
from crowdtape.popularity.forecast import Model

FORMAT = 1


def is_model_file(name: str) -> bool:
    """Whether `name` is that of a saved model, and not of a kind of model."""
    return name.endswith(".json")


def model_json(model: Model) -> bytes:
    """The content of a model's file."""
    return orjson.dumps({"format": FORMAT, **_fields(model)}, default=_rounded) + b"\n"


def save_model(model: Model, path: Path) -> None:
    """Write the default model or Szabo-Huberman. A reader never sees half a file."""
    content = model_json(model)
    draft = path.with_name(f".{path.name}.part")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        draft.write_bytes(content)
        draft.replace(path)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error}. Choose another place.") from error


def load_model(path: Path | str, content: bytes | None = None) -> Model:
    """Read what `save_model` wrote, unless its `content` is at hand."""
    try:
        return _model(orjson.loads(content or Path(path).read_bytes()))
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(
            f"Cannot read a popularity model from {path} ({error}). "
            "Make one with `crowdtape popularity train`."
        ) from error


def _fields(model: Model) -> dict[str, Any]:
    if isinstance(model, SzaboHuberman):
        arrays = {"log_growth": model.log_growth, "margins": model.margins()}
        return {"model": "szabo-huberman"} | arrays
    if isinstance(model, GrowthModel):
        names = ("weights", "profile", "margins", "context", "ceiling")
        return {"model": "default"} | {name: getattr(model, name) for name in names}
    raise InputError("Only the default and szabo-huberman models can be saved.")


def _model(saved: dict[str, Any]) -> Model:
    if saved["format"] > FORMAT:
        raise ValueError("it was saved by a later release")
    margins = np.array(saved["margins"], dtype=np.float64)
    if saved["model"] == "szabo-huberman":
        return SzaboHuberman(np.array(saved["log_growth"], dtype=np.float64), margins)
    return GrowthModel(
        weights=[np.array(array, dtype=np.float32) for array in saved["weights"]],
        profile=np.array(saved["profile"], dtype=np.float64),
        margins=margins,
        context=saved["context"] and Context(**saved["context"]),
        ceiling=saved["ceiling"],
    )


def _rounded(array: np.ndarray) -> Any:
    return array.astype(np.float64).round(5).tolist()
