"""Showing a site's pages inside the console, where they can run nothing."""

import mimetypes
from urllib.parse import quote

from starlette.responses import Response

from seo_pipeline.console.access import PREVIEW_POLICY
from seo_pipeline.console.visit import Visit
from seo_pipeline.domain.errors import PageError
from seo_pipeline.operations.preview import Preview, served_under

_HEADERS = {"content-security-policy": PREVIEW_POLICY}


def browser(visit: Visit) -> Response:
    address = Preview(visit.worker).address
    path = address.path_of(visit.text("at") or address.absolute("/"))
    href = address.href(path or "/")
    origin = address.absolute("/").removesuffix(address.href("/"))
    return visit.show("browse.html", href=href, origin=origin)


def revision(visit: Visit) -> Response:
    with visit.worker.read() as tx:
        page = visit.page(tx)
    try:
        html = Preview(visit.worker).revision(page, visit.number("revision"))
    except PageError as error:
        return _page(visit, None, str(error))
    return _page(visit, html, "This revision has been superseded. Reload to see the new one.")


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
