"""The screens that only report: the sites, a site's overview, and what is untranslated."""

from starlette.responses import Response

from seo_pipeline.console import published_chart
from seo_pipeline.console.visit import Visit
from seo_pipeline.domain.jobs import BROKEN, LEASED, Status
from seo_pipeline.operations.locales.locale_status import planned_locales, with_messages
from seo_pipeline.operations.status.report import project_status, status_of


def sites(visit: Visit) -> Response:
    planned = visit.workspace.planned_sites()
    if len(planned) == len(visit.workspace.sites) == 1 and not visit.workspace.project.broken:
        visit.site_name = planned[0].config.name
        return visit.redirect()
    sites = project_status(visit.workspace)
    return visit.show_alone("sites.html", sites=sites, errors=visit.workspace.load_errors())


def screen(visit: Visit) -> Response:
    status = status_of(visit.worker)
    with visit.worker.read() as tx:
        config = tx.site.config
    stages = {stage: _stage(by_status) for stage, by_status in status["stages"].items()}
    return visit.show(
        "overview.html", status=status, config=config, stages=stages, chart=published_chart
    )


def untranslated(visit: Visit) -> Response:
    with visit.worker.read() as tx:
        default = tx.site.config.language
        locales = with_messages(tx.site.snapshot, planned_locales(tx))
    others = {code: locale for code, locale in locales.items() if code != default}
    return visit.show("untranslated.html", locales=others, default=default)


def _stage(by_status: dict[str, int]) -> dict[str, int]:
    groups = {
        "queued": [Status.ELIGIBLE],
        "running": LEASED,
        "waiting": [Status.PENDING],
        "failed": BROKEN,
    }
    return {
        name: sum(by_status.get(status, 0) for status in statuses)
        for name, statuses in groups.items()
    }
