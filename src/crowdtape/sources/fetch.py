"""Every connection that a source makes: paced for each host, and bounded in size and time."""

import asyncio
import ssl
import time
import zlib
from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Iterator, Mapping
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cache
from typing import Any

import httpx
from websockets.asyncio.client import connect
from websockets.exceptions import InvalidStatus, WebSocketException
from websockets.typing import Subprotocol

from crowdtape.sources.guard import Guard
from crowdtape.sources.replies import Reply
from crowdtape.sources.source import (
    Backoff,
    BadReplyError,
    RateLimitedError,
    SourceError,
    UnreachableError,
)

AGENT = "crowdtape"
USER_AGENT = f"{AGENT}/0.1 (open-source reader of crypto news)"
MOST_REDIRECTS = 5
MOST_HOSTS = 5000  # Beyond this many, those that are free again are forgotten.
Receive = Callable[[], Awaitable[bytes]]


@dataclass
class Fetcher:
    """A source's way out. Whatever goes wrong is raised as a `SourceError`."""

    clock: Callable[[], datetime]
    instead: httpx.URL | None = None
    """The scheme, host and port that take every request, in place of its own."""
    guard: Guard | None = None
    """For addresses that strangers chose."""
    gap: float = 0
    """The least seconds between two requests to a host."""
    patience: float = 900
    """A host that is not free within this many seconds is an error."""
    seconds: float = 30
    most_bytes: int = 8 << 20
    key: str = field(default="", repr=False)
    """The Authorization header. It does not follow a redirect."""
    dropped: Backoff = UnreachableError.backoff
    explain: Callable[[Reply, SourceError], SourceError] = lambda _, error: error
    """Gives a failed status the meaning that it has for this service."""
    _free_at: dict[str, float] = field(default_factory=dict, init=False)

    async def json(self, url: str, **params: Any) -> Any:
        return (await self.get(str(httpx.URL(url).copy_merge_params(params)))).json()

    async def get(
        self, url: str, *, headers: Mapping[str, str] | None = None, accept: Collection[int] = ()
    ) -> Reply:
        """The reply at the end of any redirects, if it is a success or its status is accepted."""
        signed = True
        for _ in range(MOST_REDIRECTS + 1):
            reply = await self.send("GET", url, headers=headers, signed=signed)
            if not reply.leads_to:
                return self.checked(reply, accept)
            url, signed = reply.leads_to, False
        raise BadReplyError(f"{reply.url.host} redirects more than {MOST_REDIRECTS} times.")

    async def send(self, method: str, url: str, *, gap: float = 0, **details: Any) -> Reply:
        """One request and its reply, whatever the status. The next waits at least `gap`."""
        target = await self._turn(url)
        self._hold(target.host, gap)
        with self._failures(target.host):
            async with asyncio.timeout(self.seconds), self._open(method, target, **details) as raw:
                return await self._read(target, raw)

    def checked(self, reply: Reply, accept: Collection[int] = ()) -> Reply:
        if 200 <= reply.status < 300 or reply.status in accept:
            return reply
        said = reply.content.decode(errors="replace") if reply.content[:1] == b"{" else ""
        raise self.explain(reply, reply.error(self.clock(), self.quoted(said)))

    def quoted(self, said: str) -> str:
        """A service's words, made short and printable, and without the key if it was echoed."""
        said = said.replace(self.key.partition(" ")[2], "<key>") if self.key else said
        return "".join(filter(str.isprintable, " ".join(said.split())[:200]))

    @asynccontextmanager
    async def lines(self, url: str, *, idle: float) -> AsyncIterator[AsyncIterator[list[bytes]]]:
        """An endless reply, as the whole lines that have come since last asked."""
        target = await self._turn(url)
        with self._failures(target.host):
            async with self._open("GET", target, idle=idle) as raw:
                if not raw.is_success:
                    self.checked(await self._read(target, raw))
                yield self._split(target.host, raw.aiter_bytes())

    @asynccontextmanager
    async def socket(self, url: str, *, subprotocol: str) -> AsyncIterator[Receive]:
        """A WebSocket at an http(s) address. Its function gives the next frame."""
        target = await self._turn(url)
        place = self._place(target)
        with self._failures(target.host):
            try:
                async with connect(
                    str(place).replace("http", "ws", 1),
                    ssl=_certificates() if place.scheme == "https" else None,
                    subprotocols=[Subprotocol(subprotocol)],
                    user_agent_header=USER_AGENT,
                    proxy=None if self.instead else True,
                    open_timeout=self.seconds,
                    ping_interval=None,  # Its reader sees silence sooner, and is not misled by lag.
                    close_timeout=0.5,
                    max_size=self.most_bytes,
                    max_queue=1024,
                ) as connection:
                    yield self._receiver(target.host, connection.recv)
            except InvalidStatus as refusal:
                raw = refusal.response
                headers = httpx.Headers(list(raw.headers.raw_items()))
                self.checked(Reply(target, raw.status_code, headers, bytes(raw.body)))
                raise BadReplyError(f"{target.host} does not serve a WebSocket.") from None

    def _receiver(self, host: str, recv: Callable[..., Awaitable[Any]]) -> Receive:
        async def receive() -> bytes:
            with self._failures(host):
                frame: bytes = await recv(decode=False)
            return frame

        return receive

    async def _turn(self, url: str) -> httpx.URL:
        """Wait until the host may be asked."""
        target = web_address(url)
        while (wait := self._free_at.get(target.host, 0) - time.monotonic()) > 0:
            if wait > self.patience:
                raise RateLimitedError(f"{target.host} has asked for a pause.", asked=wait)
            await asyncio.sleep(wait)
        self._hold(target.host, self.gap)
        return target

    def _hold(self, host: str, seconds: float) -> None:
        """Send nothing to `host` for that long."""
        now = time.monotonic()
        if len(self._free_at) > MOST_HOSTS:
            self._free_at = {name: at for name, at in self._free_at.items() if at > now}
        self._free_at[host] = max(self._free_at.get(host, 0), now + seconds)

    def _place(self, target: httpx.URL) -> httpx.URL:
        if not (other := self.instead):
            return target
        return target.copy_with(scheme=other.scheme, host=other.host, port=other.port)

    @asynccontextmanager
    async def _open(
        self,
        method: str,
        target: httpx.URL,
        *,
        headers: Mapping[str, str] | None = None,
        signed: bool = True,
        idle: float | None = None,
        **body: Any,
    ) -> AsyncIterator[httpx.Response]:
        sent = {"User-Agent": USER_AGENT, "Accept-Encoding": "gzip", **(headers or {})}
        if self.key and signed:
            sent["Authorization"] = self.key
        place, extensions = self._place(target), {}
        if self.instead:
            sent["X-Forwarded-Host"] = target.netloc.decode()
        elif self.guard:
            name = extensions["sni_hostname"] = target.raw_host.decode()
            place = target.copy_with(host=await self.guard.address_of(name), userinfo=b"")
            sent["Host"] = target.netloc.decode()
        # A proxy would look the name up again. A client for each request keeps no cookies.
        direct = bool(self.instead or self.guard)
        async with (
            httpx.AsyncClient(verify=_certificates(), trust_env=not direct, timeout=idle) as client,
            client.stream(method, place, headers=sent, extensions=extensions, **body) as raw,
        ):
            yield raw

    async def _read(self, target: httpx.URL, raw: httpx.Response) -> Reply:
        reply = Reply(target, raw.status_code, raw.headers)
        self._hold(target.host, reply.asked(self.clock()))
        content = bytearray()
        async for chunk in raw.aiter_raw():
            content += chunk
            self._bound(target.host, content)
        if "gzip" in raw.headers.get("content-encoding", ""):  # httpx would unpack without limit.
            unpacker = zlib.decompressobj(zlib.MAX_WBITS | 16)
            content = bytearray(unpacker.decompress(content, self.most_bytes + 1))
            self._bound(target.host, content)
        return replace(reply, content=bytes(content))

    async def _split(self, host: str, chunks: AsyncIterator[bytes]) -> AsyncIterator[list[bytes]]:
        rest = b""
        async for chunk in chunks:
            *lines, rest = (rest + chunk).split(b"\n")
            self._bound(host, rest)
            yield [line for line in lines if line.strip()]
        raise UnreachableError(f"{host} closed the stream.", backoff=self.dropped)

    def _bound(self, host: str, content: bytes | bytearray) -> None:
        if len(content) > self.most_bytes:
            raise BadReplyError(f"{host} sent more than {self.most_bytes:,} bytes.")

    @contextmanager
    def _failures(self, host: str) -> Iterator[None]:
        """Errors are named, not quoted or chained, since their text can hold a header."""
        try:
            yield
        except (TimeoutError, httpx.TimeoutException):
            raise UnreachableError(f"{host} took too long.", backoff=self.dropped) from None
        except (zlib.error, httpx.InvalidURL, UnicodeError):
            raise BadReplyError(f"{host} sent a reply that cannot be read.") from None
        except (OSError, httpx.HTTPError, WebSocketException) as error:
            cause = f"The connection to {host} failed ({type(error).__name__})."
            raise UnreachableError(cause, backoff=self.dropped) from None


def web_address(url: str) -> httpx.URL:
    try:
        target = httpx.URL(url)
        if target.scheme in ("http", "https") and target.host and 0 < (target.port or 1) < 2**16:
            return target
    except (httpx.InvalidURL, ValueError):
        pass
    raise BadReplyError(f"{url[:100]!r} is not a web address.")


@cache
def _certificates() -> ssl.SSLContext:
    return httpx.create_ssl_context()
