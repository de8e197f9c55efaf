"""The screens that only report: the sites, a site's overview, page lookup and a page's history."""

from contextlib import suppress
from dataclasses import replace

from starlette.responses import Response

from seo_pipeline.console.visit import Visit
from seo_pipeline.domain.errors import InputError
from seo_pipeline.domain.jobs import BROKEN, LEASED, Status
from seo_pipeline.operations import page_search
from seo_pipeline.operations.explain import explain
from seo_pipeline.operations.status import project_status, site_status


def sites(visit: Visit) -> Response:
    planned = visit.workspace.planned_sites()
    if len(planned) == len(visit.workspace.sites) == 1 and not visit.workspace.project.broken:
        visit.site_name = planned[0].config.name
        return visit.go()
    sites = project_status(visit.workspace)
    return visit.show_alone("sites.html", sites=sites, errors=visit.workspace.load_errors())


def overview(visit: Visit) -> Response:
    with visit.worker.read() as tx:
        status, config = site_status(tx), tx.site.config
    stages = {stage: _stage(by_status) for stage, by_status in status["stages"].items()}
    return visit.show("overview.html", status=status, config=config, stages=stages)


def _stage(by_status: dict[str, int]) -> dict[str, int]:
    groups = {
        "queued": [Status.ELIGIBLE],
        "running": LEASED,
        "waiting": [Status.PENDING],
        "failed": BROKEN,
    }
    return {name: sum(by_status.get(status, 0) for status in own) for name, own in groups.items()}


def pages(visit: Visit) -> Response:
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


def history(visit: Visit) -> Response:
    with visit.worker.read() as tx:
        page = visit.page(tx)
        explained = explain(tx, page)
    return visit.show("history.html", page=explained, page_id=page.id)
