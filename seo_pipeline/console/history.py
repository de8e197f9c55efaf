"""The screen of one page: its search figures, its history, and how two revisions differ."""

from starlette.responses import Response

from seo_pipeline.console.diff import marked
from seo_pipeline.console.trend_chart import chart
from seo_pipeline.console.visit import Visit
from seo_pipeline.operations.pages import page_revisions
from seo_pipeline.operations.pages.explain import explain
from seo_pipeline.operations.pages.history_words import narrate
from seo_pipeline.operations.signals import trends


def history(visit: Visit) -> Response:
    old, new = visit.number("from"), visit.number("to")
    with visit.worker.read() as tx:
        page = visit.page(tx)
        explained = explain(tx, page)
        trend = trends.of_page(tx, page.id, explained["history"])
        compared = page_revisions.compare(tx, page, old, new)
    return visit.show(
        "history.html",
        page=explained,
        page_id=page.id,
        steps=narrate(explained["history"]),
        compared=compared,
        trend=trend,
        chart=trend and chart(trend.points, ("clicks", "position"), trend.marks),
        diff=marked(compared.diff),
    )
