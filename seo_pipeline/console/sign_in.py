"""Logging in with the token, and the name that a visitor's decisions carry."""

import re
from urllib.parse import quote

from starlette.responses import RedirectResponse, Response

from seo_pipeline.console import access
from seo_pipeline.console.visit import NAME_COOKIE, Visit

_YEAR = 365 * 86400
_WITHIN_CONSOLE = re.compile(r"/sites/[!-~]*")


def form(visit: Visit) -> Response:
    return visit.show_alone("login.html", refused=False) if visit.settings.token else _back(visit)


def log_in(visit: Visit) -> Response:
    token = visit.settings.token
    if token and not access.matches(visit.text("token"), token):
        return visit.show_alone("login.html", 401, refused=True)
    response = rename(visit)
    if token:
        secure = visit.request.headers.get("origin", "").startswith("https://")
        session = access.session_of(token)
        response.set_cookie(access.SESSION_COOKIE, session, httponly=True, secure=secure)
    return response


def rename(visit: Visit) -> Response:
    response = _back(visit)
    response.set_cookie(NAME_COOKIE, quote(visit.reviewer), max_age=_YEAR, httponly=True)
    return response


def _back(visit: Visit) -> Response:
    back = visit.text("back")
    return RedirectResponse(back if _WITHIN_CONSOLE.fullmatch(back) else "/", 303)
