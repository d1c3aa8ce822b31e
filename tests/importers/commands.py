"""Jobs for `tests.store.workers` that run the command line, each in a process of its own."""

import io
import resource
import signal
import sys
import time
from contextlib import redirect_stderr, redirect_stdout
from functools import partial

import crowdtape.text.vader.scorer  # noqa: F401  So that no forked process has to.
from crowdtape import cli
from crowdtape.importers import files, importing, intake, json_rows
from crowdtape.importers.jobs.base import Job

APP = cli.build_app()
CPU_SECONDS = 30


def command(store, acknowledge, *words):
    """Acknowledge its status, what it said, and how many megabytes it took beyond its start."""
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))
    if signal.getsignal(signal.SIGINT) == signal.SIG_IGN:  # As in a shell's background jobs.
        signal.signal(signal.SIGINT, signal.default_int_handler)
    sys.argv, cli.build_app = ["crowdtape", *words, "--store", str(store.root)], lambda: APP
    start, said = _peak_megabytes(), io.StringIO()
    try:
        with redirect_stderr(said), redirect_stdout(said):
            cli.main()
    except SystemExit as stop:
        taken = _peak_megabytes() - start
        acknowledge({"status": stop.code, "said": said.getvalue(), "megabytes": taken})


def import_in_batches(store, acknowledge, path, stall_at=None, largest_file=None):
    """Acknowledge nothing before the first commit, and then the ids of each.

    It stalls once `stall_at` rows are in. With `largest_file`, the disk fills after one commit.
    """
    commit = Job.commit

    def acknowledged(job, rows, rejects):
        if not job.result.read:
            acknowledge([])
        commit(job, rows, rejects)
        if rows.height:
            acknowledge(rows["id"].to_list())
        if largest_file is not None:
            resource.setrlimit(resource.RLIMIT_FSIZE, (largest_file, largest_file))
        while job.result.read == stall_at:
            time.sleep(0.01)

    Job.commit = acknowledged
    intake.read_texts = lambda table, rows, scoring: rows  # Loading its kernels outlasts the rest.
    small_batches(setattr)
    command(store, acknowledge, "import", path, "--model", "vader")


def small_batches(patch):
    """Make a batch of every 8 KB of a file."""
    patch(files, "BLOCK", 8192)
    patch(json_rows, "ROWS_AT_A_TIME", 50)
    patch(importing, "SAMPLE", 1)
    patch(importing, "read_batches", partial(importing.read_batches, size=1))


def _peak_megabytes():
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6
