import polars as pl
import pytest

from crowdtape.records import POSTS, SCORES
from crowdtape.studies.rescore import FIRST_BATCH, rescore
from crowdtape.studies.tape import Tape
from crowdtape.text.scorers import load_scorer


def posts(numbers):
    return [{"time": 1_650_000_000 + n * 9_000, "text": f"So bullish, great {n}"} for n in numbers]


def assert_all_scored_by(store, name):
    rows, scorer = Tape(store).posts().collect(), load_scorer(name)
    assert rows["scorer"].unique().to_list() == [f"{name}@{scorer.version}"]
    assert rows["sentiment"].to_list() == pytest.approx(scorer.score(rows["text"]).to_list())
    assert rows["id"].is_unique().all()


def test_a_stopped_rescoring_mixes_nothing_and_resumes(store, add_rows):
    add_rows(store, posts(range(1000)), model="vader")

    def stop(done, total):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        rescore(store, POSTS, "crypto", progress=stop)
    assert_all_scored_by(store, "vader")
    assert rescore(store, POSTS, "crypto")[0] == 1000 - FIRST_BATCH
    assert_all_scored_by(store, "crypto")
    assert store.scan(SCORES).select(pl.len()).collect().item() == 1000
    assert rescore(store, POSTS)[0] == rescore(store, POSTS, "vader")[0] == 0
    assert_all_scored_by(store, "vader")


def test_reading_loads_no_scorer_once_every_score_is_stored(store, add_rows, monkeypatch):
    add_rows(store, posts(range(5)), model="vader")
    rescore(store, POSTS, "crypto")
    monkeypatch.delattr("crowdtape.signals.scoring.load_scorer")
    assert_all_scored_by(store, "crypto")


def test_imports_with_different_scorers_read_as_one_series(store, add_rows):
    add_rows(store, posts(range(5)), model="crypto")
    add_rows(store, posts(range(5, 10)), model="vader")
    assert_all_scored_by(store, "vader")
    add_rows(store, posts(range(10, 15)), model=None)
    assert_all_scored_by(store, "vader")
    assert Tape(store).posts().collect().height == 15
