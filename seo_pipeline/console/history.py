"""The screen of one page's history."""

from starlette.responses import Response

from seo_pipeline.console.visit import Visit
from seo_pipeline.operations.explain import explain


def history(visit: Visit) -> Response:
    with visit.worker.read() as tx:
        page = visit.page(tx)
        explained = explain(tx, page)
    return visit.show("history.html", page=explained, page_id=page.id)
