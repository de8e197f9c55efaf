"""Checks, before any page is made, that settings and templates fit the tables and destination."""

from collections.abc import Collection, Mapping

from seo_pipeline.config.destinations import export_format
from seo_pipeline.config.lists import Children
from seo_pipeline.config.project import Site
from seo_pipeline.config.site import SiteConfig
from seo_pipeline.config.snapshot import Snapshot
from seo_pipeline.content.ordering import column_of
from seo_pipeline.content.renderers.html import HtmlRenderer
from seo_pipeline.content.templates.reads.misspellings import (
    ColumnsByType,
    check_layout_names,
    check_names,
)
from seo_pipeline.destinations import capabilities_of
from seo_pipeline.domain.errors import InputError
from seo_pipeline.domain.wording import suggest
from seo_pipeline.sources import Table
from seo_pipeline.stages.plan.reading.translations import translation_columns

_ONLY_PAGES = "an export has only pages; the generator that builds it makes the 404 page and pagers"


def check_fit(site: Site, snapshot: Snapshot, tables: Mapping[str, Table]) -> None:
    config = site.config
    columns = {n: tables[n].columns if n in tables else [] for n in config.declared_types}
    for name in config.declared_types:
        check_names(site, name, snapshot.files, columns)
    for name, page_type in config.page_types.items():
        _check_translations(site, name, columns[name])
        _check_single_values(site, name, tables[name])
        _check_children(site, name, page_type.children, columns)
    if config.home:
        _check_children(site, None, config.home.children, columns)
    check_layout_names(site, snapshot.files, columns)
    renderer = HtmlRenderer(config, snapshot.files)
    known = list(dict.fromkeys(column for own in columns.values() for column in own))
    for column, (template, line) in renderer.reads.columns.items():
        if column not in known:
            cause = f"no page type has a column {column!r}; {suggest(column, known)}"
            raise InputError(cause, site.directory / template, line)
    for locale in config.all_locales.values():
        renderer.in_locale(locale).check()
    if not capabilities_of(config).site_files:  # which also imports a destination's own class
        _refuse_deploy_files(site)
        (_refuse_for_export if export_format(config.destination) else _refuse_for_posts)(site)


def _check_translations(site: Site, name: str, columns: Collection[str]) -> None:
    config = site.config
    for column, locale, wanted in translation_columns(config, name):
        if wanted not in columns:
            lack = f"{config.source_label(name)} has no column {wanted!r}, for {column!r}"
            remedy = "add it, even empty, or leave the locale out of this type's `locales`"
            index = config.page_types[name].localized.index(column)
            cause = f"localized: {lack} in {locale.language}; {remedy}"
            raise site.error(cause, "page_types", name, "localized", index)


def _check_single_values(site: Site, name: str, table: Table) -> None:
    """A cell that is a list cannot name one page, unless the pages are its items' groups."""
    own = site.config.page_types[name]
    kinds = {**table.own_types, **own.columns}
    naming = {("key",): own.key, ("parent", "column"): own.parent.column if own.parent else []}
    naming |= {("refs", ref, "column"): own.refs[ref].column for ref in own.refs}
    for keys, columns in naming.items():
        for column in columns:
            if kinds.get(column) == "list" and column not in own.group_by:
                remedy = "use `group_by` for a page of each item, or link them by a list's `keys`"
                cause = f"{keys[0]}: the column {column!r} is a list; {remedy}"
                raise site.error(cause, "page_types", name, *keys)


def _check_children(
    site: Site, hub: str | None, children: Children | bool, columns: ColumnsByType
) -> None:
    if not isinstance(children, Children) or children == Children():
        return
    keys = ("page_types", hub, "children") if hub else ("home", "children")
    if not (child_types := site.config.child_types(hub)):
        remedy = "give a page type this `parent`, or show the pages with `lists`"
        raise site.error(f"children: no page is a child of a {hub!r} page; {remedy}", *keys)
    known = [column for name in child_types for column in columns[name]]
    for column in map(column_of, children.order_by):
        if column not in known:
            cause = f"children.order_by: the children have no column {column!r}"
            raise site.error(f"{cause}; {suggest(column, known)}", *keys, "order_by")


def _refuse_deploy_files(site: Site) -> None:
    for key, file in (("indexnow", "key"), ("confirm_live", "release marker")):
        if getattr(site.config.deploy, key):
            cause = f"needs a {file} file on the site, and this destination takes only pages"
            raise site.error(f"deploy.{key}: {cause}", "deploy", key)


def _refuse_for_export(site: Site) -> None:
    if site.config.feeds:
        cause = "an export has only pages; have the generator that builds it make the feed"
        raise site.error(f"feeds: {cause}", "feeds")


def unused_settings(site: Site) -> list[str]:
    """Describe what an export ignores, but does not refuse, as previews and environments use it."""
    unused = _made_by_generator(site.config) if export_format(site.config.destination) else []
    return [f"{'.'.join(keys)} is not used: {_ONLY_PAGES}" for keys in unused]


def _made_by_generator(config: SiteConfig) -> list[tuple[str, ...]]:
    given = _site_pages(config)
    given["home", "children", "per_page"] = (
        config.home and config.home.children and config.home.children.per_page
    )
    return list(filter(given.get, given))


def _site_pages(config: SiteConfig) -> dict[tuple[str, ...], object]:
    """Return the settings that ask for a 404 page or a pager, by their keys."""
    given: dict[tuple[str, ...], object] = {("not_found",): config.not_found_template}
    for name, own in config.page_types.items():
        given["page_types", name, "children", "per_page"] = own.children and own.children.per_page
    return given


def _refuse_for_posts(site: Site) -> None:
    config = site.config
    if config.locales:
        cause = "this destination holds posts, which can carry neither hreflang nor a language"
        remedy = "publish the translations to a directory or S3, or each as a site of its own"
        raise site.error(f"locales: {cause}; {remedy}", "locales")
    given: dict[tuple[str, ...], object] = {
        ("feeds",): config.feeds,
        ("home", "lists"): config.home and config.home.lists,
        **_site_pages(config),
    }
    for keys in filter(given.get, given):
        cause = "this destination holds posts, and makes its own home page, 404, feeds and pagers"
        raise site.error(f"{keys[-1]}: {cause}", *keys)
