"""Which of the paths that pages link to lead nowhere."""

from collections.abc import Collection

from seo_pipeline.content.renderers.html import STYLESHEET_PATH
from seo_pipeline.content.static_files import path_of
from seo_pipeline.domain.files import STATIC
from seo_pipeline.ledger.catalog import pages
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.outputs import objects


def unanswered(tx: Transaction, paths: Collection[str]) -> set[str]:
    """Those that no planned page, redirect or file of the site answers."""
    config = tx.site.config
    own_files = {"/": config.home, "/robots.txt": config.robots, "/sitemap.xml": config.sitemap}
    answered = {STYLESHEET_PATH, *(path for path, made in own_files.items() if made)}
    spellings = {path: {path, _as_served(path)} for path in paths}
    asked = {one for own in spellings.values() for one in own} - answered
    if asked:
        answered.update(map(path_of, tx.site.snapshot.static))
        owners = pages.ids_at(tx, asked)
        planned = pages.by_id(tx, set(owners.values()))
        answered |= {path for path, owner in owners.items() if not planned[owner].removed}
        written = objects.at(tx, asked - owners.keys()).values()
        answered |= {one.path for one in written if one.kind != STATIC}  # the plan's alone count
    return {path for path, own in spellings.items() if answered.isdisjoint(own)}


def _as_served(path: str) -> str:
    """Servers answer `/a` and `/a/index.html` with `/a/`."""
    if path.endswith("/index.html"):
        return path.removesuffix("index.html")
    return path if path.endswith("/") else f"{path}/"
