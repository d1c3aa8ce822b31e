"""Finding the files under a path, and opening them whatever their compression."""

import bz2
import codecs
import gzip
import lzma
import sys
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import IO, Any

import pyarrow as pa
import webencodings

from crowdtape.errors import InputError
from crowdtape.importers.limits import FREE_GROWTH, MOST_GROWTH

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

FORMATS = (".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".parquet", ".feather", ".xlsx")
DATA_SUFFIXES = (*FORMATS, ".xml", ".rss", ".atom", ".gz", ".zst", ".bz2", ".xz", ".zip")
BLOCK = 1 << 20
LONG_WINDOW: dict[int, int] = {zstd.DecompressionParameter.window_log_max: 31}  # Reddit's dumps.
ZIP_MAGIC, PARQUET, FEATHER = b"PK\x03\x04", b"PAR1", b"ARROW1"
UNPACKERS: dict[tuple[bytes, ...], Callable[[IO[bytes]], Any]] = {
    (b"\x1f\x8b",): gzip.open,
    (b"\x28\xb5\x2f\xfd", b"\x50\x2a\x4d\x18"): lambda file: zstd.open(file, options=LONG_WINDOW),
    tuple(b"BZh%d1AY" % level for level in range(1, 10)): bz2.open,
    (b"\xfd7zXZ\x00",): lzma.open,
}
READ_ERRORS = (
    *(OSError, EOFError, zlib.error, zstd.ZstdError, lzma.LZMAError),
    *(zipfile.BadZipFile, NotImplementedError, pa.ArrowException),
)


@dataclass(frozen=True)
class Content:
    """What a file holds once it is unpacked."""

    stream: IO[bytes]
    file: IO[bytes]

    def blocks(self) -> Iterator[bytes]:
        unpacked = 0
        while block := self.stream.read(BLOCK):
            unpacked += len(block)
            check_growth(self.file.tell(), unpacked)
            yield block

    def texts(self, encoding: str | None) -> Iterator[str]:
        """The blocks as text. A byte that the encoding lacks becomes a lone surrogate."""
        codec = webencodings.Encoding(encoding or "utf-8", _codec(encoding or "utf-8"))
        texts: Iterator[str] = webencodings.iter_decode(self.blocks(), codec, "surrogateescape")[0]
        return texts


def data_files(path: Path) -> list[Path]:
    """`path` itself, or the data files at any depth of that folder, hidden ones aside."""
    if not path.is_dir():
        return [path]
    found = (file for file in path.rglob("*") if _is_data(file.relative_to(path)))
    if not (files := sorted(filter(Path.is_file, found))):
        raise InputError(f"{path} holds no file that ends in {', '.join(DATA_SUFFIXES)}.")
    return files


def zipped_files(names: Iterable[str]) -> list[str]:
    """Of the names in a zip archive, those of data files; or its one file, whatever its name."""
    files = sorted(name for name in names if not name.endswith("/"))
    if not (data := [name for name in files if _is_data(PurePath(name)) or len(files) == 1]):
        raise InputError(f"it holds no file that ends in {', '.join(FORMATS)}.")
    return data


def stem(path: PurePath) -> str:
    """The file's name without its format and compression."""
    return stem(path.with_suffix("")) if path.suffix.lower() in DATA_SUFFIXES else path.name


def open_file(path: Path) -> IO[bytes]:
    """Open a file that can be read more than once."""
    if not path.exists():
        raise InputError("there is no such file. Check the spelling.")
    if not path.is_file():
        raise InputError("it is a folder or a pipe. Give a file.")
    return path.open("rb")


def first_bytes(stream: IO[bytes]) -> bytes:
    """Enough to tell formats apart. The stream is left at its start."""
    head = stream.read(8)
    stream.seek(0)
    return head


@contextmanager
def opened(path: Path, member: str | None = None) -> Iterator[Content]:
    """The content of a file, or of a `member` of a zip archive. Its start tells its packing."""
    with ExitStack() as stack:
        stream = file = stack.enter_context(open_file(path))
        if member:
            stream = stack.enter_context(_open_member(zipfile.ZipFile(file), member))
        head = first_bytes(stream)
        for unpack in (unpack for magic, unpack in UNPACKERS.items() if head.startswith(magic)):
            stream = stack.enter_context(unpack(stream))
        yield Content(stream, file)


def check_growth(packed: int, unpacked: int) -> None:
    """Refuse an archive that unpacks to far more than data ever does."""
    if unpacked > FREE_GROWTH + MOST_GROWTH * packed:
        raise InputError(
            f"it unpacks to more than {MOST_GROWTH} times its size, which is the limit. "
            "If you trust it, unpack it first, or save it as CSV."
        )


@contextmanager
def naming(name: Path | str) -> Iterator[None]:
    """Put the file's name into any fault met while reading it."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{name}: {error}") from error
    except UnicodeError as error:
        raise InputError(f"{name}: {error}. Name its encoding with --encoding.") from error
    except READ_ERRORS as error:
        raise InputError(
            f"{name}: cannot be read ({error}). If it is cut short or damaged, get a new copy."
        ) from error


def _is_data(path: PurePath) -> bool:
    hidden = any(part.startswith((".", "~$", "__MACOSX")) for part in path.parts)
    return path.suffix.lower() in DATA_SUFFIXES and not hidden


def _open_member(archive: zipfile.ZipFile, member: str) -> IO[bytes]:
    if archive.getinfo(member).flag_bits & 1:
        raise InputError("it needs a password. Unpack it first.")
    return archive.open(member)


def _codec(encoding: str) -> codecs.CodecInfo:
    try:
        "a".encode(encoding)  # Refuses codecs that are not for text, too.
    except (LookupError, ValueError):
        raise InputError(f"{encoding!r} is not an encoding. Try cp1252 or utf-16.") from None
    return codecs.lookup(encoding)
