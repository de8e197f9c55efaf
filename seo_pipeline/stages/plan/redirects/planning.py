"""Plans a site's redirects: reads its table, and gathers every old URL in order of precedence."""

from collections.abc import Mapping, Sequence
from functools import cache, partial

from seo_pipeline.config.project import Site
from seo_pipeline.config.site import REDIRECTS, SiteConfig
from seo_pipeline.config.snapshot import Snapshot
from seo_pipeline.content.site_paths import site_paths
from seo_pipeline.content.site_urls import SiteUrls
from seo_pipeline.content.templates.page_templates import PageTemplates
from seo_pipeline.domain.files import PAGE, REDIRECT
from seo_pipeline.domain.pages import Page
from seo_pipeline.ledger.database import Ledger
from seo_pipeline.ledger.outputs import objects, redirects
from seo_pipeline.sources import Table
from seo_pipeline.stages.plan.desired_page import DesiredPage
from seo_pipeline.stages.plan.known import Known
from seo_pipeline.stages.plan.redirects.declared import Declared, Redirector
from seo_pipeline.stages.plan.redirects.former_urls import add_former_urls
from seo_pipeline.stages.plan.redirects.graph import Graph
from seo_pipeline.stages.plan.redirects.table import RedirectTable, read_lines

ByType = Mapping[str, Mapping[str, DesiredPage]]


def read_table(site: Site, tables: Mapping[str, Table], *, is_trial: bool) -> RedirectTable:
    if (table := tables.get(REDIRECTS)) is None:
        return RedirectTable()
    return RedirectTable(table.name, read_lines(table, SiteUrls(site.base_urls)), is_trial)


def redirecting_rows(config: SiteConfig, desired: ByType, made: ByType) -> list[DesiredPage]:
    """Select the rows that `redirect_to` makes redirects, and give them their parents."""
    found = []
    for name, own in config.row_types.items():
        for row in desired[name].values() if own.redirect_to else ():
            if row.redirect_to and (row.known or not row.untranslated):
                row.parent = made[own.parent.type].get(row.parent_key or "") if own.parent else None
                found.append(row)
    return found


def plan(
    ledger: Ledger,
    site: Site,
    snapshot: Snapshot,
    templates: Mapping[str, PageTemplates],
    known: Known,
    pages: Sequence[DesiredPage],
    redirecting: Sequence[DesiredPage],
    rowless: Sequence[Page],
    table: RedirectTable,
) -> Declared:
    """`rowless` are the pages that stay though no row makes them."""
    config = snapshot.config
    leading = {n for n, own in config.types.items() if own.redirect_to or own.on_remove != "gone"}
    has_aliases = any(own.aliases for own in config.types.values())
    homes = _moved_homes(known.config, config) if known.config else {}
    inherited = homes or known.redirects or known.adoptions or known.former_urls
    if not (leading or has_aliases or table.lines or inherited):
        return Declared()
    staying = [*pages, *map(_stand_in, rowless)]
    planned = {page.id for page in staying}
    gone = [n for n, page in known.by_id.items() if n not in planned and page.type in leading]
    if gone and known.target_id:
        with ledger.read(config.name, known.target_id) as tx:
            written = objects.of_pages(tx, gone, PAGE, REDIRECT)
        known.former_urls += [(file.path, file.page_id) for file in written]
    graph = Graph(site, staying, site_paths(snapshot))
    if site.environment:
        graph.targets.in_production = cache(partial(_in_production, ledger, config.name))
    redirector = Redirector(site, templates, known, staying, graph)
    redirector.add_rows(redirecting)
    add_former_urls(graph, site.config, templates, known, homes)
    redirector.add_table(table)
    return redirector.finish()


def _in_production(ledger: Ledger, site: str) -> dict[str, tuple[str | None, str | None]]:
    with ledger.read() as tx:
        return redirects.in_production(tx, site)


def _moved_homes(before: SiteConfig, now: SiteConfig) -> dict[str, str]:
    """No job makes most home pages, so none redirects them when their locale's prefix changes."""
    was = {locale.language: path for path, locale in before.home_paths.items()}
    moves = {
        was.get(locale.language) or was.get(locale.renamed_from or ""): path
        for path, locale in now.home_paths.items()
    }
    return {old: new for old, new in moves.items() if old and not _is_same_place(old, new)}


def _is_same_place(one: str, other: str) -> bool:
    return one.removesuffix("/") == other.removesuffix("/")


def _stand_in(page: Page) -> DesiredPage:
    return DesiredPage(page.type, page.key, 0, known=page, path=page.path, id=page.id)
