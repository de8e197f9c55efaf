"""Makes the diff of a few changed rows from an excerpt of the site, or else from all of it.

Both go through the same `difference`, and give the same plan.
"""

import logging
from collections.abc import Mapping

from seo_pipeline.config.project import Site
from seo_pipeline.config.site import SiteConfig
from seo_pipeline.config.snapshot import Snapshot
from seo_pipeline.content.templates.page_templates import PageTemplates
from seo_pipeline.destinations import destination_identity
from seo_pipeline.domain.errors import InputError
from seo_pipeline.ledger.database import Ledger
from seo_pipeline.sources import Downloads
from seo_pipeline.stages.plan import inputs
from seo_pipeline.stages.plan.diff import Diff, difference, fitting_templates, reading_of
from seo_pipeline.stages.plan.incremental.excerpt import Excerpter, Unsure
from seo_pipeline.stages.plan.incremental.row_index import Indexer, RowIndex
from seo_pipeline.stages.plan.known import load_known
from seo_pipeline.stages.plan.reading import reader

log = logging.getLogger(__name__)


def compare(
    ledger: Ledger, site: Site, snapshot: Snapshot, downloads: Downloads, index: RowIndex | None
) -> tuple[Diff, Indexer | None]:
    """Return the diff, and what makes the next index. The diff may lack unchanged `pages`."""
    config = site.config
    with downloads.masking_addresses():
        tables = inputs.open_tables(site, snapshot, downloads)
        templates = fitting_templates(site, snapshot, tables)
        try:
            if index:
                return _compare_excerpt(ledger, site, snapshot, templates, tables, index)
        except Unsure as reason:
            log.debug("reading every row of %s: %s", config.name, reason)
        except InputError:
            log.debug("reading every row of %s, to say what is wrong", config.name)
        read = reader.read_pages(snapshot, templates, tables)
        reading = reading_of(site, tables, templates, read)
        indexer = _indexer(config, tables, read) if _is_local(config, templates) else None
    del tables
    known = load_known(ledger, config.name, destination_identity(config))
    diff = difference(ledger, site, snapshot, reading, known)
    return diff, indexer if _can_be_indexed(diff) else None


def _is_local(config: SiteConfig, templates: Mapping[str, PageTemplates]) -> bool:
    """Tell whether all that a plan does for a page follows from its rows, parent and refs."""
    if config.locales or config.listed_types or config.has_search_rules or config.redirects:
        return False
    types = config.types.values()
    redirect = any(own.aliases or own.redirect_to or own.on_remove != "gone" for own in types)
    return not (redirect or any(own.names_use_refs for own in templates.values()))


def _can_be_indexed(diff: Diff) -> bool:
    """A cycle is named from wherever it is entered, and no row leads to a page that has none."""
    return not (diff.rowless or any("cycle" in (page.blocked or ()) for page in diff.pages))


def _indexer(
    config: SiteConfig, tables: inputs.Tables, read: Mapping[str, reader.TypePages]
) -> Indexer:
    indexer = Indexer(read, {})
    for table, names in reader.readers_of(config, tables).items():
        indexer.add_table(names, table.row_digests(), table, None)
    return indexer


def _compare_excerpt(
    ledger: Ledger,
    site: Site,
    snapshot: Snapshot,
    templates: dict[str, PageTemplates],
    tables: inputs.Tables,
    index: RowIndex,
) -> tuple[Diff, Indexer]:
    config = site.config
    excerpt = Excerpter(ledger, snapshot, templates, tables, index).read()
    known = load_known(ledger, config.name, destination_identity(config), excerpt.page_ids)
    if known.new_destination or known.redirects or known.adoptions:
        raise Unsure("its URLs depend on more than its rows")
    reading = reading_of(site, tables, templates, excerpt.types)
    diff = difference(ledger, site, snapshot, reading, known)
    if diff.former_names or not _can_be_indexed(diff):
        raise Unsure("a page is renamed, has no row or is in a cycle")
    if any(page.id and page.id not in excerpt.touched for page in diff.changed):
        raise Unsure("a page has changed through its parent or a ref")
    return diff, excerpt.indexer
