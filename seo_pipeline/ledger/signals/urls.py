"""The URLs that search knows of, the page that each is or was, and their crawls and queries."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

import sqlalchemy as sa

from seo_pipeline.content.site_paths import site_paths
from seo_pipeline.content.urls import respelled
from seo_pipeline.domain.batches import chunks
from seo_pipeline.domain.digests import compact_json
from seo_pipeline.domain.files import LIST, PAGE, REDIRECT, SITE
from seo_pipeline.domain.search import Query
from seo_pipeline.ledger.db.schema import objects, pages, redirects, search_urls
from seo_pipeline.ledger.db.transaction import Transaction

MOST_STRAYS = 5000
"""Anyone can ask for any URL in a crawler's name, so only this many that match no page are kept."""
_ANSWERED = (200, 304)


class Crawl(NamedTuple):
    """A URL's last crawl."""

    at: float
    status: int
    read_before: float | None = None

    @property
    def read_at(self) -> float | None:
        """A crawler that was redirected or refused has not read the page."""
        return self.at if self.status in _ANSWERED else self.read_before

    def merged(self, other: "Crawl | None") -> "Crawl":
        """The result is the same in any order, and however often one is merged."""
        other = other or self
        read_at = max(self.read_at or 0, other.read_at or 0) or None
        return Crawl(*max(self[:2], other[:2]), read_at)


class Inspection(NamedTuple):
    indexed: bool | None
    coverage: str | None
    canonical: str | None
    crawled_at: float | None


def ids_of(tx: Transaction, urls: Collection[str]) -> dict[str, int]:
    """Return each URL's id, and store those that are new. `rematched` finds their pages."""
    named = tx.in_site(search_urls), tx.among(search_urls.c.url, urls)
    query = sa.select(search_urls.c.url, search_urls.c.id).where(*named)
    found: dict[str, int] = dict(tx.rows(query)) if urls else {}
    missing = [url for url in urls if url not in found]
    new = dict(zip(missing, tx.new_ids(search_urls, len(missing)), strict=True))
    tx.insert(search_urls, ["url", "id", "site_id"], [(*row, tx.site.id) for row in new.items()])
    return found | new


def save_crawls(tx: Transaction, crawls: Mapping[int, Crawl]) -> None:
    """Each URL keeps its latest, so a log may be read any number of times and in any order."""
    columns = ["crawled_at", "status", "read_at"]
    query = sa.select(search_urls.c.id, *(search_urls.c[name] for name in columns))
    rows = tx.rows(query.where(tx.among(search_urls.c.id, crawls)))
    known = {n: Crawl(*own) for n, *own in rows if own[0] is not None}
    merged = {n: crawl.merged(known.get(n)) for n, crawl in crawls.items()}
    changed = [(*crawl, n) for n, crawl in merged.items() if crawl != known.get(n)]
    tx.update(search_urls, columns, ["id"], changed)


def strays_since(tx: Transaction) -> float:
    """Return a time since which at most `MOST_STRAYS` URLs that match no page were crawled."""
    at = search_urls.c.crawled_at
    loose = tx.in_site(search_urls), search_urls.c.page_id.is_(None), at.is_not(None)
    surplus = tx.scalar(
        sa.select(at).where(*loose).order_by(at.desc()).offset(MOST_STRAYS).limit(1)
    )
    return float(surplus + 1) if surplus else 0.0


def save_inspection(tx: Transaction, url_id: int, found: Inspection) -> None:
    columns = ["inspected_at", "indexed", "coverage", "canonical"]
    tx.update(search_urls, columns, ["id"], [(tx.now, *found[:3], url_id)])
    if found.crawled_at:
        save_crawls(tx, {url_id: Crawl(found.crawled_at, 200)})


def packed(queries: Sequence[Query]) -> bytes:
    return compact_json(list(map(tuple, queries)))


def replace_queries(tx: Transaction, queries: Mapping[int, bytes]) -> bool:
    """Take each URL's `packed` queries, and return whether any differ from what was stored."""
    had = tx.in_site(search_urls), search_urls.c.queries.is_not(None)
    changes: dict[int, bytes | None] = dict(queries)
    for url_id, stored in tx.stream(sa.select(search_urls.c.id, search_urls.c.queries).where(*had)):
        if changes.setdefault(url_id, None) == stored:
            del changes[url_id]
    for batch in chunks(list(changes), 5000):
        tx.update(search_urls, ["queries"], ["id"], [(changes[n], n) for n in batch])
    return bool(changes)


def rematched(tx: Transaction, *, only_loose: bool) -> dict[int, tuple[int | None, int | None]]:
    """Return, by id, each URL whose page is now another, with the former page and the new one.

    A loose URL has no page, or one that has been removed.
    """
    query = sa.select(search_urls.c.id, search_urls.c.url, search_urls.c.page_id)
    query = query.where(tx.in_site(search_urls), search_urls.c.url.startswith("/"))
    if only_loose:
        removed = sa.select(pages.c.id).where(tx.in_site(pages), pages.c.removed)
        query = query.where(search_urls.c.page_id.is_(None) | search_urls.c.page_id.in_(removed))
    found = tx.rows(query)
    owners = pages_at(tx, [url for _, url, _ in found])
    return {n: (was, owners.get(url)) for n, url, was in found if owners.get(url) != was}


def save_matches(tx: Transaction, page_ids: Mapping[int, int | None]) -> None:
    tx.update(search_urls, ["page_id"], ["id"], [(page, n) for n, page in page_ids.items()])


def pages_at(tx: Transaction, paths: Collection[str]) -> dict[str, int]:
    """Find the page that a visitor to each path would reach, in any spelling that hosts serve."""
    found = _pages_at(tx, paths)
    for spell in (respelled, lambda path: path.removesuffix("index.html")):
        others = {spell(path): path for path in paths if path not in found}
        found |= {others[path]: page_id for path, page_id in _pages_at(tx, others).items()}
    return found


def _pages_at(tx: Transaction, paths: Collection[str]) -> dict[str, int]:
    found: dict[str, int] = {}
    kept = ~pages.c.removed
    written = sa.select(objects.c.path, pages.c.id).join(pages, pages.c.id == objects.c.page_id)
    leads_to = sa.func.coalesce(redirects.c.to_page_id, SITE)
    queries: list[Any] = [
        sa.select(pages.c.path, pages.c.id).where(tx.in_site(pages), kept),
        sa.select(redirects.c.path, leads_to).where(tx.in_site(redirects)),
        written.where(tx.at_target(objects), objects.c.kind.in_([PAGE, REDIRECT, LIST]), kept),
        sa.select(objects.c.path, objects.c.page_id).where(
            tx.at_target(objects), objects.c.page_id == SITE
        ),
    ]
    for query in queries:
        if left := [path for path in paths if path not in found]:
            found.update(tx.rows(query.where(tx.among(query.selected_columns[0], left))))
    return dict.fromkeys(site_paths(tx.site.snapshot).intersection(paths), SITE) | found
