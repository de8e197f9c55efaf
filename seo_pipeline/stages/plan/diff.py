"""Finds the difference between what a site's files ask for and what the ledger holds."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import chain

from seo_pipeline.config.pages import PageType
from seo_pipeline.config.project import Site
from seo_pipeline.config.site import SiteConfig
from seo_pipeline.config.snapshot import Snapshot
from seo_pipeline.content.static_files import check_apart
from seo_pipeline.content.templates.page_templates import PageTemplates
from seo_pipeline.destinations import destination_identity
from seo_pipeline.domain import faults
from seo_pipeline.domain.digests import digest_of
from seo_pipeline.domain.pages import Page
from seo_pipeline.ledger.catalog.plans import Summary
from seo_pipeline.ledger.database import Ledger
from seo_pipeline.ledger.outputs.adoptions import Adoption
from seo_pipeline.sources import Downloads
from seo_pipeline.stages.plan import inputs, removals, search_rules
from seo_pipeline.stages.plan.desired_page import DesiredPage
from seo_pipeline.stages.plan.facts import Facts
from seo_pipeline.stages.plan.known import Known, load_known
from seo_pipeline.stages.plan.lists.members import Members
from seo_pipeline.stages.plan.lists.withheld import stand_ins
from seo_pipeline.stages.plan.owners import owners_of_paths
from seo_pipeline.stages.plan.reading import reader
from seo_pipeline.stages.plan.reading.dependencies import in_order
from seo_pipeline.stages.plan.reading.fit import check_fit, unused_settings
from seo_pipeline.stages.plan.reading.translations import is_localized_anew
from seo_pipeline.stages.plan.redirects import planning as redirects
from seo_pipeline.stages.plan.redirects.declared import Declared
from seo_pipeline.stages.plan.redirects.row_paths import declared_by
from seo_pipeline.stages.plan.redirects.table import RedirectTable
from seo_pipeline.stages.plan.renames import (
    keep_pins,
    rename_known,
    require_same_default,
    require_same_names,
)
from seo_pipeline.stages.plan.resolver import Resolver

RULES = 5
"""Raise this when a release plans the same input otherwise, so that each site is planned again."""

_MOST_PROBLEMS = 200


@dataclass
class Reading:
    """What a site's tables ask for."""

    templates: dict[str, PageTemplates]
    types: dict[str, reader.TypePages]
    redirects: RedirectTable
    summary: Summary


@dataclass(kw_only=True)
class Diff:
    """All that a plan would do. Nothing of it is in the ledger yet."""

    snapshot: Snapshot
    fingerprint: str
    destination: str
    known: Known
    facts: Facts
    members: Members
    templates: dict[str, PageTemplates]
    checks_hashes: dict[str, str]
    """This has a digest of each type's `checks` and `review`."""
    pages: list[DesiredPage]
    """These are all the pages that the site asks for."""
    changed: list[DesiredPage]
    """This includes new pages, and has prerequisites first."""
    rechecked: list[DesiredPage]
    """These pages are unchanged, but their checks have changed."""
    rehashed: list[DesiredPage]
    """These pinned pages get a new input hash, and no job."""
    removed: list[Page]
    summary: Summary
    former_names: dict[int, str]
    """This has, by id, the known pages whose type or key is new."""
    redirecting: dict[int, DesiredPage]
    """This has, by id, the known pages whose rows make redirects."""
    redirects: Declared
    verdicts: search_rules.Verdicts
    rowless: list[Page]
    """These pages stay though no row makes them."""
    untranslated: list[DesiredPage]
    fallbacks: dict[str, Mapping[str, int]]
    """This counts, by type and column, the cells that show in the default language."""
    leaving_search: list[DesiredPage] = field(default_factory=list)
    """`tally` finds these, which their type's rules take out of search."""

    @property
    def has_new_base_url(self) -> bool:
        before = self.known.config
        return before is not None and before.base_url != self.snapshot.config.base_url

    @property
    def moves_urls(self) -> bool:
        """Tell whether a URL that led to one page may now lead to another."""
        was_at = ((page.known, page.path) for page in self.changed)
        placed = (not was or was.removed or was.path != path for was, path in was_at)
        return bool(self.redirects.changed or self.redirects.dropped) or any(placed)

    def digest(self) -> str:
        """Return a digest that is equal for two plans that do the same, whatever they read."""
        changed = sorted((page.name, page.input_hash, page.path or "") for page in self.changed)
        removed = [*sorted(page.id for page in self.removed), *sorted(self.redirects.dropped)]
        fired = sorted((own.page.id, own.rule) for own in self.verdicts.fired)
        return digest_of([self.snapshot.digest, changed, removed, *fired])


