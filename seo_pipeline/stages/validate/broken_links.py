"""Finds which of the paths that pages link to lead nowhere."""

from collections.abc import Callable, Collection, Container
from functools import lru_cache

from seo_pipeline.config.site import SiteConfig
from seo_pipeline.config.snapshot import Snapshot
from seo_pipeline.content.checks.quality import finding
from seo_pipeline.content.site_paths import site_paths
from seo_pipeline.content.urls import respelled
from seo_pipeline.domain.content import Finding
from seo_pipeline.domain.files import STATIC
from seo_pipeline.domain.wording import listed
from seo_pipeline.ledger.catalog import pages
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.outputs import objects, redirects

_site_paths = lru_cache(maxsize=8)(site_paths)


def broken_paths(tx: Transaction, paths: Collection[str]) -> set[str]:
    """Return the paths at which the site has no planned page, redirect or file."""
    return unanswered(tx.site.snapshot, paths, lambda unknown: _in_ledger(tx, unknown))


def unanswered(
    snapshot: Snapshot, paths: Collection[str], of_pages: Callable[[set[str]], Container[str]]
) -> set[str]:
    """`of_pages` says which of some paths are pages'."""
    config = snapshot.config
    answered = _site_paths(snapshot)
    spellings = {path: {path, _as_served(path, config)} for path in paths}
    if unknown := set().union(*spellings.values()) - answered:
        answered = answered.union(filter(of_pages(unknown).__contains__, unknown))
    return {path for path, forms in spellings.items() if answered.isdisjoint(forms)}


def broken_link(snapshot: Snapshot, page_type: str, paths: Collection[str]) -> Finding:
    check = snapshot.config.types[page_type].checks.broken_link
    return finding(
        "broken_link", check, "body", f"nothing on the site is at {listed(sorted(paths))}"
    )


def _in_ledger(tx: Transaction, paths: set[str]) -> set[str]:
    answered = pages.planned_paths(tx, paths) | redirects.declared_at(tx, paths)
    if others := paths - answered:
        owners = pages.ids_at(tx, others)
        planned = pages.by_id(tx, set(owners.values()))
        answered |= {path for path, owner in owners.items() if not planned[owner].removed}
        written = objects.at(tx, others - owners.keys()).values()
        # Of static files, only the planned ones count.
        answered |= {file.path for file in written if file.kind != STATIC}
    return answered


def _as_served(path: str, config: SiteConfig) -> str:
    """Return the path that a server answers with, as `/a/` for `/a` and `/a/index.html`."""
    if path.endswith("/index.html"):
        return path.removesuffix("index.html")
    return path if path.endswith("/") and config.urls.trailing_slash is True else respelled(path)
