"""The screen that finds and lists pages."""

from contextlib import suppress
from dataclasses import replace

from starlette.responses import Response

from seo_pipeline.console.visit import Visit
from seo_pipeline.domain.errors import InputError
from seo_pipeline.operations import page_search


def listing(visit: Visit) -> Response:
    text, status, page_type = map(visit.text, ("q", "status", "type"))
    record = {name: visit.text(name) for name in ("partition", "events", "run", "deploy")}
    if text:
        with suppress(InputError):
            _, page = replace(visit.workspace, sites=[visit.worker.site]).find_page(text)
            return visit.go(f"pages/{page.id}")
    with visit.worker.read() as tx:
        types, depth = page_search.page_counts(tx)
        if text:
            found = page_search.starting_with(tx, text)
        elif record["deploy"]:
            found = page_search.of_deploy(tx, record["deploy"], visit.number("start"))
        elif record["partition"]:
            within = record["partition"], record["events"], record["run"]
            found = page_search.of_partition(tx, *within, visit.number("start"))
        elif status:
            found = page_search.in_status(tx, status, visit.number("start"))
        else:
            page_type = page_type or max(types, key=lambda name: types[name].total())
            found = page_search.of_type(tx, page_type, visit.text("start"))
    chosen = {"q": text, "status": status, "type": page_type, "record": record}
    return visit.show("pages.html", found=found, types=types, depth=depth, **chosen)
