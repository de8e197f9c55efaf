"""The ledger's side of a plan's diff."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from functools import cache, cached_property, partial

from seo_pipeline.config.site import SiteConfig
from seo_pipeline.domain.clock import SYSTEM_CLOCK
from seo_pipeline.domain.pages import Page
from seo_pipeline.ledger.catalog import pages, plans
from seo_pipeline.ledger.catalog.pages import Partition, Ref
from seo_pipeline.ledger.database import Ledger
from seo_pipeline.ledger.outputs import adoptions, objects, publications, redirects
from seo_pipeline.ledger.outputs.adoptions import Adoption
from seo_pipeline.ledger.outputs.redirects import Redirect
from seo_pipeline.stages.plan.lists.withheld import Withheld


@dataclass
class Known:
    pages: dict[str, dict[str, Page]] = field(default_factory=dict)
    refs: dict[int, list[Ref]] = field(default_factory=dict)
    partitions: list[Partition] = field(default_factory=list)
    published: set[int] = field(default_factory=set)
    written: list[tuple[str, int]] = field(default_factory=list)
    """These paths were written for pages that are now planned at others, or removed."""
    former_urls: list[tuple[str, int]] = field(default_factory=list)
    """Pages once had these paths, and no record at the plan's destination will keep them."""
    redirects: dict[str, Redirect] = field(default_factory=dict)
    adoptions: list[Adoption] = field(default_factory=list)
    config: SiteConfig | None = None
    target_id: int | None = None
    new_destination: bool = False
    half_planned: bool = False
    fingerprint: str | None = None
    withheld: Withheld = field(default_factory=lambda: Withheld(SYSTEM_CLOCK.time()))
    published_count: int = 0
    load_whole: "Callable[[], Known] | None" = None
    """This is set if it has only some pages, with their refs and publications, and no `written`."""

    @property
    def whole(self) -> "Known":
        """This has every page, for the questions that only the whole site can answer."""
        return self.load_whole() if self.load_whole else self

    @cached_property
    def by_id(self) -> dict[int, Page]:
        return {page.id: page for own in self.pages.values() for page in own.values()}

    @cached_property
    def aliases(self) -> dict[int, list[str]]:
        """The paths that rows declare, by the page that they lead to."""
        found = defaultdict(list)
        for old in self.redirects.values():
            if old.to_page_id and old.page_id is None and not old.is_line:
                found[old.to_page_id].append(old.path)
        return found

    def moved_from(self) -> Iterator[tuple[str, int]]:
        """Yield each path at which a page is or was live, with its id."""
        yield from self.written
        live = (self.by_id[page_id] for page_id in self.published)
        yield from ((page.path, page.id) for page in live if page.path and not page.removed)


def load_known(
    ledger: Ledger, site: str, destination: str, only: Collection[int] | None = None
) -> Known:
    """With `only`, load just the pages that have these ids."""
    known = Known()
    if site not in ledger.site_names(planned=False):
        return known
    with ledger.read(site) as tx:
        known.target_id = target = plans.target_id(tx, destination)
        known.adoptions = adoptions.every(tx, target) if target else []
        if not tx.site.snapshot_digest:
            return known
        planned = {}
        for page in pages.every(tx) if only is None else pages.by_id(tx, only).values():
            known.pages.setdefault(page.type, {})[page.key] = page
            planned[page.id] = None if page.removed else page.path
        known.config, known.half_planned = tx.site.config, tx.site.half_planned
        known.fingerprint = plan.fingerprint if (plan := plans.by_id(tx, tx.site.plan_id)) else None
        known.withheld = Withheld.load(tx)
        known.refs = pages.refs_of(tx, only)
        known.partitions = pages.all_partitions(tx)
        known.redirects = redirects.every(tx)
        known.new_destination = target != tx.site.target_id
        if known.new_destination:
            known.former_urls = [(file.path, file.page_id) for file in objects.redirects(tx)]
        if only is not None:
            known.published = set(publications.of(tx, only))
            known.published_count = publications.count(tx)
            known.load_whole = cache(partial(load_known, ledger, site, destination))
        elif target:
            known.published = publications.page_ids(tx, target)
            known.published_count = len(known.published)
            owners = objects.owners(tx, target)
            known.written = [(path, n) for path, n in owners if planned.get(n) != path]
        return known
