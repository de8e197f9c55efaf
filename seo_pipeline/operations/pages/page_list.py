"""A site's pages, each with its URL and state, as a stream."""

from collections.abc import Container, Iterable, Iterator, Sequence
from functools import cache, partial
from typing import Any, NotRequired, TypedDict

from seo_pipeline.content.urls import Address
from seo_pipeline.domain.batches import batched, chunks
from seo_pipeline.domain.pages import page_name
from seo_pipeline.domain.search import Figures
from seo_pipeline.ledger.outputs import deploys
from seo_pipeline.ledger.search import queries
from seo_pipeline.ledger.signals import figures
from seo_pipeline.ledger.signals.state import Windows
from seo_pipeline.operations.formats import optional_timestamp
from seo_pipeline.operations.pages.page_search import Question, selection_of, understood
from seo_pipeline.operations.pages.spreadsheet import Cell, csv_chunks
from seo_pipeline.operations.phrases import type_and_locale
from seo_pipeline.operations.workspace import Transaction, Worker, Workspace

_PAGES_AT_ONCE = 2000
_COLUMNS = ("page", "url", "title", "status", "lastmod", "live", "site")
_NO_FIGURES = Figures().as_json


class PageRow(TypedDict):
    """A live page shows what is live. Any other shows what it would go out with, if known."""

    page: str
    url: str | None
    title: str | None
    status: str
    """This is its latest job's, so a live page may be `failed` or `ready_for_review`."""
    lastmod: str | None
    live: bool
    search: dict[str, Any]
    type: NotRequired[str]
    locale: NotRequired[str]
    """Only a site with `locales` has these two."""


SitePages = Iterable[tuple[str, Iterator[PageRow]]]


def of_sites(workspace: Workspace, asked: Question) -> SitePages:
    """Pair each site's name with its pages, which are read as they are asked for."""
    workspace.require_type(asked.type)
    planned = workspace.ledger.site_names()
    return [
        (name, _pages(workspace, name, asked) if name in planned else iter(()))
        for name in workspace.site_names
    ]


def sites_with_figures(workspace: Workspace) -> list[str]:
    return [name for name, windows in workspace.read_each(Windows.load).items() if windows.version]


def _pages(workspace: Workspace, site: str, asked: Question) -> Iterator[PageRow]:
    with workspace.ledger.read(site) as tx:
        with_removed = bool(asked.q or asked.status)
        found = queries.every_page(tx, selection_of(tx, asked), with_removed=with_removed)
        undeployed = deploys.undeployed(tx)
        for batch in batched(found, _PAGES_AT_ONCE):
            yield from _rows(tx, batch, undeployed)


def export(worker: Worker, asked: Question) -> Iterator[bytes]:
    """Stream the console's list as CSV. No connection is held while a slow reader is waited for."""
    with worker.read() as tx:
        page_ids = queries.page_ids(tx, selection_of(tx, understood(tx, asked)), 0, None)
        has_locales, has_figures = bool(tx.site.config.locales), bool(Windows.load(tx).version)

    def pages() -> Iterator[PageRow]:
        for some in chunks(page_ids, _PAGES_AT_ONCE):
            with worker.read() as tx:
                batch = list(_rows(tx, queries.describe(tx, some), deploys.undeployed(tx, some)))
            yield from batch

    return as_csv([(worker.site_name, pages())], with_locale=has_locales, with_figures=has_figures)


def _rows(tx: Transaction, found: Sequence[Any], undeployed: Container[int]) -> Iterator[PageRow]:
    config = tx.site.config
    address, of_type = Address(config.base_url), cache(partial(type_and_locale, config))
    search = figures.of_pages(tx, [row[0] for row in found])
    for page_id, page_type, key, _, status, lastmod, path, title, _, missing_at in found:
        row = PageRow(
            page=page_name(page_type, key),
            url=address.absolute(path) if path else None,
            title=title,
            status=status,
            lastmod=optional_timestamp(lastmod),
            live=lastmod is not None and not missing_at and page_id not in undeployed,
            search=search[page_id].as_json if search else _NO_FIGURES,
        )
        yield {**row, **of_type(page_type)} if config.locales else row


def as_csv(sites: SitePages, *, with_locale: bool, with_figures: bool) -> Iterator[bytes]:
    columns = [*_COLUMNS, *["locale"] * with_locale, *Figures._fields * with_figures]
    rows = ({**page, **page["search"], "site": site} for site, pages in sites for page in pages)
    return csv_chunks(columns, ([_cell(row.get(name)) for name in columns] for row in rows))


def _cell(value: Cell | list[str] | None) -> Cell:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list):
        return " | ".join(value)
    return "" if value is None else value
