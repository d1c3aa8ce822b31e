"""Finding the files under a path, and opening them whatever their compression."""

import gzip
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedReader
from pathlib import Path
from typing import IO, cast

import pyarrow as pa

from crowdtape.errors import InputError

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

DATA_SUFFIXES = (".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".parquet", ".gz", ".zst")
GZIP_MAGIC, ZSTD_MAGIC = b"\x1f\x8b", b"\x28\xb5\x2f\xfd"
LONG_WINDOW: dict[int, int] = {zstd.DecompressionParameter.window_log_max: 31}  # Reddit's dumps.
READ_ERRORS = (OSError, EOFError, zlib.error, zstd.ZstdError, pa.ArrowException)


def data_files(path: Path) -> list[Path]:
    """`path` itself, or the data files at any depth of that folder, hidden ones aside."""
    if not path.is_dir():
        return [path]
    files = sorted(
        file
        for file in path.rglob("*")
        if file.is_file()
        and file.suffix.lower() in DATA_SUFFIXES
        and not any(part.startswith(".") for part in file.relative_to(path).parts)
    )
    if not files:
        raise InputError(f"{path} holds no file that ends in {', '.join(DATA_SUFFIXES)}.")
    return files


def stem(path: Path) -> str:
    """The file's name without its format and compression."""
    return stem(path.with_suffix("")) if path.suffix.lower() in DATA_SUFFIXES else path.name


def open_file(path: Path) -> BufferedReader:
    """Open a file that can be read more than once."""
    if not path.is_file():
        raise InputError("there is no such file. Check the spelling.")
    return path.open("rb")


def decompressed(file: BufferedReader) -> IO[bytes]:
    """The content of a plain, gzip or zstd file, told apart by their first bytes."""
    if file.peek().startswith(GZIP_MAGIC):
        return cast(IO[bytes], gzip.GzipFile(fileobj=file))
    if file.peek().startswith(ZSTD_MAGIC):
        return cast(IO[bytes], zstd.ZstdFile(file, options=LONG_WINDOW))
    return file


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Put the file's name into any fault met while reading it."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    except UnicodeError as error:
        raise InputError(f"{path}: {error}. Name its encoding with --encoding.") from error
    except READ_ERRORS as error:
        raise InputError(
            f"{path}: cannot be read ({error}). If it is cut short or damaged, get a new copy."
        ) from error
