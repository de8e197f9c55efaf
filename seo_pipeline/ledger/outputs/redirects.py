"""The redirects that a site declares, as its latest plan resolved them.

A row names its target by page id, so a deploy finds the live path by one join. A moved page's old
paths are not here: they stay in `objects`, as that page's.
"""

from collections.abc import Collection, Iterable
from typing import NamedTuple

import sqlalchemy as sa

from seo_pipeline.domain.files import LIST, SITE
from seo_pipeline.domain.pages import page_name
from seo_pipeline.ledger.db.expressions import published
from seo_pipeline.ledger.db.schema import objects, pages, publications, redirects, sites
from seo_pipeline.ledger.db.transaction import Transaction


class Redirect(NamedTuple):
    path: str
    to_page_id: int | None
    to: str | None
    """For a target that is no page: a path within the site, or an outside URL."""
    page_id: int | None = None
    """This is set if no setting declares it: for a page whose URL it was, or `SITE` if adopted."""
    is_line: bool = False
    """A line ends when deleted, as does what a redirecting row declares. A page's alias stays."""


_COLUMNS = [redirects.c[name] for name in Redirect._fields]


def every(tx: Transaction) -> dict[str, Redirect]:
    query = sa.select(*_COLUMNS).where(tx.in_site(redirects))
    return {row[0]: Redirect(*row) for row in tx.stream(query)}


def exist(tx: Transaction) -> bool:
    return tx.exists(redirects, tx.in_site(redirects))


def save(tx: Transaction, batch: Iterable[Redirect]) -> None:
    tx.upsert(redirects, ["site_id", *Redirect._fields], [(tx.site.id, *row) for row in batch])


def delete(tx: Transaction, paths: Collection[str]) -> None:
    tx.delete(redirects.c.path, paths, tx.in_site(redirects))


def declared_at(tx: Transaction, paths: Collection[str]) -> set[str]:
    query = sa.select(redirects.c.path).where(tx.in_site(redirects))
    return set(tx.scalars(query.where(tx.among(redirects.c.path, paths))))


def former_urls(tx: Transaction, page_ids: Collection[int] | None = None) -> list[str]:
    """List the paths that no setting declares, or only those that these pages had."""
    query = sa.select(redirects.c.path).where(
        tx.in_site(redirects), redirects.c.page_id.is_not(None)
    )
    return tx.scalars(
        query if page_ids is None else query.where(tx.among(redirects.c.page_id, page_ids))
    )


def page_at(tx: Transaction, path: str) -> int | None:
    """Return the page that had this URL, or else the one that it leads to."""
    either = sa.func.coalesce(sa.func.nullif(redirects.c.page_id, SITE), redirects.c.to_page_id)
    found: int | None = tx.scalar(
        sa.select(either).where(tx.in_site(redirects), redirects.c.path == path)
    )
    return found


def leading_to(tx: Transaction, page_ids: Collection[int]) -> list[str]:
    return tx.scalars(sa.select(redirects.c.path).where(tx.among(redirects.c.to_page_id, page_ids)))


def targets(tx: Transaction, paths: Collection[str]) -> dict[str, str | None]:
    """Return where each leads now. That is nowhere while its page is not published."""
    leads_to = sa.func.coalesce(publications.c.path, redirects.c.to)
    live = published(tx, redirects.c.to_page_id)
    query = sa.select(redirects.c.path, leads_to).outerjoin(publications, live)
    return dict(tx.stream(query.where(tx.in_site(redirects), tx.among(redirects.c.path, paths))))


def led_to(tx: Transaction, paths: Collection[str]) -> set[str]:
    """Select the paths, of things other than pages, that some redirect leads to."""
    query = sa.select(redirects.c.to).where(tx.in_site(redirects), tx.among(redirects.c.to, paths))
    return set(tx.scalars(query))


def in_production(tx: Transaction, site: str) -> dict[str, tuple[str | None, str | None]]:
    """Map each path that production has or had to the name of its page, or else to a `to`."""
    own = tx.first(sa.select(sites.c.id, sites.c.target_id).where(sites.c.name == site))
    if own is None:
        return {}
    named = pages.c.type, pages.c.key, sa.null()
    planned = sa.select(pages.c.path, *named).where(pages.c.site_id == own.id)
    written = sa.select(objects.c.path, *named).join(pages, pages.c.id == objects.c.page_id)
    written = written.where(objects.c.target_id == own.target_id, objects.c.kind != LIST)
    former = sa.select(redirects.c.path, *named[:2], redirects.c.to)
    former = former.outerjoin(pages, pages.c.id == redirects.c.to_page_id)
    former = former.where(redirects.c.site_id == own.id, redirects.c.page_id.is_not(None))
    return {
        path: (page_type and page_name(page_type, key), to)
        for query in (planned, written, former)
        for path, page_type, key, to in tx.stream(query)
    }
