"""A store is named by a folder's path, or by an address such as s3://bucket/prefix."""

import re
from pathlib import Path

from crowdtape.errors import InputError

SCHEME = re.compile(r"s3:|[a-z][a-z0-9+]+://", re.IGNORECASE)
# `Path` leaves one slash of two. Signs beyond these are escaped differently by each library.
S3 = re.compile(r"(?i:s3)://?([\w.-]{3,})((?:/(?!\.\.?(?:/|$))[\w.=-]+)*)/*", re.ASCII)


class Address(str):
    """A place in a bucket. Like a path, it prints as it was given and is joined with `/`."""

    def __truediv__(self, name: str) -> "Address":
        return Address(f"{self}/{name}")


def locate(store: Path | str) -> Path | Address:
    """The absolute form of a store's name."""
    if not SCHEME.match(str(store)):
        return Path(store).expanduser().absolute()
    if not (found := S3.fullmatch(str(store))):
        raise InputError(
            "That address names no store. Give a folder, or s3://bucket/prefix in letters, digits "
            "and . _ - = only. For a server other than Amazon's, also set AWS_ENDPOINT_URL."
        )
    return Address(f"s3://{found[1]}{found[2]}")
