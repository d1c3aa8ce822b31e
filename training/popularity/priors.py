"""Rebuild the shipped priors: python -m training.popularity.priors PATH/uci-facebook.csv

They learn from the first 70% of the Facebook curves of Moniz and Torgo (2018), and nothing else.
"""

import sys
from pathlib import Path

import numpy as np
import polars as pl

from crowdtape.importers.tables import read_table
from crowdtape.news.curves import HORIZON
from crowdtape.popularity.backtest import training_rows
from crowdtape.popularity.baselines import SzaboHuberman
from crowdtape.popularity.conformal import MARGINS_SHAPE
from crowdtape.popularity.curves import parse_curves
from crowdtape.popularity.default import GrowthModel, Training
from crowdtape.popularity.features import CURVE_FEATURES
from crowdtape.popularity.forecast import Model
from crowdtape.popularity.models import PRIORS
from crowdtape.popularity.saving import save_model

FROM_NOTHING = Training(steps=2000, rate=0.01, half_life=100, curve_pull=0.02)


def priors(curves: pl.DataFrame) -> dict[str, Model]:
    training = curves.head(training_rows(curves))
    default = GrowthModel.blank(FROM_NOTHING).fit(training)
    default.weights[0], default.context = default.weights[0][:, :CURVE_FEATURES], None
    plain = SzaboHuberman(np.zeros((HORIZON, HORIZON)), np.zeros(MARGINS_SHAPE))
    return {"default": default, "szabo-huberman": plain.fit(training)}


if __name__ == "__main__":
    for name, model in priors(parse_curves(read_table(Path(sys.argv[1])))).items():
        save_model(model, PRIORS / f"{name}.json")
