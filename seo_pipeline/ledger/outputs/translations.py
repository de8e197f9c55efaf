"""Finds the published versions of a page in the site's other languages."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import Any, NamedTuple

import sqlalchemy as sa

from seo_pipeline.domain.content import Link
from seo_pipeline.domain.pages import set_name, translated_type
from seo_pipeline.ledger.db.expressions import IN_SEARCH, published
from seo_pipeline.ledger.db.schema import pages, publications
from seo_pipeline.ledger.db.transaction import Transaction


class Version(NamedTuple):
    page_id: int
    type: str
    path: str
    in_search: bool
    is_stale: bool


def sets_of(tx: Transaction, page_ids: Collection[int]) -> dict[int, str]:
    """Pages go by their planned names, which a rename changes for all their versions at once."""
    query = sa.select(pages.c.id, pages.c.type, pages.c.key).where(tx.among(pages.c.id, page_ids))
    found, types = tx.rows(query) if page_ids else (), tx.site.config.types
    return {page_id: set_name(name, key) for page_id, name, key in found if name in types}


def versions_in(tx: Transaction, set_names: Collection[str]) -> dict[str, list[Version]]:
    """Return each set's published pages, but for those of a locale that has been dropped."""
    found: dict[str, list[Version]] = {name: [] for name in set_names}
    keys: dict[str, list[str]] = defaultdict(list)
    for declared, _, key in (name.partition("/") for name in set_names):
        keys[declared].append(key)
    live = sa.select(pages.c.key, pages.c.id, pages.c.type, publications.c.path, IN_SEARCH)
    live = live.add_columns(publications.c.stale).join(publications, published(tx, pages.c.id))
    for declared, own in keys.items():
        types = [locale.type_of(declared) for locale in tx.site.config.all_locales.values()]
        named = tx.in_site(pages), pages.c.type.in_(types), tx.among(pages.c.key, own)
        for key, *version in tx.rows(live.where(*named)):
            found[set_name(declared, key)].append(Version(*version))
    return found


def links(versions: Iterable[Version]) -> list[Link]:
    return [Link(version.path, "", type=version.type) for version in versions if version.in_search]


def locale_filter(locale: str | None) -> Any:
    """Select the publications of a locale, or with None those of the default language."""
    page_type = publications.c.type
    if locale is None:
        return ~page_type.contains(translated_type("", ""))
    return page_type.endswith(translated_type("", locale))
