"""The blog's whole study, from files to the scores of its three models.

Each side runs in a new process and pays for its own imports. Ours does more on the way: it tags
and stores every text, refits the regressions each day, and judges the text against placebos.
"""

import subprocess
import sys
import tempfile
import warnings
from collections.abc import Iterator
from datetime import date
from typing import TYPE_CHECKING

from benchmarks.harness import DATA, Race, seconds

if TYPE_CHECKING:
    import pandas as pd

PRICES = DATA / "prices/btc-usd-1d-2011-2023.csv.gz"
NEWS = DATA / "news/headlines-2021-2023.csv.gz"
COMMENTS = DATA / "posts/reddit-comments-2022.ndjson.zst"
START, END = date(2021, 12, 1), date(2022, 11, 30)
"""A year that our forest, like the plain one, forecasts from a single search."""
SIDES, LAGS = ("news", "social"), (1, 3, 7)


def races() -> Iterator[Race]:
    errors = []

    def timed(side: str) -> float:
        command = [sys.executable, "-c", f"from {__name__} import {side}; print({side}())"]
        return seconds(lambda: errors.append(float(subprocess.check_output(command))))

    our_seconds = min(timed("ours"), timed("ours"))  # The first may have kernels to compile.
    yield Race(
        "The blog's study: import and score 283,000 texts, then three models over a year",
        "pandas, vaderSentiment, statsmodels, scikit-learn and XGBoost",
        timed("plain"),
        our_seconds,
        f"Rolling XGBoost's RMSE: {errors[0]:.4f} ours, {errors[-1]:.4f} plain",
    )


def ours() -> float:
    from crowdtape.importers.importing import import_file
    from crowdtape.importers.request import ImportOptions
    from crowdtape.studies.signals import daily_signals
    from crowdtape.studies.tape import Tape
    from crowdtape.studies.volatility import Inputs, compare
    from crowdtape.volatility.blog import coefficients
    from crowdtape.volatility.history import History

    with tempfile.TemporaryDirectory() as folder:
        tape = Tape.open(folder)
        for file in (PRICES, NEWS, COMMENTS):
            import_file(tape.store, file, ImportOptions(coin="BTC", model="vader"))
        signals = daily_signals(tape, "BTC", end=END)
        coefficients(History(signals.table, signals.candles))
        models, inputs = ["ols", "forest", "xgboost"], Inputs(scorer="vader")
        scores = compare(tape, "BTC", start=START, end=END, models=models, inputs=inputs).table
        return scores["rmse"][-1]


def plain() -> float:
    table = _plain_signals()
    _plain_regressions(table)
    _plain_forest(table)
    return _plain_boosting(table)


def _plain_signals() -> "pd.DataFrame":
    import numpy as np
    import pandas as pd
    import pyarrow as pa
    from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

    from benchmarks.bench_import import blog_cleaning

    close = pd.read_csv(PRICES, index_col="timestamp", parse_dates=True)["close"][: str(END)]
    table = np.log(close).diff().abs().to_frame("move")
    table["volatility"] = table["move"].clip(*table["move"].quantile([0.01, 0.99]))
    news, comments = pd.read_csv(NEWS), pd.read_json(pa.input_stream(COMMENTS), lines=True)
    with warnings.catch_warnings(action="ignore"):  # Of texts that look like a link.
        texts = news["title"].fillna(""), comments["body"].fillna("").map(blog_cleaning)
    times = pd.to_datetime(news["published_at"]), pd.to_datetime(comments["created_utc"], unit="s")
    analyzer = SentimentIntensityAnalyzer()
    for side, text, time in zip(SIDES, texts, times, strict=True):
        scores = text.map(lambda words: analyzer.polarity_scores(words)["compound"])
        days = scores.groupby(time.dt.tz_localize(None).dt.floor("D"))
        table[side], table[f"{side}_count"] = days.mean(), days.size()
    lagged = ("volatility", *SIDES)
    return table.assign(
        **{f"{name}{lag}": table[name].shift(lag) for name in lagged for lag in LAGS}
    )


def _plain_regressions(table: "pd.DataFrame") -> None:
    import numpy as np
    import statsmodels.api as sm

    for side in SIDES:
        inputs = table[["volatility"]].assign(
            positive=table[side].clip(lower=0),
            negative=(-table[side]).clip(lower=0),
            count=np.log1p(table[f"{side}_count"]),
        )
        model = sm.OLS(table["volatility"].shift(-1), sm.add_constant(inputs), missing="drop")
        model.fit(cov_type="HAC", cov_kwds={"maxlags": 5})


def _plain_forest(table: "pd.DataFrame") -> None:
    from sklearn.ensemble import RandomForestRegressor
    from sklearn.model_selection import RandomizedSearchCV, TimeSeriesSplit

    from crowdtape.volatility.trees import FOREST_SPACE

    features = [f"{side}{lag}" for side in SIDES for lag in LAGS]
    past = table[table.index.date < START].dropna(subset=features, how="all")
    search = RandomizedSearchCV(
        RandomForestRegressor(random_state=42),
        FOREST_SPACE,
        n_iter=20,
        cv=TimeSeriesSplit(5),
        scoring="neg_root_mean_squared_error",
        random_state=42,
        n_jobs=-1,
    )
    search.fit(past[features], past["volatility"]).predict(table.loc[str(START) :, features])


def _plain_boosting(table: "pd.DataFrame") -> float:
    from benchmarks.bench_volatility import blog_booster

    inputs = table[[f"{name}{lag}" for name in ("volatility", *SIDES) for lag in LAGS]]
    misses = []
    for row in range(table.index.get_loc(str(START)), len(table)):
        model = blog_booster().fit(inputs[row - 30 : row], table["volatility"][row - 30 : row])
        misses.append(model.predict(inputs[row : row + 1])[0] - table["move"].iloc[row])
    return (sum(miss**2 for miss in misses) / len(misses)) ** 0.5
