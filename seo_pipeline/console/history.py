"""The screen of one page's history, with the difference between two of its revisions."""

from starlette.responses import Response

from seo_pipeline.console.diff import marked
from seo_pipeline.console.visit import Visit
from seo_pipeline.operations import page_revisions
from seo_pipeline.operations.explain import explain
from seo_pipeline.operations.history_words import narrate


def history(visit: Visit) -> Response:
    old, new = visit.number("from"), visit.number("to")
    with visit.worker.read() as tx:
        page = visit.page(tx)
        explained = explain(tx, page)
        compared = page_revisions.compare(tx, page, old, new)
    return visit.show(
        "history.html",
        page=explained,
        page_id=page.id,
        steps=narrate(explained["history"]),
        compared=compared,
        diff=marked(compared.diff),
    )
