"""What a service's status and headers ask of us."""

from dataclasses import dataclass
from datetime import datetime
from email.utils import parsedate_to_datetime
from typing import Any

import httpx
import orjson

from crowdtape.formats.loose import moment
from crowdtape.sources.source import (
    BadReplyError,
    RateLimitedError,
    RefusedError,
    SourceError,
    UnreachableError,
)

LONGEST_WAIT = 3 * 86_400
FIRST_EPOCH = 10**9  # A smaller number in a header counts seconds from now.
REDIRECTS = (301, 302, 303, 307, 308)


@dataclass(frozen=True)
class Reply:
    url: httpx.URL
    status: int
    headers: httpx.Headers
    content: bytes = b""

    @property
    def leads_to(self) -> str | None:
        """The target of a redirect."""
        location: str | None = self.headers.get("location")
        if self.status not in REDIRECTS or not location:
            return None
        try:
            return str(self.url.join(location))
        except (httpx.InvalidURL, ValueError):
            raise BadReplyError(f"{self.url.host} redirects to no web address.") from None

    def json(self) -> Any:
        try:
            return orjson.loads(self.content)
        except orjson.JSONDecodeError:
            raise BadReplyError(f"{self.url.host} did not answer in JSON.") from None

    def asked(self, now: datetime) -> float:
        """The seconds for which the service wants no more requests."""
        waits = [_seconds_until(self.headers.get("retry-after"), now)]
        for prefix in ("x-ratelimit-", "x-rate-limit-", "ratelimit-"):
            left = self.headers.get(prefix + "remaining")
            if left in ("0", "0.0") or (left is None and self.status == 429):
                waits.append(_seconds_until(self.headers.get(prefix + "reset"), now))
        return min(max(0, *waits), LONGEST_WAIT)

    def error(self, now: datetime, said: str) -> SourceError:
        """What a status other than success means."""
        cause = f"{self.url.host} answered {self.status}{said and f' {said}'}."
        return _meaning(self.status)(cause, asked=self.asked(now))


def _meaning(status: int) -> type[SourceError]:
    if status in (418, 420, 429):
        return RateLimitedError
    if status >= 500 or status == 408:
        return UnreachableError
    return RefusedError if status in (401, 402, 403, 451) else BadReplyError


def _seconds_until(header: str | None, now: datetime) -> float:
    """From a count of seconds, or a time in epoch seconds, in ISO 8601 or as HTTP writes it."""
    if not header:
        return 0
    if header.replace(".", "", 1).isdecimal() and float(header) < FIRST_EPOCH:
        return float(header)
    try:
        return ((moment(header) or parsedate_to_datetime(header)) - now).total_seconds()
    except (TypeError, ValueError):
        return 0
