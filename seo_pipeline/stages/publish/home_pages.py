"""Writes the home page of each locale, unless a job makes it."""

from collections.abc import Collection

from seo_pipeline.config.locales import Locale
from seo_pipeline.config.site import SiteConfig
from seo_pipeline.content.renderers.alternates import home_links
from seo_pipeline.domain.errors import PageError
from seo_pipeline.domain.files import HOME, PAGE, SITE, File
from seo_pipeline.ledger.catalog import pages
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.outputs import adoptions, dirty, objects, redirects, relations
from seo_pipeline.ledger.outputs.dirty import Dirty
from seo_pipeline.ledger.outputs.objects import FileState
from seo_pipeline.stages.publish.site_writer import SiteWriter


def unopened_locales(tx: Transaction, config: SiteConfig) -> set[str]:
    """Name the added languages whose pages are all still to come, and that have no home page yet.

    An empty one would launch the language early. The site's own is always there, and so is one
    that a redirect leads to.
    """
    homes = {path: own.language for path, own in config.home_paths.items() if not own.is_default}
    if not (homes and (missing := homes.keys() - objects.at(tx, homes).keys())):
        return set()
    planned, published = (
        {config.locale_of(name).language for name in names}
        for names in (pages.stored_types(tx), pages.published_by_type(tx))
    )
    return {homes[path] for path in missing - redirects.led_to(tx, missing)} & planned - published


def _open_homes(writer: SiteWriter) -> dict[str, Locale]:
    homes = writer.config.home_paths.items()
    return {path: locale for path, locale in homes if locale.language not in writer.unopened}


def write_first_homes(writer: SiteWriter) -> None:
    """Every page links to its home page, so one with no links of its own goes out before any."""
    homes = _open_homes(writer)
    with writer.read() as tx:
        there = set(objects.at(tx, homes))
        if absent := homes.keys() - there:
            there.update(at for at, found in adoptions.at(tx, absent).items() if found.page)
    missing = (writer.renderer.in_locale(homes[path]) for path in homes if path not in there)
    writer.store([File.of(*made, SITE, HOME) for renderer in missing for made in renderer.home([])])


def write_homes(writer: SiteWriter) -> None:
    with writer.read() as tx:
        roots = objects.at(tx, writer.config.home_paths)
        # A page made from a row may be at `/` from when the site had no home page.
        taken = [p for p, at in roots.items() if at.kind == PAGE and at.state == FileState.PRESENT]
        needed = [path for path in _open_homes(writer) if path not in taken]
        is_vacated = any(path in roots and roots[path].kind != HOME for path in needed)
        if not (is_vacated or dirty.marked(tx, Dirty.HOME)):
            return
        confirmed = objects.written_homes(tx)
    if confirmed != needed and needed[1:] and _store(writer, needed, confirmed):
        confirmed = needed  # only now may they name each other
    if _store(writer, needed, confirmed):
        with writer.write() as tx:
            dirty.clear(tx, Dirty.HOME)


def _store(writer: SiteWriter, paths: Collection[str], confirmed: Collection[str]) -> bool:
    homes, files = writer.config.home_paths, list[tuple[str, bytes]]()
    versions = [link for link in home_links(writer.config) if link.path in confirmed]
    for path in paths:
        renderer = writer.renderer.in_locale(homes[path])
        with writer.read() as tx:
            children = relations.top_level(tx, renderer)
        try:
            files += renderer.home(children, versions if path in confirmed else [])
        except PageError as error:
            writer.report_unmade(HOME, path, error)
            writer.outdated = True
            return False
    return writer.store_set(HOME, files)
