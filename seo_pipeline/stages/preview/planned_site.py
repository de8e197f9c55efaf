"""A plan that is kept in memory, so that an edited template needs no table to be read again."""

from collections import defaultdict
from collections.abc import Mapping
from functools import cached_property

from seo_pipeline.config.project import Site
from seo_pipeline.config.snapshot import Snapshot
from seo_pipeline.content.locales.catalog_files import is_catalog
from seo_pipeline.content.templates import syntax
from seo_pipeline.ledger.database import Ledger
from seo_pipeline.sources import Downloads
from seo_pipeline.stages.plan import inputs
from seo_pipeline.stages.plan.desired_page import DesiredPage
from seo_pipeline.stages.plan.diff import compare, fitting_templates
from seo_pipeline.stages.plan.facts import Facts


class PlannedSite:
    def __init__(self, ledger: Ledger, site: Site, snapshot: Snapshot) -> None:
        self.ledger, self.site, self.snapshot = ledger, site, snapshot
        downloads = Downloads()
        with downloads.masking_addresses():
            self._tables = inputs.open_tables(site, snapshot, downloads)
        self._diff = compare(ledger, site, snapshot, downloads, self._tables)
        self.facts, self.templates = self._diff.facts, self._diff.templates
        self.members, self.summary = self._diff.members, self._diff.summary
        self.by_name = {page.name: page for page in self._diff.pages}
        self.by_path = {page.path: page for page in self._diff.pages if page.path}

    def take_templates(self, site: Site, snapshot: Snapshot) -> bool:
        """Go on with other templates, unless they would have planned other pages."""
        same_settings = snapshot.config == self.snapshot.config
        if not (same_settings and _of_patterns(snapshot) == _of_patterns(self.snapshot)):
            return False
        if not inputs.can_reuse_tables(site, snapshot, self._tables):
            return False
        self.templates = fitting_templates(site, snapshot, self._tables)
        self.site, self.snapshot = site, snapshot
        self.facts = Facts(site, self.templates, self.members)
        self.facts.settle()
        return True

    @cached_property
    def children(self) -> Mapping[DesiredPage | None, list[DesiredPage]]:
        found = defaultdict(list)
        for page in self._diff.pages:
            found[page.parent].append(page)
        return found

    @cached_property
    def referrers(self) -> Mapping[DesiredPage | None, list[DesiredPage]]:
        found = defaultdict(list)
        for page in self._diff.pages:
            for ref in dict.fromkeys(page.refs):
                found[ref].append(page)
        return found

    def redirect_at(self, path: str) -> str | None:
        """Return the path or the outside URL to which a declared redirect leads."""
        found = self._diff.redirects.planned.get(path)
        return found and (found.target if isinstance(found.target, str) else found.target.path)

    def absent_refs(self, page: DesiredPage) -> list[str]:
        """Name the page's refs that its templates would see as `none`."""
        refs = zip(self.snapshot.config.types[page.type].refs.items(), page.refs, strict=False)
        return [name for (name, ref), to in refs if to and not (ref.wait or self.goes_out(to))]

    def goes_out(self, page: DesiredPage) -> bool:
        """Tell whether a page would be live after a run, if it passed its checks."""
        known = self._diff.known
        above: DesiredPage | None = page
        while above and above.id not in known.published:
            if above.errors or above.blocked or known.withheld.keeps_back(above):
                return False
            if (self.facts.date_of(above) or 0) > known.withheld.now:
                return False
            above = above.parent
        return True


def _of_patterns(snapshot: Snapshot) -> dict[str, str]:
    """Return what URLs and titles may depend on: translations, and what settings bring in."""
    snippets = (s for own in snapshot.config.declared_types.values() for s in syntax.snippets(own))
    names = [name for snippet in snippets for name in syntax.included_names(snippet.tree())]
    catalogs = {name: text for name, text in snapshot.files.items() if is_catalog(name)}
    return syntax.reachable_templates(snapshot.files, names) | catalogs
