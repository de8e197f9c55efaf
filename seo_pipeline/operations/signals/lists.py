"""The pages and the URLs that someone should look at."""

from typing import Any, TypedDict

from seo_pipeline.content.urls import Address
from seo_pipeline.domain.pages import page_name
from seo_pipeline.ledger.db.expressions import Types
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.outputs import publications
from seo_pipeline.ledger.signals import figures, report, report_urls
from seo_pipeline.ledger.signals.report import Listed
from seo_pipeline.ledger.signals.state import Windows
from seo_pipeline.operations.formats import optional_timestamp
from seo_pipeline.operations.phrases import type_and_locale
from seo_pipeline.operations.reports import OfType

_OLDEST_COMPARED = 500
"""A page's age is read from its history, which is too slow to do for every page of a site."""


class ListedPage(OfType):
    page: str
    page_id: int
    title: str
    url: str
    search: dict[str, Any]


class PageList(TypedDict):
    total: int | None
    """This is None if the figures could not put a page on the list."""
    pages: list[ListedPage]


class ListedUrl(TypedDict):
    url: str
    clicks: int | None
    impressions: int | None
    clicks_before: int | None
    impressions_before: int | None
    status: int | None
    """This is what a crawler was last answered."""
    last_crawled: str | None


class UrlList(TypedDict):
    total: int
    urls: list[ListedUrl]


class Lists(TypedDict):
    falling: PageList
    close_to_page_one: PageList
    never_seen: PageList
    kept_out: PageList
    """A rule keeps these `noindex`."""
    unmatched: UrlList
    other_hosts: UrlList
    """These lie outside `base_url`. Neither list of URLs is narrowed by type or locale."""


def lists(tx: Transaction, windows: Windows, types: Types, limit: int) -> Lists:
    never_seen = _described(tx, report.never_seen(tx, types, max(limit, _OLDEST_COMPARED)))
    never_seen["pages"].sort(key=lambda page: -(page["search"]["days_live"] or 0))
    del never_seen["pages"][limit:]
    falling = _described(tx, report.falling(tx, types, limit))
    close = _described(tx, report.close_to_page_one(tx, types, limit))
    for listed, is_known in (
        (falling, windows.days and windows.days_before),
        (close, windows.days),
        (never_seen, windows.of_unseen.impressions is not None),
    ):
        if not (listed["total"] or is_known):
            listed["total"] = None
    return {
        "falling": falling,
        "close_to_page_one": close,
        "never_seen": never_seen,
        "kept_out": _described(tx, report.kept_out(tx, types, limit)),
        "unmatched": _urls(tx, windows, limit, is_own=True),
        "other_hosts": _urls(tx, windows, limit, is_own=False),
    }


def _described(tx: Transaction, listed: Listed) -> PageList:
    config, address = tx.site.config, Address(tx.site.config.base_url)
    labels, found = publications.labels(tx, listed.page_ids), figures.of_pages(tx, listed.page_ids)
    pages = [
        ListedPage(
            page=page_name(label.type, label.key),
            page_id=label.page_id,
            **type_and_locale(config, label.type),
            title=label.title,
            url=address.absolute(label.path),
            search=found[label.page_id].as_json,
        )
        for label in map(labels.__getitem__, listed.page_ids)
    ]
    return {"total": listed.total, "pages": pages}


def _urls(tx: Transaction, windows: Windows, limit: int, *, is_own: bool) -> UrlList:
    address, unseen = Address(tx.site.config.base_url), windows.of_unseen
    total, rows = report_urls.unmatched(tx, limit, is_own=is_own)

    def amount(row: Any, name: str) -> int | None:
        stored = getattr(row, name)
        return getattr(unseen, name) if stored is None else round(stored)  # type: ignore[no-any-return]

    urls = [
        ListedUrl(
            url=address.absolute(row.url) if is_own else row.url,
            clicks=amount(row, "clicks"),
            impressions=amount(row, "impressions"),
            clicks_before=amount(row, "clicks_before"),
            impressions_before=amount(row, "impressions_before"),
            status=row.status,
            last_crawled=optional_timestamp(row.crawled_at),
        )
        for row in rows
    ]
    return {"total": total, "urls": urls}
