"""Every volatility model, by name."""

from crowdtape.errors import choose
from crowdtape.volatility.baselines import Ewma, Garch, Har, LogHar, Mean
from crowdtape.volatility.blog import Ols
from crowdtape.volatility.default import Default
from crowdtape.volatility.protocol import Model
from crowdtape.volatility.trees import Boosted, Forest

MODELS: dict[str, Model] = {
    model.name: model
    for model in (
        Default(),
        Mean(),
        Ewma(),
        Garch(),
        Har(),
        LogHar(),
        Ols(),
        Forest(),
        Boosted("xgboost", window=30),
        Boosted("xgboost-log", window=30, log_target=True),
        Boosted("xgboost-static", window=None),
        Boosted("xgboost-static-log", window=None, log_target=True),
    )
}


def find_model(model: str | Model | None) -> Model:
    """The model of that name, the default for None, or a user's own as it is."""
    if model is None or isinstance(model, str):
        return choose(MODELS, model or "default", what="volatility model")
    return model
