"""Logging in with the token, and the name that a visitor's decisions carry."""

import re
from collections.abc import Sequence
from urllib.parse import quote

from starlette.responses import RedirectResponse, Response

from seo_pipeline.console import access
from seo_pipeline.console.visit import NAME_COOKIE, Visit

_YEAR = 365 * 86400
_SCREEN = re.compile(r"/sites/[!-~]*")
_FORM_TARGET = re.compile(f"{_SCREEN.pattern}|/reviewer")
_KEPT = "kept."
"""The login form carries an interrupted form's fields under this prefix."""


def form(visit: Visit) -> Response:
    return _login(visit) if visit.settings.token else _back(visit)


def log_in(visit: Visit) -> Response:
    if address := visit.request.scope.get(access.INTERRUPTED):
        return _login(visit, 401, address, visit.fields.multi_items())
    token, address = visit.settings.token, visit.text("post_to")
    posted = visit.fields.multi_items()
    kept = [(name.removeprefix(_KEPT), text) for name, text in posted if name.startswith(_KEPT)]
    if token and not access.matches(visit.text("token"), token):
        return _login(visit, 401, address, kept, refused=True)
    if _FORM_TARGET.fullmatch(address):
        # Offered, not sent: a redirect that repeats this post would repeat the token too.
        response = _named(visit, visit.show_alone("resend.html", post_to=address, kept=kept))
    else:
        response = rename(visit)
    if token:
        secure = visit.request.headers.get("origin", "").startswith("https://")
        session = access.session_of(token)
        response.set_cookie(access.SESSION_COOKIE, session, httponly=True, secure=secure)
    return response


def _login(
    visit: Visit,
    code: int = 200,
    post_to: str = "",
    kept: Sequence[tuple[str, str]] = (),
    *,
    refused: bool = False,
) -> Response:
    fields = [(_KEPT + name, text) for name, text in kept]
    # The console's default name is its owner's, and is not for a stranger to see.
    name = visit.reviewer if visit.text("by") or NAME_COOKIE in visit.request.cookies else ""
    shown = {"post_to": post_to, "kept": fields, "name": name, "refused": refused}
    response = visit.show_alone("login.html", code, **shown)
    if code == 401:
        response.headers["www-authenticate"] = "Bearer"
    return response


def log_out(_visit: Visit) -> Response:
    response = RedirectResponse("/login", 303)
    for cookie in (access.SESSION_COOKIE, NAME_COOKIE):
        response.delete_cookie(cookie, httponly=True)
    return response


def rename(visit: Visit) -> Response:
    return _named(visit, _back(visit))


def _named(visit: Visit, response: Response) -> Response:
    response.set_cookie(NAME_COOKIE, quote(visit.reviewer), max_age=_YEAR, httponly=True)
    return response


def _back(visit: Visit) -> Response:
    back = visit.text("back")
    return RedirectResponse(back if _SCREEN.fullmatch(back) else "/", 303)
