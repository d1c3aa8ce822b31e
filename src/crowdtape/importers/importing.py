"""One file into the store, batch by batch."""

from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from crowdtape.errors import InputError
from crowdtape.importers.batch import Batch
from crowdtape.importers.files import data_files, naming
from crowdtape.importers.jobs.base import Job
from crowdtape.importers.jobs.figures import CandleJob, SeriesJob
from crowdtape.importers.jobs.texts import ArticleJob, PostJob
from crowdtape.importers.layouts import Kind
from crowdtape.importers.recognise import recognise
from crowdtape.importers.request import Imported, ImportOptions
from crowdtape.importers.stacked import unstacked
from crowdtape.importers.tables import Source, members, only_member, read_batches
from crowdtape.store.store import Store

T = TypeVar("T")
SAMPLE = 256 << 10
ROWS_TO_JUDGE_BY = 5_000
JOBS: dict[Kind, type[Job]] = {
    "posts": PostJob,
    "articles": ArticleJob,
    "candles": CandleJob,
    "series": SeriesJob,
}


def plan(paths: Iterable[Path], options: ImportOptions) -> list[tuple[Path, ImportOptions]]:
    """Each table under `paths`, as its file and the options that it is imported by."""
    files = [file for path in paths for file in data_files(path)]
    tables = [(file, member) for file in files for member in _members(file, options)]
    several = len(tables) > 1
    return [(file, replace(options, member=member, several=several)) for file, member in tables]


def import_file(
    store: Store,
    path: Path,
    options: ImportOptions,
    *,
    progress: Callable[[int], None] = lambda _: None,
) -> Imported:
    """Add the rows of `path` that are new. Each batch is committed as it is read."""
    job, batches = _start(store, path, options, progress)
    try:
        with (
            naming(str(job.source)),
            closing(_ahead(job.splits(batches))) as read,
            closing(_ahead(map(job.prepare, read))) as prepared,
        ):
            for rows, rejects in prepared:
                job.commit(rows, rejects)
            return job.finish()
    except InputError as error:
        if not job.result.added:
            raise
        kept = f"The {job.result.added:,} rows added before that stay, and will not be doubled."
        raise InputError(f"{error} {kept}") from error


def preview_file(
    store: Store,
    path: Path,
    options: ImportOptions,
    *,
    progress: Callable[[int], None] = lambda _: None,
) -> Imported:
    """Read all of `path` as `import_file` would, but write nothing. Every sound row is `read`."""
    job, batches = _start(store, path, options, progress)
    with naming(str(job.source)):
        for batch in batches:
            job.preview(*job.split(batch))
        return job.finish()


def _members(file: Path, options: ImportOptions) -> list[str | None]:
    try:
        with naming(file):
            return [options.member] if options.member else members(file)
    except InputError:
        return [None]  # Its import says what is wrong, and the other files go on.


def _start(
    store: Store, path: Path, options: ImportOptions, progress: Callable[[int], None]
) -> tuple[Job, Iterator[Batch]]:
    with naming(path):
        options = replace(options, member=options.member or only_member(path))
    source, wires = Source(path, options.member, options.encoding), not options.columns
    with naming(str(source)):
        with closing(read_batches(source, wires=wires, size=SAMPLE)) as batches:
            first = _checked(next(unstacked(batches), None))
        sample = first.rows.head(ROWS_TO_JUDGE_BY)
        reading = recognise(
            sample, kind=options.kind, columns=options.columns, has_coin=bool(options.coin)
        )
        job = JOBS[reading.layout.kind](store, source, reading, options, first.form)
        job.result.columns = reading.sources(sample)
    rest = read_batches(source, columns=reading.columns, wires=wires, progress=progress)
    return job, unstacked(rest)


def _checked(first: Batch | None) -> Batch:
    if first is None or not (first.rows.height or first.broken):
        raise InputError("it has no rows.")
    if not first.rows.height:
        reason, row = first.broken[0]
        raise InputError(f"none of its first rows can be read: {reason}, as in {row[:80]!r}.")
    return first


def _ahead(items: Iterator[T]) -> Generator[T, None, None]:
    """Make the next item while the caller works on this one."""
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(next, items, None)
        while (item := coming.result()) is not None:
            coming = pool.submit(next, items, None)
            yield item
