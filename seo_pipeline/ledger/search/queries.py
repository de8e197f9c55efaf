"""Finds and counts pages by their words, type, status and findings."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import sqlalchemy as sa

from seo_pipeline.domain import search_text
from seo_pipeline.domain.jobs import Status
from seo_pipeline.ledger.db import text_index
from seo_pipeline.ledger.db.expressions import published
from seo_pipeline.ledger.db.schema import (
    IS_UNFINISHED,
    jobs,
    listings,
    missing_pages,
    pages,
    publications,
)
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.queue.jobs import LATEST

REMOVED = "removed"
"""A page is listed under this status once its removal has succeeded."""
_FINISHED = (Status.SUCCEEDED, REMOVED)


@dataclass(frozen=True)
class Selection:
    """Which pages to list. What is empty selects all."""

    folded: str = ""
    """Each word of this folded text must start a word of the page."""
    is_path: bool = False
    """If set, one of the page's paths must also start with that text."""
    page_ids: Collection[int] | None = None
    types: Collection[str] | None = None
    status: str = ""
    finding: str = ""

    @property
    def is_search(self) -> bool:
        return bool(self.folded) or self.page_ids is not None


class Group(NamedTuple):
    type: str
    status: str
    checks: tuple[str, ...]


def _matching(tx: Transaction, which: Selection, *columns: Any) -> Any:
    # The sums keep the planner on the text index or in order, and off the site's own index.
    query = sa.select(*columns).select_from(listings).where(listings.c.site_id + 0 == tx.site.id)
    if which.folded:
        if not tx.postgresql:
            query = query.join(text_index.FTS, text_index.FTS.c.rowid + 0 == listings.c.page_id)
        terms = search_text.terms(which.folded)
        if which.is_path:  # its last word may be a letter, which is slow to look up
            terms = terms[:-1] or terms
        query = query.where(text_index.matches(tx.connection, terms))
    if which.is_path:
        query = query.where(listings.c.folded_paths.contains(f"|{which.folded}"))
    if which.page_ids is not None:
        query = query.where(tx.among(listings.c.page_id, which.page_ids))
    if which.types is not None:
        query = query.where(listings.c.type.in_(which.types))
    if which.finding:
        query = query.where(
            (listings.c.checks + "|").contains(f"|{which.finding}|", autoescape=True)
        )
    open_jobs = sa.select(jobs.c.page_id).where(IS_UNFINISHED, tx.in_site(jobs)).correlate(None)
    if which.status in _FINISHED:
        is_open = sa.exists().where(IS_UNFINISHED, jobs.c.page_id == listings.c.page_id)
        query = query.where(listings.c.removed == (which.status == REMOVED))
        query = query.where(~is_open.correlate(listings))
    elif which.status:
        page_id = listings.c.page_id + 0 if which.folded else listings.c.page_id
        query = query.where(page_id.in_(open_jobs.where(jobs.c.status == which.status)))
    return query


def _order(which: Selection) -> list[Any]:
    """Rank an exact title, an exact key, then titles that have the words, shortest first."""
    if not which.folded:
        return [listings.c.page_id]
    title = listings.c.folded_title
    rank = sa.case(
        (title == which.folded, 0),
        (listings.c.folded_key == which.folded, 1),
        (sa.and_(*(title.contains(word) for word in which.folded.split()[:8])), 2),
        else_=3,
    )
    return [rank, sa.func.length(title), listings.c.page_id]


def page_ids(tx: Transaction, which: Selection, skip: int, limit: int | None) -> list[int]:
    query = _matching(tx, which, listings.c.page_id).order_by(*_order(which))
    return tx.scalars(query.offset(skip).limit(limit))


def groups(tx: Transaction, which: Selection, most: int | None) -> Counter[Group]:
    """Count at `most` so many pages of a search, whatever their type, status and findings."""
    by = listings.c.type, listings.c.removed, listings.c.checks
    if which.is_search:
        searched = replace(which, types=None, status="", finding="")
        hits = _matching(tx, searched, listings.c.page_id, *by).limit(most).subquery()
        joined = hits.outerjoin(jobs, (jobs.c.page_id == hits.c.page_id) & IS_UNFINISHED)
        kinds = *(hits.c[column.name] for column in by), jobs.c.status
        rows = list(
            tx.rows(sa.select(*kinds, sa.func.count()).select_from(joined).group_by(*kinds))
        )
    else:
        is_open = (jobs.c.page_id == listings.c.page_id) & IS_UNFINISHED
        # Most pages have no open job, so they are counted from an index and those subtracted.
        every = sa.select(*by, sa.null(), sa.func.count()).where(tx.in_site(listings))
        query = sa.select(*by, jobs.c.status, sa.func.count()).join_from(jobs, listings, is_open)
        unfinished = tx.rows(query.where(tx.in_site(jobs)).group_by(*by, jobs.c.status))
        rows = [*tx.rows(every.group_by(*by)), *unfinished]
        rows += [(*row[:3], None, -row[4]) for row in unfinished]
    found: Counter[Group] = Counter()
    for page_type, removed, checks, status, count in rows:
        found[Group(page_type, status or _FINISHED[removed], tuple(checks.split("|")[1:]))] += count
    return +found


def _described(tx: Transaction, query: Any) -> Any:
    """Add to a query of listings what a list shows of each page."""
    live = publications.c
    is_gone = pages.c.removed & (jobs.c.status == Status.SUCCEEDED)
    return (
        query.add_columns(pages.c.type, pages.c.key, listings.c.title.label("newest_title"))
        .add_columns(sa.case((is_gone, REMOVED), else_=jobs.c.status).label("status"))
        .add_columns(live.lastmod, sa.func.coalesce(live.path, pages.c.path).label("path"))
        .add_columns(sa.func.coalesce(live.title, listings.c.title).label("title"))
        .add_columns(listings.c.checks, missing_pages.c.at.label("missing_at"))
        .join(pages, pages.c.id == listings.c.page_id)
        .join(jobs, LATEST.onclause)
        .outerjoin(publications, published(tx, pages.c.id))
        .outerjoin(missing_pages, missing_pages.c.page_id == live.page_id)
    )


def describe(tx: Transaction, ids: Sequence[int]) -> list[Any]:
    """Return what a list shows of these pages, in their order."""
    query = _described(tx, _matching(tx, Selection(page_ids=ids), listings.c.page_id))
    found = {row[0]: row for row in tx.rows(query)}
    return [found[page_id] for page_id in ids]


def every_page(tx: Transaction, which: Selection, *, with_removed: bool) -> Iterator[Any]:
    """Stream pages by type and key, or the best matches first."""
    query = _described(tx, _matching(tx, which, listings.c.page_id))
    if not with_removed:
        query = query.where(~pages.c.removed | publications.c.page_id.is_not(None))
    order = _order(which) if which.folded else [pages.c.type, pages.c.key]
    return tx.stream(query.order_by(*order))
