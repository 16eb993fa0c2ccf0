"""Who may talk to the server. A web page that the user has open elsewhere must not."""

import ipaddress
import secrets
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_REQUEST_BYTES = 16 * 2**20
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; frame-ancestors 'none'; base-uri 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "private, no-cache",
}


def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def refusal(status: int, message: str) -> Response:
    return JSONResponse({"error": message}, status)


class Guard:
    """Without a `token`, only loopback names are served. With one, any name is, given the token."""

    def __init__(self, app: ASGIApp, token: str | None) -> None:
        self.app, self.token = app, token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                for name, value in HEADERS.items():
                    MutableHeaders(scope=message).setdefault(name, value)
            await send(message)

        if scope["type"] == "http":
            request = Request(scope)
            answer = self._check_caller(request) or _check_site(request) or _check_size(request)
            await (answer or self.app)(scope, receive, send_with_headers)

    def _check_caller(self, request: Request) -> Response | None:
        if self.token is None:
            # Any other name may be one that a web site has pointed at this machine.
            if is_loopback(_host_name(request)):
                return None
            return refusal(403, "This server answers only to localhost and 127.0.0.1.")
        cookie = f"codbench-{request.scope['server'][1]}"  # ports share their cookies
        if self._is_token(request.query_params.get("token", "")):
            response = RedirectResponse("/", 303)
            response.set_cookie(cookie, self.token, httponly=True, samesite="lax")
            return response
        if self._is_token(request.cookies.get(cookie, "")):
            return None
        return refusal(403, "Open the address with the token that `codbench annotate` printed.")

    def _is_token(self, given: str) -> bool:
        return secrets.compare_digest(given.encode(), (self.token or "").encode())


def _host_name(request: Request) -> str:
    try:
        return urlsplit(f"//{request.headers.get('host', '')}").hostname or ""
    except ValueError:
        return ""


def _check_site(request: Request) -> Response | None:
    headers = request.headers
    own = [f"{scheme}://{headers.get('host')}" for scheme in ("http", "https")]
    # A GET has no Origin; Sec-Fetch-Site covers it. A link to the page itself may be anywhere.
    is_page = request.method == "GET" and request.scope["path"] == "/"
    is_own_site = headers.get("sec-fetch-site", "none") in ("none", "same-origin")
    if headers.get("origin", own[0]) in own and (is_own_site or is_page):
        return None
    return refusal(403, "This server answers only its own page.")


def _check_size(request: Request) -> Response | None:
    length = request.headers.get("content-length", "0")
    if "transfer-encoding" in request.headers or not length.isdecimal():
        return refusal(411, "A request must state its length.")
    if int(length) > MAX_REQUEST_BYTES:
        return refusal(413, f"A request may hold at most {MAX_REQUEST_BYTES >> 20} MB.")
    return None
