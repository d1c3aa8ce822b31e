from datetime import UTC, date, datetime

import numpy as np
import polars as pl
import pytest

from crowdtape.errors import InputError, NotEnoughDataError, StoreError
from crowdtape.frames.discovery import Recipe
from crowdtape.studies import frames, frames_fit
from crowdtape.studies.framing import CATALOG
from crowdtape.studies.tape import Tape


@pytest.fixture
def tape(store):
    return Tape(store)


def by_id(table, column):
    return dict(table["id", column].iter_rows())


def test_an_overview_needs_no_fit_and_leaves_silent_days_out(tape, add_posts):
    posts = pl.concat([add_posts(3), add_posts(2, first=5)])
    add_posts(1, first=9, a_day=1)
    found = frames.overview(tape)
    assert (found.start, found.end, found.posts) == (date(2021, 1, 1), date(2021, 1, 7), 100)
    sizes = by_id(found.frames.filter(pl.col("size") > 0), "size")
    assert sizes == dict(posts["subject"].value_counts().iter_rows())
    shares = found.shares.filter(id="trading")
    assert shares["period_start"].dt.day().to_list() == [1, 2, 3, 6, 7]
    assert shares["share"][0] == (posts["subject"][:20] == "trading").mean()
    assert frames.overview(tape.at("2021-01-02T12:00")).posts == 30


def test_a_sample_keeps_the_true_counts(tape, add_posts):
    add_posts(2, a_day=600, mix=lambda day: (0.8, 0.2, 0))
    add_posts(1, first=2, a_day=200, mix=lambda day: (0, 0, 1))
    found = frames.overview(tape, most_posts=450)
    assert found.shares.filter(id="none")["posts"].to_list() == [600, 600, 200]
    assert by_id(found.frames, "size")["political"] == 200
    assert by_id(found.frames, "share")["trading"] == pytest.approx(960 / 1400, abs=0.08)
    assert "estimated from" in found.notes[0]


def test_ids_and_names_survive_a_refit(tape, add_posts):
    old = add_posts(10, mix=lambda day: (0.5, 0.5, 0))
    first = frames_fit.fit(tape, Recipe(clusters=2), seeds=2)
    assert (first.stability, first.kind) == (1, "discovered")
    trading = first.posts.filter(old["subject"] == "trading")["frame_id"].unique().item()
    frames.rename(tape.store, trading, "Charts")
    new = add_posts(10, first=10)
    for seed in range(3):
        again = frames_fit.fit(tape, Recipe(clusters=3, seed=seed), seeds=1)
        assert again.posts[:200]["frame_id"].equals(first.posts["frame_id"])
        assert by_id(again.frames, "name")[trading] == "Charts"
        assert set(again.posts[200:].filter(new["subject"] == "political")["frame_id"]) == {"f3"}


def test_new_posts_are_assigned_with_no_refit_and_the_past_sees_no_later_fit(tape, add_posts):
    old = add_posts(10)
    frames_fit.fit(tape, Recipe(clusters=3), seeds=1)
    saved, new = tape.store.load(CATALOG), add_posts(2, first=10)
    found = frames_fit.assign(tape).posts.with_columns(pl.concat([old, new])["subject"])
    assert found.select("frame", "subject").n_unique() == 3
    assert tape.store.load(CATALOG) == saved
    assert frames.overview(tape.at("2021-01-11")).kind == "discovered"
    assert frames.overview(tape.at("2021-01-10")).kind == "guided"
    assert frames_fit.fit(tape).kind == frames.overview(tape).kind == "guided"


def test_a_users_frame_is_added_renamed_and_removed(tape, add_posts):
    posts = add_posts(2)
    frames_fit.add(tape, "Law courts", words=["court"])
    assert frames.rename(tape.store, "law courts", "Judges") == "law_courts"
    found = frames_fit.assign(tape).posts
    assert (found["frame"] == "Judges").to_list() == posts["text"].str.contains("court").to_list()
    frames_fit.remove(tape.store, "Judges")
    assert "law_courts" not in frames.overview(tape).frames["id"]
    with pytest.raises(InputError, match="only frames that you added"):
        frames_fit.remove(tape.store, "trading")
    with pytest.raises(InputError, match="Nothing tells"):
        frames_fit.add(tape, "Empty")


@pytest.mark.parametrize(
    ("frame", "name"),
    [("f9", "x"), ("none", "x"), *(("trading", n) for n in ("None", "political", " ", "a\x1b"))],
)
def test_a_bad_renaming_is_refused(store, frame, name):
    with pytest.raises(InputError):
        frames.rename(store, frame, name)


def test_compare_finds_the_planted_change_and_no_other(tape, add_posts):
    add_posts(40, mix=lambda day: (0.6, 0.3, 0.1) if day < 20 else (0.2, 0.3, 0.5))
    before, after = frames.halves(date(2021, 1, 1), date(2021, 2, 9))
    found = frames.compare(tape, before, after)
    assert found.periods["days", "posts"].rows() == [(20, 400), (20, 400)]
    assert found.frames.filter(pl.col("p_value") < 0.05)["id"].to_list() == ["trading", "political"]
    assert by_id(found.frames, "change")["political"] == pytest.approx(0.4, abs=0.07)
    with pytest.raises(InputError, match="overlap"):
        frames.compare(tape, before, (before[1], after[1]))
    with pytest.raises(NotEnoughDataError, match="from 2021-01-21"):
        frames.compare(tape.at("2021-01-20"), before, after)


def test_momentum_sets_posts_against_the_next_days_move(tape, add_posts, add_prices):
    returns = np.random.default_rng(0).choice([0.06, 0, -0.06], 201)
    add_prices(returns)
    add_posts(200, a_day=10, mix=lambda day: (1, 0, 0) if returns[day + 1] > 0 else (0, 1, 0))
    found = frames.momentum(tape)
    assert found.days["buy"] == (returns[1:] > 0).sum()
    assert found.frames["id", "buy", "hold", "sell"].row(0) == ("trading", 1, 0, 0)
    assert found.frames["p_value"][0] < 0.05 < frames.momentum(tape, same_day=True).frames[0, -1]


def test_an_empty_or_damaged_store_says_what_to_do(tape):
    with pytest.raises(NotEnoughDataError, match="crowdtape import"):
        frames.overview(tape.at(datetime(2021, 1, 1, tzinfo=UTC)))
    tape.store.save(CATALOG, b"{")
    with pytest.raises(StoreError, match="delete"):
        frames.rename(tape.store, "trading", "Charts")
