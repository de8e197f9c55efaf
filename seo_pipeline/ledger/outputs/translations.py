"""Finds the published versions of a page in the site's other languages."""

from collections import defaultdict
from collections.abc import Collection
from typing import Any, NamedTuple

import sqlalchemy as sa

from seo_pipeline.domain.pages import split_type, translated_type
from seo_pipeline.ledger.db.schema import pages, publications
from seo_pipeline.ledger.db.transaction import Transaction


class Version(NamedTuple):
    page_id: int
    type: str
    path: str
    in_search: bool


def versions_of(tx: Transaction, page_ids: Collection[int]) -> dict[int, list[Version]]:
    """Pages are matched by their planned names, which a rename changes for all of them at once."""
    config, found = tx.site.config, dict[int, list[Version]]()
    asked: dict[str, list[tuple[int, str]]] = defaultdict(list)
    names = sa.select(pages.c.id, pages.c.type, pages.c.key).where(tx.among(pages.c.id, page_ids))
    for page_id, page_type, key in tx.rows(names) if page_ids else ():
        if page_type in config.types:  # else its locale has been dropped
            asked[split_type(page_type)[0]].append((page_id, key))
    live = (publications.c.page_id == pages.c.id) & tx.at_target(publications)
    in_search = ~publications.c.noindex & publications.c.canonical.is_(None)
    published = sa.select(pages.c.key, pages.c.id, pages.c.type, publications.c.path, in_search)
    for declared, own in asked.items():
        types = [locale.type_of(declared) for locale in config.all_locales.values()]
        keys = tx.among(pages.c.key, {key for _, key in own})
        query = published.join(publications, live).where(tx.in_site(pages), keys)
        by_key = defaultdict(list)
        for key, *version in tx.rows(query.where(pages.c.type.in_(types))):
            by_key[key].append(Version(*version))
        for page_id, key in own:
            found[page_id] = [other for other in by_key[key] if other.page_id != page_id]
    return found


def in_locale(locale: str | None) -> Any:
    """Select the publications of a locale, or with None those of the default language."""
    page_type = publications.c.type
    if locale is None:
        return ~page_type.contains(translated_type("", ""))
    return page_type.endswith(translated_type("", locale))
