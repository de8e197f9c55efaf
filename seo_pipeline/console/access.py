"""Who may ask what of the console: the host, origin and token checks, and protective headers.

All visitors share one token, so a reviewer's name is a record and proves nothing. The console
speaks plain HTTP, and expects a proxy to pass `Host` on and to serve it at `/`.
"""

import hmac
import ipaddress
import os
from urllib.parse import quote, urlencode, urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from seo_pipeline.config.variables import TOKEN_VARIABLE
from seo_pipeline.domain.errors import InputError

SESSION_COOKIE = "seo_pipeline_session"
INTERRUPTED = "seo_pipeline.interrupted"
"""Under this key, a request's scope has the address that a logged-out browser posted to."""

# A preview keeps its origin so that its stylesheet is fetched with the login cookie. Without
# scripts or forms, the origin gives it nothing else.
PREVIEW_POLICY = (
    "sandbox allow-same-origin; default-src 'none'; style-src 'self' 'unsafe-inline'; "
    "img-src 'self' data:; font-src 'self' data:; form-action 'none'; base-uri 'none'; "
    "frame-ancestors 'self'"
)
_HEADERS = {
    "content-security-policy": (
        "default-src 'self'; img-src 'self' data:; form-action 'self'; base-uri 'none'; "
        "frame-ancestors 'none'"
    ),
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
    "cross-origin-resource-policy": "same-origin",
    "cache-control": "no-store",
}


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def token_for(host: str) -> str | None:
    token = os.environ.get(TOKEN_VARIABLE, "").strip()
    if not (token or is_loopback(host)):
        raise InputError(f"{host!r} is not loopback, so the console needs {TOKEN_VARIABLE} set")
    return token or None


def matches(given: str, secret: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), secret.encode(errors="replace"))


def session_of(token: str) -> str:
    """The login cookie's value, from which the token cannot be had."""
    return hmac.new(token.encode(errors="replace"), b"console session", "sha256").hexdigest()


class Guard:
    def __init__(self, app: ASGIApp, token: str | None) -> None:
        self._app = app
        self._token = token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_protected(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        answer = self._answerer(Request(scope)) if scope["type"] == "http" else self._app
        await answer(scope, receive, send_protected)

    async def _to_login(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Hand a form to the login screen, which keeps it until its sender has logged in."""
        login = {"path": "/login", "raw_path": b"/login", INTERRUPTED: address_of(Request(scope))}
        await self._app({**scope, **login}, receive, send)

    def _answerer(self, request: Request) -> ASGIApp:
        # A name that was rebound to this address has no cookie, so a token covers that case too.
        if not self._token and not is_loopback(_host_name(request)):
            cause = f"The console answers to another name only with {TOKEN_VARIABLE} set."
            return PlainTextResponse(cause, 403)
        reading = request.method in ("GET", "HEAD")
        if not reading and _is_from_elsewhere(request):
            return PlainTextResponse("A request from another origin cannot change anything.", 403)
        path = request.scope["path"]
        is_open = path in ("/login", "/logout") or path.startswith("/static/")
        if not self._token or is_open or _has_token(request, self._token):
            return self._app
        if "text/html" in request.headers.get("accept", ""):
            if reading:
                return RedirectResponse(f"/login?{urlencode({'back': address_of(request)})}", 303)
            if request.method == "POST" and _is_from_here(request):
                return self._to_login
        cause = "Log in at /login, or send the console's token as a bearer token."
        return PlainTextResponse(cause, 401, {"www-authenticate": "Bearer"})


def address_of(request: Request) -> str:
    """Return the path and the query, as a link to them is written."""
    query = quote(request.scope["query_string"], safe="%&=+/:,")
    return quote(request.scope["path"], errors="replace") + (f"?{query}" if query else "")


def _host_name(request: Request) -> str:
    try:
        return urlsplit(f"//{request.headers.get('host', '')}").hostname or ""
    except ValueError:
        return ""


def _is_from_elsewhere(request: Request) -> bool:
    """Browsers send at least one of these headers. A script that sends neither has no origin."""
    host, origin = request.headers.get("host"), request.headers.get("origin")
    if request.headers.get("sec-fetch-site", "none") not in ("same-origin", "none"):
        return True
    return origin not in (None, f"http://{host}", f"https://{host}")


def _is_from_here(request: Request) -> bool:
    """Tell, of a request that is not from elsewhere, whether one of our screens sent it."""
    return "origin" in request.headers or request.headers.get("sec-fetch-site") == "same-origin"


def _has_token(request: Request, token: str) -> bool:
    scheme, _, given = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() == "bearer" and matches(given.strip(), token):
        return True
    return matches(request.cookies.get(SESSION_COOKIE, ""), session_of(token))
