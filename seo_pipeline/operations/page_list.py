"""A site's pages, each with its URL and state, as a stream."""

from collections.abc import Container, Iterable, Iterator
from typing import Any, TypedDict

from seo_pipeline.content.urls import Address
from seo_pipeline.domain.errors import InputError, suggest
from seo_pipeline.ledger.outputs import deploys
from seo_pipeline.ledger.search import queries
from seo_pipeline.operations.page_search import Question, selection_of
from seo_pipeline.operations.phrases import optional_timestamp
from seo_pipeline.operations.spreadsheet import csv_chunks
from seo_pipeline.operations.workspace import Transaction, Worker, Workspace

_PAGES_AT_ONCE = 2000


class PageRow(TypedDict):
    """A live page shows what is live. Any other shows what it would go out with, if known."""

    page: str
    url: str | None
    title: str | None
    status: str
    """This is its latest job's, so a live page may be `failed` or `ready_for_review`."""
    lastmod: str | None
    live: bool


SitePages = Iterable[tuple[str, Iterator[PageRow]]]


def of_sites(workspace: Workspace, asked: Question) -> SitePages:
    """Pair each site's name with its pages, which are read as they are asked for."""
    types = {name: None for site in workspace.sites for name in site.config.types}
    if asked.type and asked.type not in types:
        stored = workspace.read_each(lambda tx: queries.has_type(tx, asked.type))
        if not any(stored.values()):
            raise InputError(f"there is no page type {asked.type!r}; {suggest(asked.type, types)}")
    planned = workspace.ledger.site_names()
    return [
        (name, _pages(workspace, name, asked) if name in planned else iter(()))
        for name in workspace.site_names
    ]


def _pages(workspace: Workspace, site: str, asked: Question) -> Iterator[PageRow]:
    with workspace.ledger.read(site) as tx:
        with_removed = bool(asked.q or asked.status)
        found = queries.every_page(tx, selection_of(tx, asked), with_removed=with_removed)
        yield from _rows(tx, found, deploys.undeployed(tx))


def export(worker: Worker, asked: Question) -> Iterator[bytes]:
    """Stream the console's list as CSV. No connection is held while a slow reader is waited for."""
    with worker.read() as tx:
        page_ids = queries.page_ids(tx, selection_of(tx, asked), 0, None)

    def pages() -> Iterator[PageRow]:
        for start in range(0, len(page_ids), _PAGES_AT_ONCE):
            some = page_ids[start : start + _PAGES_AT_ONCE]
            with worker.read() as tx:
                batch = list(_rows(tx, queries.describe(tx, some), deploys.undeployed(tx, some)))
            yield from batch

    return as_csv([(worker.site_name, pages())])


def _rows(tx: Transaction, found: Iterable[Any], undeployed: Container[int]) -> Iterator[PageRow]:
    address = Address(tx.site.config.base_url)
    for page_id, page_type, key, _, status, lastmod, path, title, _, missing_at in found:
        yield PageRow(
            page=f"{page_type}/{key}",
            url=address.absolute(path) if path else None,
            title=title,
            status=status,
            lastmod=optional_timestamp(lastmod),
            live=lastmod is not None and not missing_at and page_id not in undeployed,
        )


def as_csv(sites: SitePages) -> Iterator[bytes]:
    rows = ([*map(_cell, page.values()), site] for site, pages in sites for page in pages)
    return csv_chunks([*PageRow.__annotations__, "site"], rows)


def _cell(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "" if value is None else str(value)
