"""Choosing pages by type and locale, as people name them. A dropped locale can still be chosen."""

from collections.abc import Collection, Iterable

from seo_pipeline.config.site import SiteConfig
from seo_pipeline.domain.errors import InputError
from seo_pipeline.domain.pages import split_type
from seo_pipeline.domain.wording import suggest
from seo_pipeline.ledger.catalog import pages
from seo_pipeline.ledger.db.transaction import Transaction


def code_of(config: SiteConfig, page_type: str) -> str:
    return split_type(page_type)[1] or config.language


def codes(tx: Transaction) -> list[str]:
    """List the site's locales, and then those that only the ledger still has pages of."""
    config = tx.site.config
    stored = (code_of(config, name) for name in pages.stored_types(tx))
    return list(dict.fromkeys([*config.all_locales, *stored]))


def spelled(given: str, known: Collection[str]) -> str:
    """Return the one of `known` that a person means, in whatever letter case."""
    for code in known:
        if pages.is_same_locale(code, given):
            return code
    raise InputError(f"there is no locale {given!r}; {suggest(given, known)}")


def types_of(tx: Transaction, locale: str | None, declared: str = "") -> list[str] | None:
    """Return the ledger's types that are in a locale and of a type. None stands for all."""
    if not (locale or declared):
        return None
    return [
        name
        for name in pages.stored_types(tx)
        if declared in ("", split_type(name)[0])
        if not locale or pages.is_same_locale(code_of(tx.site.config, name), locale)
    ]


def partition_ids(tx: Transaction, locale: str) -> frozenset[int]:
    types = types_of(tx, locale) or ()
    return frozenset(part.id for part in pages.all_partitions(tx) if part.type in types)


def within(tx: Transaction, locale: str | None, page_ids: Iterable[int]) -> list[int]:
    """Keep the pages that are in a locale, or with None all."""
    if (types := types_of(tx, locale)) is None:
        return list(page_ids)
    return [page.id for page in pages.by_id(tx, list(page_ids)).values() if page.type in types]
