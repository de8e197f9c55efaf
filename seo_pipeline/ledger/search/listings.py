"""Keeps each page's listing in step with its plan, its newest revision and its findings.

A listing is written only when it differs, and its words are indexed only when they do.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple
from urllib.parse import unquote

import sqlalchemy as sa

from seo_pipeline.domain import search_text
from seo_pipeline.domain.files import PAGE, REDIRECT
from seo_pipeline.domain.pages import Page
from seo_pipeline.domain.search_text import fold
from seo_pipeline.ledger.db import text_index
from seo_pipeline.ledger.db.schema import findings, listings, objects, publications
from seo_pipeline.ledger.db.transaction import Transaction


class Listing(NamedTuple):
    page_id: int
    type: str
    removed: bool
    checks: str
    title: str | None
    folded_title: str
    folded_key: str
    folded_paths: str
    words: str


class Shown(NamedTuple):
    """A page's newest revision."""

    revision_id: int | None
    """This is None if it has not been checked."""
    title: str
    live_title: str | None = None


def listing_of(
    page_id: int,
    page_type: str,
    key: str,
    removed: bool,
    paths: Iterable[str | None],
    titles: Sequence[str | None],
    checks: str = "",
) -> Listing:
    """Build a listing. The planned path and the newest title go first."""
    folded = "".join([f"|{fold(path)}" for path in dict.fromkeys(paths) if path])
    return _titled(page_id, page_type, removed, checks, fold(unquote(key)), folded, titles)


def _with_titles(listing: Listing, titles: Sequence[str | None]) -> Listing:
    return _titled(*listing[:4], listing.folded_key, listing.folded_paths, titles)


def _titled(
    page_id: int,
    page_type: str,
    removed: bool,
    checks: str,
    key: str,
    paths: str,
    titles: Sequence[str | None],
) -> Listing:
    known = [title.replace("\x00", "") for title in dict.fromkeys(titles) if title]
    folded = list(map(fold, known))
    words = search_text.indexed(" ".join([key, paths.replace("|", " "), *folded]), known)
    title, folded_title = (known[0], folded[0]) if known else (None, "")
    return Listing(page_id, page_type, removed, checks, title, folded_title, key, paths, words)


def checks_text(checks: Iterable[str]) -> str:
    return "".join(f"|{check}" for check in sorted(set(checks)))


def save_planned(tx: Transaction, batch: Sequence[Page]) -> None:
    old = _load(tx, [page.id for page in batch])
    written: dict[int, list[str]] = defaultdict(list)
    live_titles: dict[int, str] = {}
    if old:
        own = tx.among(objects.c.page_id, old), objects.c.kind.in_([PAGE, REDIRECT])
        paths = sa.select(objects.c.page_id, objects.c.path).where(*own, tx.at_target(objects))
        for page_id, path in sorted(tx.rows(paths)):
            written[page_id].append(path)
        live = tx.among(publications.c.page_id, old), tx.at_target(publications)
        titles = sa.select(publications.c.page_id, publications.c.title).where(*live)
        live_titles = dict(tx.rows(titles))
    new = []
    for page in batch:
        was = old.get(page.id)
        every_path = page.path, *written.get(page.id, ())
        every_title = (was and was.title) or page.title, live_titles.get(page.id)
        names = page.id, page.type, page.key, page.removed
        new.append(listing_of(*names, every_path, every_title, was.checks if was else ""))
    _save(tx, old, new)


def save_revisions(tx: Transaction, newest: Mapping[int, Shown]) -> None:
    old, checks = _load(tx, newest), defaultdict(list)
    if checked := [shown.revision_id for shown in newest.values() if shown.revision_id]:
        query = sa.select(findings.c.page_id, findings.c.check)
        for page_id, check in tx.rows(query.where(tx.among(findings.c.revision_id, checked))):
            checks[page_id].append(check)
    new = []
    for page_id, listing in old.items():
        _, title, live_title = newest[page_id]
        if live_title or title != listing.title:
            listing = _with_titles(listing, (title, live_title))
        found = checks_text(checks[page_id]) if page_id in checks else ""
        new.append(listing if found == listing.checks else listing._replace(checks=found))
    _save(tx, old, new)


def save_checks(tx: Transaction, checks: Mapping[int, Iterable[str]]) -> None:
    """Record which checks found anything in these pages' newest revisions."""
    pages_with = defaultdict(list)
    for page_id, own in checks.items():
        pages_with[checks_text(own)].append(page_id)
    for text, page_ids in pages_with.items():
        differing = tx.among(listings.c.page_id, page_ids), listings.c.checks != text
        tx.execute(listings.update().where(*differing).values(checks=text))


def title_of(tx: Transaction, page_id: int) -> str | None:
    """Return the title of the page's newest revision."""
    found = _load(tx, [page_id])
    return found[page_id].title if found else None


def _load(tx: Transaction, page_ids: Collection[int]) -> dict[int, Listing]:
    if not page_ids:
        return {}
    query = sa.select(*(listings.c[name] for name in Listing._fields))
    rows = tx.rows(query.where(tx.among(listings.c.page_id, page_ids)))
    return {row[0]: Listing._make(row) for row in rows}


def _save(tx: Transaction, old: Mapping[int, Listing], new: Sequence[Listing]) -> None:
    changed = [listing for listing in new if listing != old.get(listing.page_id)]
    added = [listing.page_id for listing in changed if listing.page_id not in old]
    reworded = [n.page_id for n in changed if n.page_id in old and n.words != old[n.page_id].words]
    text_index.forget(tx.connection, reworded)
    rows = [(tx.site.id, *listing) for listing in changed]
    tx.upsert(listings, ["site_id", *Listing._fields], rows)
    text_index.add(tx.connection, added + reworded)
