"""One request as a screen sees it: its site, its reviewer, its fields, and how to answer."""

import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any
from urllib.parse import quote, unquote, urlencode

from markupsafe import Markup
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import QueryParams
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from seo_pipeline.console.access import address_of
from seo_pipeline.console.templating import TEMPLATES
from seo_pipeline.content.locales.languages import direction
from seo_pipeline.domain.errors import InputError, LedgerUnavailable
from seo_pipeline.domain.pages import Page
from seo_pipeline.operations.pages import page_search
from seo_pipeline.operations.status import report
from seo_pipeline.operations.workspace import Transaction, Worker, Workspace

NAME_COOKIE = "seo_pipeline_reviewer"
_LARGEST_FORM = 20_000_000
_WHOLE_NUMBER = re.compile(r"[0-9]{1,18}")


def _in_language(code: str) -> Markup:
    return Markup('lang="%s" dir="%s"') % (code, direction(code))


def _in_any_language(_code: str) -> Markup:
    return Markup('dir="auto"')


@dataclass(frozen=True)
class Settings:
    workspace: Workspace
    by: str
    """Decisions carry this name until a visitor gives another."""
    dagster_url: str | None
    token: str | None


def whole_number(name: str, text: str) -> int:
    if not _WHOLE_NUMBER.fullmatch(text):
        raise InputError(f"{name} must be a whole number, not {text!r}")
    return int(text)


class Visit:
    def __init__(self, request: Request, fields: QueryParams) -> None:
        self.request = request
        self.fields = fields
        """These are the form of a POST, or else the query."""
        self.settings: Settings = request.app.state.settings
        self.workspace: Workspace = self.settings.workspace
        self.site_name: str = request.path_params.get("site", "")

    def text(self, name: str) -> str:
        return self.fields.get(name, "").replace("\r\n", "\n").replace("\x00", "").strip()

    def number(self, name: str) -> int:
        return whole_number(name, self.text(name) or "0")

    @property
    def reviewer(self) -> str:
        posted = self.text("by") if self.request.method == "POST" else ""
        name = posted or unquote(self.request.cookies.get(NAME_COOKIE, "")).replace("\x00", "")
        return " ".join(name.split())[:100] or self.settings.by

    @property
    def address(self) -> str:
        return address_of(self.request)

    @cached_property
    def worker(self) -> Worker:
        for worker in self.workspace.workers(self.reviewer):
            if worker.site_name == self.site_name:
                return worker
        raise HTTPException(404, f"No site named {self.site_name!r} has been run yet.")

    def page(self, tx: Transaction, given: str | None = None) -> Page:
        """Return the page with this id, by default that of the URL."""
        page_id = whole_number("a page's id", given or self.request.path_params.get("page", ""))
        if page := page_search.page_by_id(tx, page_id):
            return page
        raise HTTPException(404, f"{self.site_name} has no such page.")

    def url(self, path: str = "", **query: object) -> str:
        """Make a URL within this site's part of the console."""
        given = urlencode({name: value for name, value in query.items() if value})
        return f"/sites/{quote(self.site_name)}/{path}" + (f"?{given}" if given else "")

    def redirect(self, path: str = "", **query: object) -> Response:
        return RedirectResponse(self.url(path, **query), 303)

    def show(self, template: str, code: int = 200, /, **values: Any) -> Response:
        """Render a screen of this site, with its navigation."""
        with self.worker.read() as tx:
            navigation = report.navigation(tx)
        navigation["sites"] = [site.config.name for site in self.workspace.planned_sites()]
        # These are the attributes of an element that holds a page's own text.
        lang = _in_language if navigation["has_locales"] else _in_any_language
        return self.show_alone(template, code, navigation=navigation, lang=lang, **values)

    def show_alone(self, template: str, code: int = 200, /, **values: Any) -> Response:
        """Render a screen without a site's navigation, and so without reading the ledger."""
        shared = {"visit": self, "url": self.url, "dagster": self.settings.dagster_url}
        shared["environment"] = self.workspace.ledger.environment
        html = TEMPLATES.get_template(template).render({"navigation": None}, **shared, **values)
        return HTMLResponse(html.encode(errors="replace"), code)


def endpoint(screen: Callable[[Visit], Response]) -> Callable[[Request], Awaitable[Response]]:
    """Run a screen off the event loop, and turn what stops it into a page that says why."""

    def answer(visit: Visit) -> Response:
        try:
            return screen(visit)
        except HTTPException as error:
            code, heading, cause = error.status_code, "Not found", error.detail
        except InputError as error:
            code, heading, cause = 400, "That cannot be done", str(error)
        except LedgerUnavailable as error:
            code, heading, cause = 503, "Try again shortly", str(error)
        return visit.show_alone("message.html", code, heading=heading, lines=[cause])

    async def handle(request: Request) -> Response:
        fields = await _form(request) if request.method == "POST" else request.query_params
        return await run_in_threadpool(answer, Visit(request, fields))

    return handle


async def _form(request: Request) -> QueryParams:
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > _LARGEST_FORM:
            raise HTTPException(413, f"A form may hold {_LARGEST_FORM:,} bytes at most.")
    return QueryParams(body.decode(errors="replace"))
