"""The jobs on a real Ray cluster: a head and two workers, of which one declares a GPU."""

import json
import os
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from importlib.util import find_spec

import numpy as np
import polars as pl
import pytest

from crowdtape import cluster
from crowdtape.cluster import connected, shares, spread
from crowdtape.errors import ClusterError, InputError
from crowdtape.popularity import backtest as popularity
from crowdtape.popularity.curves import parse_curves
from crowdtape.popularity.models import new_model
from crowdtape.records import LINKS, POSTS, SCORES
from crowdtape.service.simulation import simulate
from crowdtape.signals.scoring import Scoring
from crowdtape.store.store import Store
from crowdtape.studies import rescore
from crowdtape.text.scorers import load_scorer
from tests.servers.nodes import nodes
from tests.servers.processes import LOOPBACK
from tests.text.neural.conftest import tiny  # noqa: F401

MARKET = simulate(datetime(2024, 1, 1, tzinfo=UTC), days=330)
DAYS = ("--start", "2023-10-01", "--end", "2023-12-30")


@pytest.fixture(scope="module")
def started():
    if not find_spec("ray"):
        pytest.skip("install the extra `cluster`")
    with nodes() as started:
        started.add_worker(NODE="plain")
        started.add_worker(NODE="gpu", gpus=1)
        yield started


@pytest.fixture(scope="module")
def joined(started):
    """One connection for all the tests, since each would have new workers load their libraries."""
    with connected(started.address):
        cluster._address = None
        yield started


@pytest.fixture
def on_cluster(joined, monkeypatch):
    """Call a function with the cluster named. Checks that it did hand out work."""

    def call(function, *arguments):
        results, fetch = [], cluster._result
        with monkeypatch.context() as patch:
            patch.setattr(cluster, "_address", joined.address)
            patch.setattr(cluster, "_result", lambda task: results.append(task) or fetch(task))
            answer = function(*arguments)
        assert len(results) >= 2
        return answer

    return call


@pytest.fixture(scope="module")
def market(tmp_path_factory, add_rows):
    store = Store(tmp_path_factory.mktemp("market"))
    add_rows(store, MARKET.candles.filter(coin="BTC"))
    add_rows(store, MARKET.posts[::8])
    return store.root


def table(store, which):
    return store.scan(which).drop("stored_at").sort(which.key).collect()


def test_without_a_cluster_it_is_map():
    assert list(spread(str, range(3))) == list(spread(str, range(3), threads=2)) == ["0", "1", "2"]
    assert (shares(7), shares(0)) == ([slice(0, 7)], [slice(0, 0)])


def test_without_the_extra_the_message_says_how_to_install_it(run, monkeypatch):
    monkeypatch.setattr("crowdtape.errors.find_spec", lambda name: None)
    assert 'pip install ".[cluster]"' in run("rescore", "--cluster", "auto", status=2).err


def test_a_wrong_address_is_refused_at_once(started, run):
    assert "HOST:PORT" in run("rescore", "--cluster", "somewhere", status=2).err
    with socket.socket() as deaf:
        deaf.bind((LOOPBACK, 0))
        nobody = f"{LOOPBACK}:{deaf.getsockname()[1]}"
        assert "ray start --head" in run("rescore", "--cluster", nobody, status=2).err


def test_the_option_holds_for_the_whole_command(started, run, store, add_rows, monkeypatch):
    add_rows(store, MARKET.posts[:20])
    seen = []

    def study(*_, **__):
        seen.extend(spread(lambda _: os.environ.get("NODE"), [0]))
        return 0, Scoring.load("vader")

    monkeypatch.setattr(rescore, "rescore", study)
    run("rescore", "--kind", "posts", "--cluster", started.address)
    run("rescore", "--kind", "posts")
    assert seen in (["plain", None], ["gpu", None])


def test_results_keep_their_order_and_items_are_drawn_as_needed(on_cluster):
    items = (number for number in range(100))
    assert on_cluster(lambda: next(r for r in spread(abs, items) if r == 2)) == 2
    assert next(items) < 10
    assert on_cluster(lambda: list(spread(str, range(500)))) == list(map(str, range(500)))


def test_both_workers_work_at_once_and_gpu_work_goes_to_the_gpu(on_cluster, tmp_path):
    def meet(number):
        (tmp_path / str(number)).touch()
        while not (tmp_path / str(1 - number)).exists():
            time.sleep(0.05)
        return os.environ["NODE"]

    def device(_):
        return os.getpid(), os.environ["NODE"], os.environ["CUDA_VISIBLE_DEVICES"]

    assert sorted(on_cluster(lambda: list(spread(meet, [0, 1])))) == ["gpu", "plain"]
    ((_, *place),) = set(on_cluster(lambda: list(spread(device, range(6), gpu=True))))
    assert place == ["gpu", "0"]


