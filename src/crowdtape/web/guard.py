"""Who may read the dashboard, and which pages may change anything through it."""

import hmac
from collections.abc import Awaitable, Callable
from urllib.parse import urlsplit

from fastapi import Request, Response
from fastapi.responses import PlainTextResponse, RedirectResponse

LOOPBACK = ("localhost", "127.0.0.1", "::1")
COOKIE = "crowdtape_token"
LARGEST_BODY = 64 << 10
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; style-src 'self' 'unsafe-inline'; "
    "img-src 'self' data:; base-uri 'none'; form-action 'self'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
}


class Guard:
    """Without a token only this machine's own names are served, which stops DNS rebinding."""

    def __init__(self, token: str | None) -> None:
        self.token = token

    async def __call__(
        self, request: Request, answer: Callable[[Request], Awaitable[Response]]
    ) -> Response:
        response = self._admit(request) or _check_change(request) or await answer(request)
        response.headers.update(HEADERS)
        return response

    def _admit(self, request: Request) -> Response | None:
        if not self.token:
            host = request.headers.get("host", "").lower()
            name = host if host.endswith("]") else host.rsplit(":", 1)[0]
            if name.strip("[]") in LOOPBACK:
                return None
            return _refuse(400, "Use localhost, or set CROWDTAPE_TOKEN to serve other names.")
        if self._is_token(given := request.query_params.get("token", "")):
            rest = request.url.remove_query_params("token")
            response = RedirectResponse(f"/{rest.path.lstrip('/')}?{rest.query}".rstrip("?"), 303)
            secure = request.url.scheme == "https"
            response.set_cookie(COOKIE, given, httponly=True, samesite="lax", secure=secure)
            return response
        bearer = request.headers.get("authorization", "").removeprefix("Bearer ")
        if self._is_token(bearer) or self._is_token(request.cookies.get(COOKIE, "")):
            return None
        return _refuse(401, "Add ?token=TOKEN to the address, or send Authorization: Bearer TOKEN.")

    def _is_token(self, given: str) -> bool:
        return hmac.compare_digest(given.encode(), str(self.token).encode())


def _check_change(request: Request) -> Response | None:
    if request.method in ("GET", "HEAD"):
        return None
    headers = request.headers
    foreign_site = headers.get("sec-fetch-site", "none") not in ("same-origin", "none")
    foreign_origin = "origin" in headers and urlsplit(headers["origin"]).netloc != headers["host"]
    if foreign_site or foreign_origin:
        return _refuse(403, "Another site's page cannot change anything here.")
    size = headers.get("content-length", "")
    if not size.isdecimal() or int(size) > LARGEST_BODY:
        return _refuse(413, f"Send a Content-Length of at most {LARGEST_BODY} bytes.")
    return None


def _refuse(status: int, message: str) -> Response:
    return PlainTextResponse(message, status)
