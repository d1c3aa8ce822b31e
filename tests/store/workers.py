"""Work on a store, in processes that are forked from this warm one and may be killed.

Each line of standard input lists jobs to run side by side, the store, and how long after its first
acknowledgement each is killed; then perhaps how many more to wait for, and another signal. A job is
a name, or a list of a name and arguments. The answer lists what each acknowledged, and its status.
"""

import asyncio
import itertools
import json
import os
import signal
import sys
import time
import traceback
from functools import partial

import polars as pl

from crowdtape.records import POSTS
from crowdtape.service.collecting import Collector
from crowdtape.service.recorder import Recorder
from crowdtape.store.erasure import erase, note_deleted
from crowdtape.store.reopening import reopening
from crowdtape.store.store import Store
from crowdtape.studies.tape import Tape
from tests.importers.commands import command, import_in_batches  # noqa: F401
from tests.service.fakes import DAY, START, Minutes, post, posts, quick


def collect(store, acknowledge):
    class Unscored(Recorder):  # Loading the scorer would take longer than all the rest.
        def _read(self, table, rows):
            return rows

        def commit(self, deliveries, *, last=False):
            added = super().commit(deliveries, last=last)
            if self.bookmark.cursor:
                acknowledge(int(self.bookmark.cursor))
            return added

    async def follow():
        config = quick()
        collector, source = Collector(store, config), Minutes(last=10**6, pause=0.005)
        collector.health.watch(source.name, source.kind, source.pace)
        await collector.follow(source, Unscored(store, config, source.name, source.kind))

    asyncio.run(follow())


def compact(store, acknowledge):
    for number in itertools.count(store.extent(POSTS).rows):
        store.append(POSTS, posts(post(number, START + number % 4 * DAY)))
        acknowledge(number)
        store.tidy(POSTS)


def erase_one_by_one(store, acknowledge):
    for id_ in Tape(store).scan(POSTS).collect()["id"].sort()[:10]:
        note_deleted(store, posts=[id_])
        acknowledge(id_)
        erase(store)
    signal.pause()


def write(store, acknowledge):
    """Both writers add the same posts, and compact and purge under the reader's feet."""
    for number in range(0, 120, 4):
        for id_ in store.append(POSTS, posts(*range(number, number + 8)))["id"]:
            acknowledge(id_)
        if number % 12 == 0:
            store.tidy(POSTS)


def read(store, acknowledge):
    count = 0
    while count < 124:
        rows = reopening(lambda: store.scan(POSTS).select("id", "text").collect())
        assert not rows["id"].is_duplicated().any()
        assert rows.height >= count
        assert rows.select(pl.col("text").str.starts_with("Bitcoin").all()).item()
        acknowledge(count := rows.height)
        time.sleep(0.02)


def _start(job, root):
    ours, theirs = os.pipe()
    if pid := os.fork():
        os.close(theirs)
        return pid, os.fdopen(ours)
    try:
        signal.alarm(300)
        store = Store(root, grace_hours=0)
        name, *arguments = [job] if isinstance(job, str) else job
        acknowledge = partial(_acknowledge, theirs)
        globals()[name](store, acknowledge, *arguments)
    except BaseException:
        traceback.print_exc()
        os._exit(1)
    os._exit(0)


def _acknowledge(pipe, value):
    os.write(pipe, f"{json.dumps(value)}\n".encode())


def _finish(pid, acknowledged, seconds, more=0, signal_=signal.SIGKILL):
    lines = [acknowledged.readline() for _ in range(1 + more)]
    if seconds is not None:
        time.sleep(seconds)
        os.kill(pid, signal_)
    lines += acknowledged.readlines()
    status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    return [json.loads(line) for line in lines if line], status


if __name__ == "__main__":
    for line in sys.stdin:
        jobs, root, *stop = json.loads(line)
        started = [_start(job, root) for job in jobs]
        print(json.dumps([_finish(*each, *stop) for each in started]), flush=True)