def test_one_file_is_imported_as_on_one_machine(on_cluster, run, tmp_path, monkeypatch):
    monkeypatch.setenv("CROWDTAPE_COINS", '{"LUNCH": ["lunch"]}')  # The workers know nothing of it.
    MARKET.posts[::8].write_ndjson(dump := tmp_path / "dump.jsonl")
    here = run("import", dump, "--store", tmp_path / "here", "--json")
    there = on_cluster(run, "import", dump, "--store", tmp_path / "there", "--json")
    assert json.loads(there.out) == json.loads(here.out)
    for which in (LINKS, POSTS):
        rows = table(Store(tmp_path / "there"), which)
        assert rows.equals(table(Store(tmp_path / "here"), which))
    assert rows["coins"].list.contains("LUNCH").any()


def test_a_model_is_loaded_once_by_each_worker(on_cluster):
    scoring = Scoring.load("crypto")

    def loaded(_):
        scorer = load_scorer("crypto")
        scorer.uses = getattr(scorer, "uses", 0) + 1
        return scorer.uses

    uses = on_cluster(lambda: list(scoring.spread(loaded, range(12))))
    assert uses.count(1) <= 2


@pytest.mark.parametrize(
    "command",
    [
        ("strategy", "backtest", *DAYS, "--seeds", 2, "--placebos", 2),
        ("volatility", "backtest", *DAYS),
        ("calls", "backtest", *DAYS, "--threshold", 0.01),
    ],
    ids=lambda command: command[0],
)
def test_backtests_equal_those_of_one_machine(on_cluster, run, market, tmp_path, command):
    def backtest():
        answer = run(*command, "--store", market, "--json", "--out", tmp_path / "days.csv")
        return json.loads(answer.out), (tmp_path / "days.csv").read_text()

    here = backtest()
    assert on_cluster(backtest) == here
    assert len(here[1].splitlines()) == 92


def test_the_popularity_backtest_equals_that_of_one_machine(on_cluster):
    counts = np.random.default_rng(0).poisson(3, (200, 24)).cumsum(axis=1)
    hours = pl.DataFrame(counts, [f"h{hour}" for hour in range(1, 25)])
    curves = parse_curves(hours.with_row_index("id").cast(pl.String))
    job = ([(curves[:100], curves[100:150]), (curves[:150], curves[150:])], new_model, [1, 5])
    assert on_cluster(popularity.backtest, *job).equals(popularity.backtest(*job))


def test_embeddings_equal_those_of_one_machine(on_cluster, request):
    pytest.importorskip("torch")
    from crowdtape.text.neural.embeddings import embed

    model = request.getfixturevalue("tiny")(head=False)
    texts = pl.Series(["up coin", "down down", None, "title end", "coin"])
    there = on_cluster(lambda: embed(texts, model=model, cache=False))
    np.testing.assert_allclose(there, embed(texts, model=model, cache=False), atol=0.01)


def test_faults_on_a_worker_reach_the_user_in_their_own_words(on_cluster, monkeypatch):
    def attempt(kind, match, results):
        with pytest.raises(kind, match=match):
            list(results)

    def attempts():
        attempt(InputError, "^There is no scorer", spread(load_scorer, ["nonesuch"]))
        attempt(ClusterError, "same extras", spread(__import__, ["no_such_library"]))
        other = Scoring("vader", "vader@0", 0.05)
        attempt(ClusterError, "not vader@0", other.spread(len, [pl.DataFrame()]))
        monkeypatch.setattr(cluster, "version", lambda name: "0.0.1")
        attempt(ClusterError, "Install 0.0.1 on every node", spread(str, [1]))

    on_cluster(attempts)


def test_a_killed_worker_loses_and_doubles_nothing(
    joined, on_cluster, store, add_rows, tmp_path, monkeypatch
):
    """This goes last, as it leaves one worker."""
    add_rows(store, MARKET.posts[::8])
    score, stuck = rescore._timed_scores, tmp_path / "stuck"

    def hang_on_one_node(*arguments):
        scores = score(*arguments)
        if os.environ["NODE"] == "plain":
            stuck.touch()
            time.sleep(600)
        while not stuck.exists():
            time.sleep(0.05)
        return scores

    monkeypatch.setattr(rescore, "_timed_scores", hang_on_one_node)
    with ThreadPoolExecutor(1) as pool:
        job = pool.submit(on_cluster, rescore.rescore, store, POSTS, "crypto")
        while not (stuck.exists() or job.done()):
            time.sleep(0.05)
        joined.kill(joined.workers[0])
        count, scoring = job.result()
    posts, scores = table(store, POSTS), table(store, SCORES)
    assert (count, scores["id"].to_list()) == (posts.height, posts["id"].to_list())
    assert scores["sentiment"].equals(scoring.score(POSTS, posts))
