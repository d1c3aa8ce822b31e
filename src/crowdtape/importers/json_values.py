"""The values in JSON Lines or in a JSON document, one at a time, without holding the file."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from crowdtape.errors import InputError
from crowdtape.importers.batch import UNDECODED, WRONG_ENCODING, Broken
from crowdtape.importers.json_shapes import WRAPPERS
from crowdtape.importers.limits import DEEPEST, LONGEST_LINE, TOO_DEEP, TOO_LONG

START = re.compile(r'\s*+(\[\s*+[\[{"\]\d]|\{\s*+["}])')
LINE_OF_JSON = re.compile(r'^\{ *"[^\r\n]*\}[ \t,]*(?=[\r\n])', re.MULTILINE)
LIST_OF_ROWS = re.compile(rf'(?i)"({"|".join(WRAPPERS)})"\s*+:\s*+\[(?=\s*+[\[{{])')
BETWEEN = re.compile(r"[\s,]*+")
GARBLED = re.compile(f"[{UNDECODED}]")
DECODER = json.JSONDecoder(parse_constant=lambda _: None, strict=False)  # pandas writes NaN.


def is_document(head: str) -> bool:
    """Whether a file that starts so is JSON."""
    return bool(START.match(head))


def is_lines(head: str) -> bool:
    """Whether one of the first lines is a whole object, in a file that is no list of them."""
    lines = head.lstrip().split("\n", 3)[:3]
    inside_a_list = is_document(head) and any(line.rstrip().endswith("[") for line in lines)
    if inside_a_list or (is_document(head) and head.lstrip().startswith("[")):
        return False
    return any(map(LINE_OF_JSON.match, (f"{line}\n" for line in lines if len(lines) > 1)))


def whole_lines(texts: Iterable[str]) -> Iterator[str]:
    """The same text in blocks that end where a line does."""
    rest = ""
    for text in texts:
        end = max(text.rfind("\n"), text.rfind("\r")) + 1
        if len(rest) > LONGEST_LINE:
            raise InputError(TOO_LONG)
        if end:
            yield rest + text[:end]
            rest = ""
        rest += text[end:]
    yield rest


def line_values(block: str) -> Iterator[Any]:
    """The value on each line, or `Broken`."""
    for whole in filter(None, map(str.lstrip, block.replace("\r", "\n").split("\n"))):
        line = whole.rstrip(" \t,")
        try:
            value, end = _decode(line, 0)
        except InputError as error:
            yield Broken.of(str(error), line)
        except ValueError:
            yield Broken.of("the line is not valid JSON", line)
        else:
            yield value if end == len(line) else Broken.of("the line is not valid JSON", line)


class Document:
    """Yields the items of a list, or else each of the values that stand one after another."""

    def __init__(self, texts: Iterable[str]) -> None:
        self.texts, self.text, self.at, self.line = iter(texts), "", 0, 1

    def __iter__(self) -> Iterator[Any]:
        while mark := self._mark():
            if mark == "[":
                self.at += 1
                yield from self._items()
            elif (value := self._value()) is not _TOO_LONG:
                yield value
            elif found := LIST_OF_ROWS.search(self.text, self.at):
                opening, self.at = self.text[self.at : found.end()], found.end()
                yield from self._items()
                self.text, self.at = f"{opening}]{self.text[self.at :]}", 0
                self._value()  # What is left of the object around the list.
            else:
                raise InputError(TOO_LONG)

    def _items(self) -> Iterator[Any]:
        while (mark := self._mark()) != "]":
            if not mark:
                raise InputError("it ends in the middle of a list. Get a whole copy.")
            if (value := self._value()) is _TOO_LONG:
                raise InputError(TOO_LONG)
            yield value
        self.at += 1

    def _mark(self) -> str:
        """The next character that starts a value or ends a list; nothing at the file's end."""
        while True:
            self.at = _end(BETWEEN, self.text, self.at)
            if self.at < len(self.text) or not self._read_more():
                return self.text[self.at : self.at + 1]

    def _value(self) -> Any:
        while True:
            try:
                value, self.at = _decode(self.text, self.at)
            except InputError as error:
                raise InputError(f"{error}. Mend it or get a new copy.") from None
            except ValueError as error:
                cause = getattr(error, "msg", "a number is too long")
                line = self.line + self.text.count("\n", 0, getattr(error, "pos", self.at))
                if len(self.text) - self.at > LONGEST_LINE and _ran_out(error, self.text):
                    return _TOO_LONG
                if not (_ran_out(error, self.text) and self._read_more()):
                    raise InputError(
                        f"it is not valid JSON at line {line} ({cause}). Mend it or get a new copy."
                    ) from None
            else:
                return value

    def _read_more(self) -> bool:
        more = next(self.texts, "")
        self.line += self.text.count("\n", 0, self.at)
        self.text, self.at = self.text[self.at :] + more, 0
        return bool(more)


_TOO_LONG = object()


def _end(pattern: re.Pattern[str], text: str, at: int) -> int:
    return found.end() if (found := pattern.match(text, at)) else at


def _ran_out(error: ValueError, text: str) -> bool:
    """Whether the value may be sound, and go on in the next block."""
    if not isinstance(error, json.JSONDecodeError):
        return False
    return error.msg.startswith("Unterminated") or len(text) - error.pos < 16


def _decode(text: str, at: int) -> tuple[Any, int]:
    try:
        value, end = DECODER.raw_decode(text, at)
    except RecursionError:
        raise InputError(TOO_DEEP) from None
    source = text[at:end]
    if source.count("[") + source.count("{") > DEEPEST and _is_too_deep(value):
        raise InputError(TOO_DEEP)
    is_garbled = not source.isascii() and GARBLED.search(source)
    return Broken.of(WRONG_ENCODING, source) if is_garbled else value, end


def _is_too_deep(value: Any) -> bool:
    level: list[Any] = [[value]]
    for _ in range(DEEPEST + 1):
        inner = (each.values() if isinstance(each, dict) else each for each in level)
        level = [item for items in inner for item in items if isinstance(item, dict | list)]
        if not level:
            return False
    return True
