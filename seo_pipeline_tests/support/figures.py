"""Search figures, stored as any source would store them."""

from datetime import timedelta

from seo_pipeline.domain.search import Origin, Query, day_of
from seo_pipeline.ledger.signals import figures
from seo_pipeline.stages.search.sync import recording


def today(driver):
    with driver.read() as tx:
        return day_of(tx.now)


def give(project, driver, latest, before=None, *, ended=2, capped=(), queries=None):
    """Store 56 days. Each mapping has a path's daily (clicks, impressions, position).

    The last day is `ended` days ago, and `capped` counts back from it.
    """
    last = today(driver) - timedelta(ended)
    with recording(driver.worker()) as recorder:
        for age in range(28 if before is None else 56):
            daily = latest if age < 28 else before
            rows = [(project.base_url + path, *amounts) for path, amounts in daily.items()]
            whole = age not in capped
            recorder.day(last - timedelta(age), rows, Origin.CONSOLE, is_whole=whole, is_final=True)
        if queries:
            found = {
                project.base_url + path: [Query(text, 9 - n, 90, 5) for n, text in enumerate(own)]
                for path, own in queries.items()
            }
            recorder.queries(zip(recorder.ids(found), found.values(), strict=True), is_whole=True)


def figures_of(driver, name):
    page = driver.page(name)
    with driver.read() as tx:
        return figures.of_pages(tx, [page.id]).get(page.id)
