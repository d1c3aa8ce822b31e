from dataclasses import replace
from datetime import date

import numpy as np
import polars as pl
import pytest

from crowdtape.calls.models import MODELS, Model, NaiveBayes
from crowdtape.calls.odds import to_chances, to_odds
from crowdtape.calls.walk import Walk
from tests.calls.markets import as_days, as_read, chatter, closes

PRICES = closes(400)
LATE = (date(2020, 6, 1), date.max)


def walk(foresight, model=MODELS["default"], seed=0):
    posts = as_read(chatter(PRICES, foresight=foresight, seed=seed))
    return Walk.run(model, as_days(PRICES), posts)


@pytest.fixture(scope="module")
def seeing():
    return walk(0.8)


def test_posts_that_foretell_the_move_are_found_and_followed(seeing):
    rows = seeing.between(*LATE)
    table = seeing.table().filter(rows).drop_nulls()
    assert (table["call"] == table["move"]).mean() > 0.9
    assert seeing.verdict(rows).outcome == "helped"


@pytest.mark.parametrize("seed", range(3))
def test_noise_is_no_edge_and_costs_little(seed):
    blind = walk(0, seed=seed)
    verdict = blind.verdict(blind.between(*LATE))
    assert verdict.outcome != "helped"
    assert abs(verdict.evidence.gain) < 0.01


def test_a_random_model_that_seems_to_help_is_tried_with_more_seeds():
    seeds = set()
    own = walk(0.8, Model("own", lambda seed: seeds.add(seed) or NaiveBayes(), random=True))
    assert "better with 5 of 5 seeds" in own.verdict(own.between(*LATE)).sentence
    assert seeds == set(range(5))


def test_the_posts_weights_add_up_to_the_step_from_prices_to_the_call(seeing):
    table = seeing.table().with_row_index()
    row, day = table.filter(call="sell", move="sell").select("index", "day").row(-1)
    posts = seeing.weighed(day)
    step = to_odds(seeing.chances[[row]])[0] - seeing.prices[row]
    assert posts.select("size", "direction").sum().row(0) == pytest.approx(step)
    assert "doom" in posts["text"][0]
    assert posts["towards"][0] == "sell"
    assert (posts["published_at"].dt.date() < day).all()


def test_a_day_without_posts_is_called_from_prices(seeing):
    silent = date(2020, 12, 1)
    again = Walk.run(seeing.model, seeing.days, seeing.posts.filter(pl.col("day") != silent))
    row = again.between(silent, silent)
    assert again.chances[row] == pytest.approx(to_chances(again.prices[row]))
    assert again.weighed(silent).is_empty()


def test_posts_too_few_to_be_tried_are_not_judged(seeing):
    for days in (80, 130):
        posts = seeing.posts.filter(pl.col("day").rank("dense") <= days)
        short = Walk.run(seeing.model, seeing.days, posts)
        assert short.verdict(short.between(date.min, date.max)).outcome == "too few days"


def test_a_balanced_call_goes_by_lift_and_a_tie_holds(seeing):
    two = replace(seeing, usual=np.array([[0.1, 0.8, 0.1]] * 2))
    chances = np.array([[0.1, 0.7, 0.2], [0.1, 0.8, 0.1]])
    assert two.decide(chances, balanced=False).tolist() == [1, 1]
    assert two.decide(chances, balanced=True).tolist() == [2, 1]
