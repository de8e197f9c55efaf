"""The screen of a site's search figures, and letting a page back into search."""

from starlette.responses import Response

from seo_pipeline.console.trend_chart import chart
from seo_pipeline.console.visit import Visit
from seo_pipeline.domain.errors import InputError
from seo_pipeline.operations import rollback
from seo_pipeline.operations.pages import page_search
from seo_pipeline.operations.pages.page_search import Question
from seo_pipeline.operations.signals import trends
from seo_pipeline.operations.signals.kept_out import kept_out
from seo_pipeline.operations.signals.report import search_report

_ROWS, _MORE_ROWS = 10, 100


def screen(visit: Visit) -> Response:
    asked = Question(type=visit.text("type"), locale=visit.text("locale"))
    visit.workspace.require_type(asked.type)
    limit = _MORE_ROWS if visit.text("more") else _ROWS
    with visit.worker.read() as tx:
        asked = page_search.understood(tx, asked)
        report = search_report(tx, asked.type, asked.locale, limit, most_partitions=limit)
        daily = [] if asked.type or asked.locale else trends.of_site(tx)
    return visit.show(
        "search.html",
        report=report,
        chart=chart(daily, ("clicks", "impressions")),
        asked={"type": asked.type, "locale": asked.locale},
        limit=limit,
        most=_MORE_ROWS,
    )


def release(visit: Visit) -> Response:
    with visit.worker.read() as tx:
        page = visit.page(tx)
        if not kept_out(tx, page.id):  # a screen that is out of date must not undo a pin
            raise InputError(f"No rule keeps {page.name} out of search now.")
    for reason in rollback.release(visit.worker, [page.id]).skipped:
        raise InputError(f"{page.name} was not released: {reason}.")
    return visit.redirect(f"pages/{page.id}")
