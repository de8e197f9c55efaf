"""The screen that finds and lists pages, and the same list as a file."""

from dataclasses import asdict, fields
from urllib.parse import quote

from starlette.responses import Response, StreamingResponse

from seo_pipeline.console.visit import Visit
from seo_pipeline.operations.pages import page_list, page_search
from seo_pipeline.operations.pages.page_search import Question


def _question(visit: Visit) -> Question:
    return Question(*(visit.text(field.name) for field in fields(Question)))


def listing(visit: Visit) -> Response:
    asked = _question(visit)
    # A former release's links started a type's list at a key.
    start = visit.number("start") if visit.text("start").isdigit() else 0
    with visit.worker.read() as tx:
        if page := page_search.named(tx, asked.q):
            return visit.redirect(f"pages/{page.id}")
        asked = page_search.understood(tx, asked)
        found = page_search.find(tx, asked, start)
    return visit.show("pages.html", found=found, asked=asdict(asked), start=start)


def export(visit: Visit) -> Response:
    chunks = page_list.export(visit.worker, _question(visit))
    name = quote(f"{visit.site_name}-pages.csv")
    headers = {"Content-Disposition": f"attachment; filename*=UTF-8''{name}"}
    return StreamingResponse(chunks, media_type="text/csv", headers=headers)
