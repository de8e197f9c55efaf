"""Showing a site's pages inside the console, where they can run nothing."""

import mimetypes
from collections.abc import Sequence
from urllib.parse import quote

from starlette.responses import Response

from seo_pipeline.console.access import PREVIEW_POLICY
from seo_pipeline.console.marks import doubted, marked_page
from seo_pipeline.console.visit import Visit
from seo_pipeline.domain.content import Finding
from seo_pipeline.domain.errors import PageError
from seo_pipeline.operations import review
from seo_pipeline.operations.pages.explain import newest_revision
from seo_pipeline.operations.preview import Preview, served_under

_HEADERS = {"content-security-policy": PREVIEW_POLICY}


def browser(visit: Visit) -> Response:
    address = Preview(visit.worker).address
    path = address.path_of(visit.text("at") or address.absolute("/"))
    href = address.href(path or "/")
    origin = address.absolute("/").removesuffix(address.href("/"))
    return visit.show("browse.html", href=href, origin=origin)


def revision(visit: Visit) -> Response:
    """Show a stored revision, or with none the edit that waits to be drafted."""
    revision_id, preview = visit.number("revision"), Preview(visit.worker)
    with visit.worker.read() as tx:
        page = visit.page(tx)
        queued = None if revision_id else review.queued_draft(tx, page, visit.worker)
        revision_id = revision_id or newest_revision(tx, page) or 0
        findings = queued.findings if queued else review.findings_on(tx, revision_id)
    try:
        html = (
            preview.draft(page, queued.revision) if queued else preview.revision(page, revision_id)
        )
    except PageError as error:
        return _page(visit, None, str(error))
    if html is None:
        return _page(visit, None, "This revision has been superseded. Reload to see the new one.")
    return Response(for_decision(visit, html, findings), 200, _HEADERS, "text/html")


def for_decision(visit: Visit, html: bytes, findings: Sequence[Finding]) -> str:
    phrases = doubted(finding._asdict() for finding in findings)
    return marked_page(served_under(visit.url("preview"), html), phrases)


def file(visit: Visit) -> Response:
    preview = Preview(visit.worker)
    path = preview.address.path_of(quote("/" + visit.request.path_params["path"]))
    try:
        body = preview.file(path) if path and "\x00" not in path else None
    except PageError as error:
        return _page(visit, None, str(error))
    if body is not None and path and not path.endswith(("/", ".html")):
        return Response(body, headers=_HEADERS, media_type=mimetypes.guess_type(path)[0])
    return _page(visit, body, "Nothing is published at this address.")


def _page(visit: Visit, html: bytes | None, otherwise: str) -> Response:
    if html is None:
        response = visit.show_alone("no_preview.html", 404, cause=otherwise)
        response.headers.update(_HEADERS)
        return response
    return Response(served_under(visit.url("preview"), html), 200, _HEADERS, "text/html")