def _checks_hash(page_type: PageType) -> str:
    return digest_of(page_type.model_dump(mode="json", include={"review", "checks"}))[:12]


def compare(
    ledger: Ledger,
    site: Site,
    snapshot: Snapshot,
    downloads: Downloads,
    kept_open: inputs.Tables | None = None,
    *,
    adoptions: list[Adoption] | None = None,
) -> Diff:
    """A preview passes the tables that it keeps open, and gets all that any template could read.

    `adoptions` are tried in place of those that the ledger has, and a redirect that cannot be
    made without the right ones is passed over.
    """
    with downloads.masking_addresses():
        tables = kept_open or inputs.open_tables(site, snapshot, downloads)
        templates = fitting_templates(site, snapshot, tables)
        read = reader.read_pages(snapshot, templates, tables, whole_groups=bool(kept_open))
        reading = reading_of(site, tables, templates, read, is_trial=adoptions is not None)
    del tables
    known = load_known(ledger, site.config.name, destination_identity(site.config))
    known.adoptions = known.adoptions if adoptions is None else adoptions
    return difference(ledger, site, snapshot, reading, known)


def fitting_templates(
    site: Site, snapshot: Snapshot, tables: inputs.Tables
) -> dict[str, PageTemplates]:
    check_fit(site, snapshot, tables)
    return {name: PageTemplates(site.config, name, snapshot.files) for name in site.config.types}


def reading_of(
    site: Site,
    tables: inputs.Tables,
    templates: dict[str, PageTemplates],
    read: dict[str, reader.TypePages],
    *,
    is_trial: bool = False,
) -> Reading:
    table = redirects.read_table(site, tables, is_trial=is_trial)
    sources = inputs.versions_read(site.config, tables)
    notices = [*tables.notices, *unused_settings(site)]
    summary = Summary(sources, rules=RULES, extents=tables.extents, notices=notices)
    return Reading(templates, read, table, summary)


def difference(
    ledger: Ledger, site: Site, snapshot: Snapshot, reading: Reading, known: Known
) -> Diff:
    config, destination = site.config, destination_identity(site.config)
    templates, read = reading.templates, reading.types
    table, summary = reading.redirects, reading.summary
    require_same_names(site, known)
    require_same_default(site, known)
    desired = {name: own.pages for name, own in read.items()}
    former_names = rename_known(ledger, site, known, read)
    removed, rowless = removals.find_removed(ledger, config.name, read, known, former_names)
    kept = "has no row, but is kept, since a bad row may be its own"
    summary.problems += [f"{page.name} {kept}" for page in rowless]
    by_type = {
        name: {key: page for key, page in own.items() if _is_included(page)}
        for name, own in desired.items()
    }
    ordered = in_order(config, templates, by_type)
    members = Members(site)
    facts = Facts(site, templates, members)
    freed = () if known.new_destination else removals.never_public(ledger, config.name, removed)
    redirecting = redirects.redirecting_rows(config, desired, by_type)
    in_rows = declared_by(site, templates, redirecting, ordered)
    lines = chain((line.path for line in table.lines), in_rows)
    owners = owners_of_paths(known, ordered, freed, lines)
    resolver = Resolver(site, templates, facts, destination, owners)
    resolver.resolve(ordered)
    fingerprint = inputs.fingerprint(snapshot, summary.sources)
    rehashed: list[DesiredPage] = []
    if config.listed_types:
        listing = _pick_lists(ledger, config, by_type, rowless, known, members, facts)
        is_edited = fingerprint != known.fingerprint
        rehashed = resolver.hash_lists(listing, known.withheld, is_edited=is_edited)
        summary.problems += members.problems
        summary.kept_back, summary.next_listed = known.withheld.stamp, known.withheld.next_date
    if former_names or is_localized_anew(known.config, config):
        rehashed += keep_pins(ledger, ordered)
    resolver.require_free_homes(ordered)
    check_apart(site, snapshot.static, _paths_in_use(ordered, known))
    declared = redirects.plan(
        ledger, site, snapshot, templates, known, ordered, redirecting, rowless, table
    )
    removed = [page for page in removed if page.id not in declared.unusable]

    changed = [page for page in ordered if _differs(page, known)]
    for changed_page in changed:
        resolver.schedule(changed_page)
    checks = {name: _checks_hash(page_type) for name, page_type in config.types.items()}
    fresh = set(changed)
    unchanged = (page for page in ordered if page not in fresh)
    rechecked = [p for p in unchanged if p.known and p.known.checks_hash != checks[p.type]]
    # A new redirect brings its figures only once the plan is written.
    gaining = (own.target for own in declared.changed if isinstance(own.target, DesiredPage))
    verdicts = search_rules.judge(ledger, config, known, ordered, fresh.union(rechecked, gaining))
    summary.figures, summary.judged_on = verdicts.basis
    summary.deferred, summary.warnings = verdicts.deferred, list(verdicts.warnings)
    summary.problems += verdicts.problems
    _note_problems(summary, read.values(), [*summary.problems, *declared.problems])
    return Diff(
        snapshot=snapshot,
        fingerprint=fingerprint,
        destination=destination,
        known=known,
        facts=facts,
        members=members,
        templates=templates,
        checks_hashes=checks,
        pages=ordered,
        changed=changed,
        rechecked=rechecked,
        rehashed=rehashed,
        removed=removed,
        summary=summary,
        former_names=former_names,
        redirecting={page.id: page for page in redirecting if page.id},
        redirects=declared,
        verdicts=verdicts,
        rowless=rowless,
        untranslated=[p for own in desired.values() for p in own.values() if p.untranslated],
        fallbacks={name: own.fallbacks() for name, own in read.items() if own.fallback_rows},
    )


