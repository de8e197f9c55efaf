"""The rules that tie one key of `site.yaml` to another. Each raises a `SettingError`."""

from collections.abc import Mapping
from itertools import combinations

from seo_pipeline.config.destinations import CustomSettings
from seo_pipeline.config.home import HOME_TYPE
from seo_pipeline.config.language_codes import hreflang_code
from seo_pipeline.config.locales import Locale
from seo_pipeline.config.pages import OneOffType, PageType, Parent
from seo_pipeline.config.top_level import TopLevel
from seo_pipeline.config.values import SettingError
from seo_pipeline.domain.wording import suggest


def check_site(
    site: TopLevel, types: Mapping[str, PageType], locales: Mapping[str, Locale]
) -> None:
    """`types` include those of one-off pages, and `locales` start with the default language."""
    _check_page_types(site)
    _check_names(site, types)
    for name, own in types.items():
        _check_lists(site, own, *site.keys_of(name))
    _check_feeds(site)
    _check_locale_codes(site, types, locales)
    _check_prefixes(locales)
    _check_links_in_locales(site, locales)
    _check_deploy(site)


def _check_page_types(site: TopLevel) -> None:
    if not site.page_types:
        raise SettingError("needs at least one page type", "page_types")
    for name, own in site.page_types.items():
        keys = "page_types", name
        if own.parent:
            _check_link(site, own.parent, *keys, "parent")
        for ref_name, ref in own.refs.items():
            _check_link(site, ref, *keys, "refs", ref_name)
        for section_name, section in own.sections.items():
            _check_model(site, section.model, *keys, "sections", section_name)
        if (claims := own.checks.claims) and claims.model:
            _check_model(site, claims.model, *keys, "checks", "ungrounded_claims")
    for name in site.page_types:
        _check_ancestors(site, name)


def _check_type(site: TopLevel, name: str, *keys: str) -> None:
    if name not in site.page_types:
        cause = f"there is no page type {name!r}; {suggest(name, site.page_types)}"
        raise SettingError(cause, *keys, "type")


def _check_model(site: TopLevel, model: str, *keys: str) -> None:
    if model not in site.models:
        hint = suggest(model, site.models) if site.models else "add it to `models`"
        raise SettingError(f"there is no model {model!r}; {hint}", *keys, "model")


def _check_link(site: TopLevel, link: Parent, *keys: str) -> None:
    _check_type(site, link.type, *keys)
    target = site.page_types[link.type]
    if len(link.column) != len(target.identity):
        cause = (
            f"needs one column for each that identifies a {link.type!r} page "
            f"({', '.join(target.identity)}), but names {len(link.column)}"
        )
        raise SettingError(cause, *keys, "column")


def _check_ancestors(site: TopLevel, name: str) -> None:
    chain = [name]
    # A type that is its own parent is a tree of rows, which ends the chain of types.
    while (parent := site.page_types[chain[-1]].parent) and parent.type != chain[-1]:
        if parent.type in chain:
            cycle = [*chain[chain.index(parent.type) :], parent.type]
            cause = f"the parents form a cycle: {' -> '.join(cycle)}"
            raise SettingError(cause, "page_types", parent.type, "parent")
        chain.append(parent.type)


def _check_names(site: TopLevel, types: Mapping[str, PageType]) -> None:
    for name in site.pages:
        if name in site.page_types:
            raise SettingError("is also the name of a page type", "pages", name)
    if site.home and site.home.lists and HOME_TYPE in {*site.pages, *site.page_types}:
        raise SettingError(f"need the name {HOME_TYPE!r} for the home page", "home", "lists")
    for name, own in types.items():
        if own.renamed_from == name:
            cause = "must be the name that it had before"
            raise SettingError(cause, *site.keys_of(name), "renamed_from")


def _check_lists(site: TopLevel, own: PageType, *keys: str) -> None:
    for name, listed in own.lists.items():
        _check_type(site, listed.type, *keys, "lists", name)
        for key in ("match", "nearest", "keys") if isinstance(own, OneOffType) else ():
            if getattr(listed, key):
                cause = "needs the page's own row, and this page has none; use `where`"
                raise SettingError(cause, *keys, "lists", name, key)
    if own.related and own.related not in own.lists:
        hint = suggest(own.related, own.lists) if own.lists else "add it to `lists`"
        raise SettingError(f"there is no list {own.related!r}; {hint}", *keys, "related")


def _check_feeds(site: TopLevel) -> None:
    urls: dict[str, str] = {}
    for name, feed in site.feeds.items():
        _check_type(site, feed.type, "feeds", name)
        if (first := urls.setdefault(feed.url.lower(), name)) != name:
            raise SettingError(f"is also the URL of the feed {first!r}", "feeds", name, "url")


def _check_locale_codes(
    site: TopLevel, types: Mapping[str, PageType], locales: Mapping[str, Locale]
) -> None:
    def check_known(code: str, *keys: str | int) -> None:
        if code.lower() not in map(str.lower, locales):
            raise SettingError(f"the site has no locale {code!r}; {suggest(code, locales)}", *keys)

    try:
        default = hreflang_code(site.language) if site.locales else None
    except ValueError as error:
        raise SettingError(str(error), "language") from None
    if default in site.locales:
        cause = "is the site's `language`, whose pages have no prefix; leave it out here"
        raise SettingError(cause, "locales", str(default))
    for name, own in types.items():
        for index, code in enumerate(own.locales):
            check_known(code, *site.keys_of(name), "locales", index)
    for name, feed in site.feeds.items():
        check_known(feed.locale or site.language, "feeds", name, "locale")


def _check_prefixes(locales: Mapping[str, Locale]) -> None:
    _, *others = locales.values()
    for earlier, later in combinations(others, 2):
        shorter, longer = sorted((f"{own.prefix.lower()}/" for own in (earlier, later)), key=len)
        if longer.startswith(shorter):
            cause = f"{later.prefix} overlaps {earlier.prefix}, the prefix of {earlier.language}"
            raise SettingError(cause, "locales", later.language, "prefix")


def _check_links_in_locales(site: TopLevel, locales: Mapping[str, Locale]) -> None:
    """A page waits for its parent and its awaited refs, so they must exist in its locale."""
    for name, own in site.page_types.items():
        awaited: dict[tuple[str, ...], Parent] = {("parent",): own.parent} if own.parent else {}
        awaited |= {("refs", ref_name): ref for ref_name, ref in own.refs.items() if ref.wait}
        for keys, link in awaited.items():
            for code in filter(own.is_in, locales):
                if not site.page_types[link.type].is_in(code):
                    remedy = f"add {code} to that type's `locales`, or leave it out of this one's"
                    cause = f"{link.type!r} has no pages in {code}; {remedy}"
                    raise SettingError(cause, "page_types", name, *keys)


def _check_deploy(site: TopLevel) -> None:
    place = site.destination
    if isinstance(place, CustomSettings) or place.capabilities.site_files:
        return
    for key, file in (("indexnow", "key"), ("confirm_live", "release marker")):
        if getattr(site.deploy, key):
            cause = f"needs a {file} file on the site, which {place.label} cannot be given"
            raise SettingError(cause, "deploy", key)
