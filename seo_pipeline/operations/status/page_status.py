"""One page's report, with the needs of its site under which it may be out of date."""

from seo_pipeline.domain.pages import Page
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.operations.pages.explain import PageReport, explain
from seo_pipeline.operations.status.needs import Need, doubts

DOUBT = "The page may not be as this says."


class PageStatus(PageReport):
    doubts: list[Need]


def page_status(tx: Transaction, page: Page) -> PageStatus:
    return {**explain(tx, page), "doubts": doubts(tx)}
