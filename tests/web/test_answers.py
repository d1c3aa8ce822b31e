import asyncio

import polars as pl

from crowdtape.records import HEALTH
from crowdtape.web.answers import Answers
from crowdtape.web.panel import Answer, Panel, Query


def counting(**options):
    """A panel whose answer is how often it has been worked out."""
    loads = []

    def load(tape, query):
        loads.append(query)
        return Answer({"loads": len(loads)})

    return Panel("count", Query, load, **options)


def loads_around_a_change(store, panel):
    async def ask():
        answers = Answers(store)
        crowd = await asyncio.gather(*(answers.get(panel, Query(), wait=None) for _ in range(50)))
        store.set("anything", "new")
        return [
            each.data["loads"] for each in (*crowd, await answers.get(panel, Query(), wait=None))
        ]

    return asyncio.run(ask())


def test_many_readers_share_one_answer_until_the_store_changes(store):
    assert loads_around_a_change(store, counting()) == [1] * 50 + [2]


def test_while_a_collector_runs_an_answer_may_lag_as_stated(store):
    store.append(HEALTH, pl.DataFrame({"source": ["bluesky"], HEALTH.time: [store.clock()]}))
    assert loads_around_a_change(store, counting(lag=3600))[-1] == 1
    store.set("anything", "old")
    assert loads_around_a_change(store, counting(lag=0))[-1] == 2


def test_a_fault_stays_in_its_panel(store):
    panel = Panel("broken", Query, lambda tape, query: 1 / 0)
    answer = asyncio.run(Answers(store).get(panel, Query(), wait=None))
    assert (answer.status, answer.lack) == (500, "This failed. The server's log says why.")
