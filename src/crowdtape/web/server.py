"""Listening for browsers."""

import socket

import uvicorn

from crowdtape.errors import InputError
from crowdtape.settings import Settings
from crowdtape.store.store import Store
from crowdtape.web.app import create_app
from crowdtape.web.guard import LOOPBACK

SHORTEST_TOKEN = 16


class Dashboard:
    """Holds its port from the start, so that a taken one is found out before any work is done."""

    def __init__(self, store: Store, *, host: str, port: int) -> None:
        secret = Settings().token
        token = secret.get_secret_value() if secret else None
        if (token or host not in LOOPBACK) and len(token or "") < SHORTEST_TOKEN:
            raise InputError(
                f"To listen on {host}, set CROWDTAPE_TOKEN to a secret of {SHORTEST_TOKEN} "
                "characters or more. On loopback it may be left unset."
            )
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        try:
            self.sockets = [socket.create_server((host, port), family=family)]
        except OSError as error:
            raise InputError(
                f"Cannot listen on {host}, port {port}: {error.strerror}. Choose another --port."
            ) from None
        # Otherwise each reply's body waits 40 ms for its head to be acknowledged.
        self.sockets[0].setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        name = f"[{host}]" if ":" in host else host
        self.url = f"http://{name}:{self.sockets[0].getsockname()[1]}/"
        config = uvicorn.Config(
            create_app(store, token=token), log_level="warning", timeout_graceful_shutdown=2
        )
        self.server = uvicorn.Server(config)

    def run(self) -> None:
        """Serve until interrupted."""
        self.server.run(self.sockets)
