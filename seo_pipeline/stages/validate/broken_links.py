"""Finds which of the paths that pages link to lead nowhere."""

from collections.abc import Collection

from seo_pipeline.content.renderers.html import STYLESHEET_PATH
from seo_pipeline.content.static_files import path_of
from seo_pipeline.domain.files import STATIC
from seo_pipeline.ledger.catalog import pages
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.outputs import objects


def broken_paths(tx: Transaction, paths: Collection[str]) -> set[str]:
    """Return the paths at which the site has no planned page, redirect or file."""
    config = tx.site.config
    own_files = {"/": config.home, "/robots.txt": config.robots, "/sitemap.xml": config.sitemap}
    answered = {STYLESHEET_PATH, *(path for path, made in own_files.items() if made)}
    spellings = {path: {path, _as_served(path)} for path in paths}
    unknown = set().union(*spellings.values()) - answered
    if unknown:
        answered.update(map(path_of, tx.site.snapshot.static))
        owners = pages.ids_at(tx, unknown)
        planned = pages.by_id(tx, set(owners.values()))
        answered |= {path for path, owner in owners.items() if not planned[owner].removed}
        written = objects.at(tx, unknown - owners.keys()).values()
        # Of static files, only the planned ones count.
        answered |= {file.path for file in written if file.kind != STATIC}
    return {path for path, forms in spellings.items() if answered.isdisjoint(forms)}


def _as_served(path: str) -> str:
    """Return the path that a server answers with, which is `/a/` for `/a` and `/a/index.html`."""
    if path.endswith("/index.html"):
        return path.removesuffix("index.html")
    return path if path.endswith("/") else f"{path}/"
