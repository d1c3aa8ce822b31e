"""A web server on a loopback port, which the stand-ins of the services build on."""

import json
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit


def now():
    return datetime.now(UTC)


@dataclass
class Request:
    method: str
    path: str
    lists: dict
    headers: Message
    body: bytes = b""
    at: float = field(default_factory=time.monotonic)

    @property
    def query(self):
        return {name: values[-1] for name, values in self.lists.items()}

    @property
    def host(self):
        """The host that the client meant."""
        return (self.headers.get("X-Forwarded-Host") or self.headers["Host"]).split(":")[0]


@dataclass
class Answer:
    """`body` is bytes, text, something to write as JSON, or an iterator of bytes to stream."""

    body: object = b""
    status: int = 200
    headers: dict = field(default_factory=dict)


class StandIn:
    """Answers with `answer`, once any `faults` have been served. Use it in a `with`."""

    tls = None

    def __init__(self, *, clock=now):
        self.clock = clock
        self.requests, self.faults, self.refused = [], [], []
        self.closing = threading.Event()

    def answer(self, request):
        raise NotImplementedError

    def refuse(self, why, status=400, **headers):
        """Turn down a request that breaks one of the service's rules."""
        self.refused.append(why)
        return Answer({"message": why}, status, headers)

    def __enter__(self):
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        if self.tls:
            self._server.socket = self.tls.wrap_socket(self._server.socket, server_side=True)
        self._server.standin = self
        self.port = self._server.server_port
        self.url = f"http://127.0.0.1:{self.port}"
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self._server.shutdown()
        self._server.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        standin, parts = self.server.standin, urlsplit(self.path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        lists = parse_qs(parts.query, keep_blank_values=True)
        request = Request(self.command, parts.path, lists, self.headers, body)
        standin.requests.append(request)
        answer = standin.faults.pop(0) if standin.faults else standin.answer(request)
        with suppress(OSError):
            self._write(answer if isinstance(answer, Answer) else Answer(answer))

    do_POST = do_PUT = do_GET

    def _write(self, answer):
        body = json.dumps(answer.body) if isinstance(answer.body, dict | list) else answer.body
        body = body.encode() if isinstance(body, str) else body
        self.send_response(answer.status)
        length = {"Content-Length": len(body)} if isinstance(body, bytes) else {}
        for name, value in (length | answer.headers).items():
            self.send_header(name, str(value))
        self.end_headers()
        for chunk in [body] if isinstance(body, bytes) else body:
            self.wfile.write(chunk)

    def log_message(self, *_):
        pass
