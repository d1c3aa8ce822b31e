"""Every popularity model, by name."""

from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from pathlib import Path

from crowdtape.errors import choose, require
from crowdtape.popularity.baselines import CountSoFar
from crowdtape.popularity.forecast import Model
from crowdtape.popularity.paper.autoregression import Extrapolation, Forest, Linear
from crowdtape.popularity.saving import load_model

DEFAULT_MODEL = "default"
PRIORS = Path(__file__).parent / "priors"
WITH_PRIOR = (DEFAULT_MODEL, "szabo-huberman")


def _gru() -> Model:
    require("torch", extra="neural", by="The gru model")
    from crowdtape.popularity.paper.gru import SequenceToSequence

    return SequenceToSequence()


MODELS: dict[str, Callable[[], Model]] = {
    **{name: partial(load_model, PRIORS / f"{name}.json") for name in WITH_PRIOR},
    "count": CountSoFar,
    "extrapolation": Extrapolation,
    **{f"linear-{order}": partial(Linear, order) for order in (1, 3, 5)},
    "forest-50": partial(Forest, 50),
    "forest": partial(Forest, 500),
    "gru": _gru,
}


def installed_models() -> list[str]:
    """The names of the models that lack no extra."""
    return [name for name in MODELS if MODELS[name] is not _gru or find_spec("torch")]


def model_maker(name: str | None = None) -> Callable[[], Model]:
    """What makes the model of that name."""
    return choose(MODELS, name or DEFAULT_MODEL, what="popularity model")


def new_model(name: str | None = None) -> Model:
    """A model that has learned nothing but its shipped prior, if it has one."""
    return model_maker(name)()
