"""Reads values from JSON that strangers wrote, where anything may be missing or of any type."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime
from html.parser import HTMLParser
from typing import Any

import orjson

from crowdtape.errors import InputError

BLOCKS = frozenset({"p", "br", "div", "li", "blockquote", "pre", "tr", "h1", "h2", "h3", "h4"})
YEARS = range(1990, 2200)


class FormatError(InputError):
    """Content is not in the format that it should be."""


def read_lines(lines: Iterable[bytes]) -> list[Any]:
    """Each line that is JSON, decoded."""
    values = []
    for line in lines:
        with suppress(orjson.JSONDecodeError):
            values.append(orjson.loads(line))
    return values


def dig(value: Any, *path: str) -> Any:
    """What lies at that path of keys, or None."""
    for key in path:
        if not isinstance(value, dict):
            return None
        value = value.get(key)
    return value


def words(value: Any, *path: str) -> str | None:
    found = dig(value, *path)
    return found if isinstance(found, str) and found else None


def items(value: Any, *path: str) -> list[Any]:
    found = dig(value, *path)
    return found if isinstance(found, list) else []


def count(value: Any, *path: str) -> int | None:
    found = dig(value, *path)
    return found if type(found) is int and abs(found) < 2**63 else None


def moment(value: Any, *path: str) -> datetime | None:
    """A time in UTC from ISO 8601 or a number of seconds, if it is a believable one."""
    found = dig(value, *path)
    try:
        if isinstance(found, str) and not found.replace(".", "").isdecimal():
            at = datetime.fromisoformat(found)
            at = at.astimezone(UTC) if at.tzinfo else at.replace(tzinfo=UTC)
        else:
            at = datetime.fromtimestamp(float(found), UTC)
    except (TypeError, ValueError, OverflowError, OSError):
        return None
    return at if at.year in YEARS else None


def joined(parts: Iterable[str | None], separator: str = " ") -> str:
    """Each of `parts` once."""
    return separator.join(dict.fromkeys(filter(None, parts)))


class Markup(HTMLParser):
    """The plain `text` of a piece of HTML, and its `links`, leaving out mentions and hashtags."""

    def __init__(self, html: str | None) -> None:
        super().__init__()
        self.links: list[str] = []
        self._parts: list[str] = []
        self.feed((html or "").replace("<![", "&lt;!["))  # The parser raises on unknown sections.
        self.close()
        self.text = re.sub(r"\s*\n\s*", "\n", "".join(self._parts)).strip() or None

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        given = {name: value or "" for name, value in attrs}
        kinds = f"{given.get('class')} {given.get('rel')}".split()
        if tag == "a" and given.get("href") and not {"mention", "hashtag", "tag"} & set(kinds):
            self.links.append(given["href"])
        self.handle_endtag(tag)

    def handle_endtag(self, tag: str) -> None:
        if tag in BLOCKS:
            self._parts.append("\n")

    def handle_data(self, data: str) -> None:
        self._parts.append(data)
