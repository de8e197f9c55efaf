"""The server of `dev`: a live preview, with its findings and errors on the page."""

import asyncio
import mimetypes
import re
from collections.abc import Callable
from concurrent.futures import Executor
from functools import partial
from typing import TypeVar
from urllib.parse import quote

from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route

from seo_pipeline.console.templating import TEMPLATES
from seo_pipeline.content.urls import is_list_path, respelled
from seo_pipeline.domain.errors import InputError, LedgerUnavailable, PageError
from seo_pipeline.operations.live_preview import LivePreview, Shown

T = TypeVar("T")

EVENTS_PATH = "/seo-pipeline/dev/events"

_LOOK_EVERY = 0.1
_LOOKS_PER_STREAM = 10
"""A stream then ends and the browser asks again, so that none holds up a stop or another tab."""
_NO_STORE = {"cache-control": "no-store"}
_BODY_END = re.compile(rb"</body\s*>(?!.*</body)|\Z", re.IGNORECASE | re.DOTALL)


def build(preview: LivePreview, one_thread: Executor) -> Starlette:
    """The preview is used from `one_thread` alone."""

    async def call(action: Callable[[], T]) -> T:
        return await asyncio.get_running_loop().run_in_executor(one_thread, action)

    async def events(request: Request) -> Response:
        for _ in range(_LOOKS_PER_STREAM):
            if (version := await call(preview.version)) != request.query_params.get("version"):
                break
            await asyncio.sleep(_LOOK_EVERY)
        return Response(f"retry: 50\ndata: {version}\n\n", 200, _NO_STORE, "text/event-stream")

    async def file(request: Request) -> Response:
        return await call(partial(_respond, preview, quote(request.scope["path"])))

    # A name that was rebound to this address must not read unpublished pages.
    hosts = Middleware(TrustedHostMiddleware, allowed_hosts=["127.0.0.1", "localhost"])
    return Starlette(
        routes=[Route(EVENTS_PATH, events), Route("/{path:path}", file)], middleware=[hosts]
    )


def _respond(preview: LivePreview, href: str) -> Response:
    version, address = preview.version(), preview.address
    if (path := address.path_of(href)) is None and href == "/":
        return RedirectResponse(address.href("/"))
    try:
        if path and (shown := preview.at(path)):
            return _with_panel(shown, 200, version)
        if path and (to := preview.planned().redirect_at(path)):
            return RedirectResponse(address.link_to(to))
        if path and preview.at(other := respelled(path.removesuffix("/index.html")) or "/"):
            return RedirectResponse(address.href(other))
        if shown := preview.not_found(path or "/"):
            return _with_panel(shown, 404, version)
    except (InputError, PageError, LedgerUnavailable) as error:
        return _message("This page cannot be made", str(error), 500, version)
    return _message("Not found", "The site has nothing at this address.", 404, version)


def _with_panel(shown: Shown, status: int, version: str) -> Response:
    if not (shown.page or shown.path.endswith(("/", ".html")) or is_list_path(shown.path)):
        return Response(shown.body, status, _NO_STORE, mimetypes.guess_type(shown.path)[0])
    panel = TEMPLATES.get_template("dev_panel.html").render(
        findings=shown.findings, version=version, events=EVENTS_PATH
    )
    body = _BODY_END.sub(lambda end: panel.encode(errors="replace") + end[0], shown.body, count=1)
    return Response(body, status, _NO_STORE, "text/html")


def _message(title: str, text: str, status: int, version: str) -> Response:
    html = TEMPLATES.get_template("dev_message.html").render(title=title, text=text)
    return _with_panel(Shown("/", html.encode(errors="replace")), status, version)
