"""One file into the store, batch by batch."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from crowdtape.errors import InputError
from crowdtape.importers.files import data_files, naming
from crowdtape.importers.jobs import JOBS
from crowdtape.importers.recognise import Reading, recognise
from crowdtape.importers.request import Imported, ImportOptions
from crowdtape.importers.tables import HEAD, read_batches
from crowdtape.store.store import Store

T = TypeVar("T")


def plan(paths: Iterable[Path], options: ImportOptions) -> list[tuple[Path, ImportOptions]]:
    """Each file under `paths`, with the options that it is imported by."""
    files = [file for path in paths for file in data_files(path)]
    return [(file, replace(options, several=len(files) > 1)) for file in files]


def import_file(
    store: Store,
    path: Path,
    options: ImportOptions,
    *,
    progress: Callable[[int], None] = lambda _: None,
) -> Imported:
    """Add the rows of `path` that are new. Each batch is committed as it is read."""
    with naming(path):
        reading = _recognise(path, options)
        job = JOBS[reading.layout.kind](store, path, reading, options)
        batches = read_batches(
            path, columns=reading.columns, encoding=options.encoding, progress=progress
        )
        for rows, rejects in _ahead(map(job.split, batches)):
            job.commit(rows, rejects)
        return job.finish()


def _recognise(path: Path, options: ImportOptions) -> Reading:
    with closing(read_batches(path, encoding=options.encoding, size=HEAD)) as batches:
        first = next(batches, None)
    if first is None or not (first.rows.height or first.broken):
        raise InputError("it has no rows.")
    if not first.rows.height:
        raise InputError(f"none of its first rows can be read: {first.broken[0][0]}.")
    return recognise(
        first.rows, kind=options.kind, columns=options.columns, has_coin=bool(options.coin)
    )


def _ahead(items: Iterator[T]) -> Iterator[T]:
    """Make the next item while the caller works on this one."""
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(next, items, None)
        while (item := coming.result()) is not None:
            coming = pool.submit(next, items, None)
            yield item