def _note_problems(summary: Summary, read: Collection[reader.TypePages], others: list[str]) -> None:
    found = chain(*(own.faults for own in read), map(faults.of_problem, others))
    summary.faults = list(map(list, faults.sample(found)))
    # Each locale meets a bad row.
    problems = list(dict.fromkeys(chain(*(own.problems for own in read), others)))
    rest = len(problems) - _MOST_PROBLEMS
    summary.problems = problems if rest <= 0 else [*problems[:_MOST_PROBLEMS], f"and {rest} more"]


def _pick_lists(
    ledger: Ledger,
    config: SiteConfig,
    by_type: Mapping[str, Mapping[str, DesiredPage]],
    rowless: list[Page],
    known: Known,
    members: Members,
    facts: Facts,
) -> Iterator[DesiredPage]:
    """Pick every list's members, and return the pages that have lists."""
    listing = {
        name: [page for page in pages.values() if not (page.errors or page.blocked)]
        for name, pages in by_type.items()
        if config.types[name].lists
    }
    nameless: set[DesiredPage] = set()

    def listable_of(name: str) -> list[DesiredPage]:
        pages = by_type[name].values()
        planned, live = known.withheld.listable(pages, known.published, facts.date_of, nameless)
        live += [page for page in rowless if page.type == name and page.id in known.published]
        return planned + stand_ins(ledger, config.name, live)

    while True:  # again without the members whose title or label fails
        listable = {name: listable_of(name) for name in config.listed_types}
        members.pick(listing, listable)
        if not (more := facts.nameless(listable)):
            return chain(*listing.values())
        nameless |= more


def _paths_in_use(ordered: list[DesiredPage], known: Known) -> Iterator[tuple[str, str]]:
    """Yield each path that a page asks for, has or still answers at, with the page's name."""
    yield from ((page.path, page.name) for page in ordered if page.path)
    yield from ((path, known.by_id[page_id].name) for path, page_id in known.moved_from())


def _is_included(page: DesiredPage) -> bool:
    """A bad row that `where` seems to leave out counts only if its page exists."""
    if page.redirect_to or page.untranslated:
        return False
    return not page.excluded or (page.known is not None and not page.known.removed)


def _differs(desired: DesiredPage, known: Known) -> bool:
    page = desired.known
    if page is None or page.removed or page.input_hash != desired.input_hash:
        return True
    if desired.former_name and not page.pinned:
        return True
    if not desired.refs:
        return False
    # A plan that died half written may have left refs to pages that it never made.
    stored = {ref.to_page_id for ref in known.refs.get(page.id, ())}
    return stored != {ref.id for ref in desired.refs if ref}
