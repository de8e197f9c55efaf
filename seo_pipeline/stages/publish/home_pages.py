"""Writes the home page of each locale, unless a job makes it."""

from collections.abc import Collection

from seo_pipeline.content.renderers.alternates import home_links
from seo_pipeline.domain.errors import PageError
from seo_pipeline.domain.files import HOME, PAGE, SITE, File
from seo_pipeline.ledger.outputs import dirty, objects, relations
from seo_pipeline.ledger.outputs.dirty import Dirty
from seo_pipeline.ledger.outputs.objects import FileState
from seo_pipeline.stages.publish.site_writer import SiteWriter


def write_first_homes(writer: SiteWriter) -> None:
    """Every page links to its home page, so one with no links of its own goes out before any."""
    homes = writer.config.home_paths
    with writer.read() as tx:
        there = objects.at(tx, homes)
    missing = (writer.renderer.in_locale(homes[path]) for path in homes if path not in there)
    writer.store([File.of(*made, SITE, HOME) for renderer in missing for made in renderer.home([])])


def write_homes(writer: SiteWriter) -> None:
    with writer.read() as tx:
        roots = objects.at(tx, writer.config.home_paths)
        # A page made from a row may be at `/` from when the site had no home page.
        taken = [p for p, at in roots.items() if at.kind == PAGE and at.state == FileState.PRESENT]
        needed = [path for path in writer.config.home_paths if path not in taken]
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
