"""Every page of a site, with its URL and state, as a stream."""

from collections.abc import Iterable, Iterator
from typing import TypedDict

from seo_pipeline.content.urls import Address
from seo_pipeline.domain.content import Revision
from seo_pipeline.domain.errors import InputError, suggest
from seo_pipeline.ledger.catalog import page_index
from seo_pipeline.operations.phrases import optional_timestamp
from seo_pipeline.operations.spreadsheet import csv_chunks
from seo_pipeline.operations.workspace import Workspace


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


def of_sites(workspace: Workspace, page_type: str | None) -> SitePages:
    """Pair each site's name with its pages, which are read as they are asked for."""
    types = {name: None for site in workspace.sites for name in site.config.types}
    if page_type is not None and page_type not in types:
        stored = workspace.read_each(lambda tx: page_index.has_type(tx, page_type))
        if not any(stored.values()):
            raise InputError(f"there is no page type {page_type!r}; {suggest(page_type, types)}")
    planned = workspace.ledger.site_names()
    return [
        (name, _pages(workspace, name, page_type) if name in planned else iter(()))
        for name in workspace.site_names
    ]


def _pages(workspace: Workspace, site: str, page_type: str | None) -> Iterator[PageRow]:
    with workspace.ledger.read(site) as tx:
        address = Address(tx.site.config.base_url)
        for kind, key, status, lastmod, path, title, *draft in page_index.every_page(tx, page_type):
            yield PageRow(
                page=f"{kind}/{key}",
                url=address.absolute(path) if path else None,
                title=Revision(*draft).content.title if all(draft) else title,
                status=status,
                lastmod=optional_timestamp(lastmod),
                live=lastmod is not None,
            )


def as_csv(sites: SitePages) -> Iterator[bytes]:
    rows = ([*map(_cell, page.values()), site] for site, pages in sites for page in pages)
    return csv_chunks([*PageRow.__annotations__, "site"], rows)


def _cell(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "" if value is None else str(value)
