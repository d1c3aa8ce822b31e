from datetime import date, timedelta

import numpy as np
import pytest

from crowdtape.volatility.drivers import TOPICS, drivers
from crowdtape.volatility.forecasts import issue
from crowdtape.volatility.models import MODELS

DEFAULT = MODELS["default"]


def explained(history, *, model=DEFAULT, horizon=1):
    made = issue(model, history, horizon=horizon, start=history.days[-1])
    return drivers(model, history, made.with_columns(horizon=horizon))


def effects(found):
    return dict(found.table.rows())


def test_days_that_share_a_fit_share_the_usual_volatility(candles, history):
    past = history(candles(300, per_day=4))
    days = [date(2020, 10, 20) + timedelta(n) for n in range(3)]
    found = [explained(past.before(day)) for day in days]
    assert [each.usual for each in found] == pytest.approx([found[0].usual] * 3)
    forecasts = issue(DEFAULT, past, start=days[0])["volatility"].head(3).to_list()
    products = [each.usual * (1 + each.table["effect"]).product() for each in found]
    assert products == pytest.approx(forecasts, rel=0.015)


def test_a_quiet_weekday_and_a_wild_week_are_named(candles, history):
    sunday = np.arange(305) % 7 == 4
    shocks = -0.7 * sunday + 1.2 * (np.arange(305) > 295)
    found = explained(history(candles(305, per_day=12, shocks=shocks)))
    assert found.table["driver"][0] == "Price swings of recent days and months"
    assert found.table["effect"][0] > 0.5
    assert effects(found)["It is a Sunday"] < -0.3


def test_text_is_a_driver_only_while_it_is_used(candles, history, news):
    shocks = np.r_[np.random.default_rng(2).normal(0, 0.4, 400), 0.8]
    prices = candles(400, per_day=12, shocks=shocks[:-1])
    assert effects(explained(history(prices, series_hint=shocks[1:])))["Your own series"] > 0.3
    assert "News" not in effects(explained(history(prices, **news(400))))


def test_every_feature_has_a_topic(candles, history, news):
    names = DEFAULT.features(history(candles(60), **news(60), series_mood=np.ones(60))).columns
    starts = sum(TOPICS.values(), ())
    assert [name for name in names if not name.startswith(starts)] == ["month"]  # It has no part.


def test_other_forecasts_have_none(candles, history):
    past = history(candles(100))
    assert explained(past, model=MODELS["har"]) is None
    assert explained(past, horizon=7) is None
