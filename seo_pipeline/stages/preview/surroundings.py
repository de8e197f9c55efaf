"""A planned page's links, as `ledger.outputs.relations` would load them once all is published."""

from collections.abc import Iterable
from contextlib import suppress
from operator import attrgetter

from seo_pipeline.config.home import HOME_TYPE
from seo_pipeline.content import payload
from seo_pipeline.content.ordering import reading_order
from seo_pipeline.content.renderers.layout_reads import layout_reads_of
from seo_pipeline.domain.content import Link
from seo_pipeline.domain.errors import PageError
from seo_pipeline.ledger.catalog import reviews
from seo_pipeline.ledger.outputs.neighbours import ring_before
from seo_pipeline.stages.plan.desired_page import DesiredPage
from seo_pipeline.stages.plan.facts import MAX_RELATED
from seo_pipeline.stages.preview.planned_site import PlannedSite


def surroundings(site: PlannedSite, page: DesiredPage) -> dict[str, list[Link]]:
    trail: list[DesiredPage] = []
    while (above := (trail[-1] if trail else page).parent) and above not in trail:
        trail.append(above)
    own = site.snapshot.config.types[page.type]
    if own.related:
        beside = _links(site, site.members.of(page, own.related).members[:MAX_RELATED])
    else:
        beside = sorted(_links(site, _neighbours(site, page)), key=attrgetter("text"))
    refs = (ref for _, ref in sorted(zip(own.refs, page.refs, strict=False)) if ref)
    related = [*_links(site, (ref for ref in refs if ref is not page)), *beside]
    referrers = (other for other in site.referrers.get(page, ()) if other is not page)
    return {
        "breadcrumbs": _links(site, reversed(trail)),
        "children": children_of(site, None if page.type == HOME_TYPE else page),
        "related": list({link.path: link for link in related}.values()),
        "referrers": sorted(_links(site, referrers), key=reading_order),
    }


def children_of(site: PlannedSite, hub: DesiredPage | None) -> list[Link]:
    """List a page's children, or with None those of the home page."""
    children = (page for page in site.children.get(hub, ()) if page.type != HOME_TYPE)
    with_rows = layout_reads_of(site.snapshot).children_rows(hub.type if hub else None)
    return sorted(_links(site, children, with_rows=with_rows), key=reading_order)


def _neighbours(site: PlannedSite, page: DesiredPage) -> list[DesiredPage]:
    siblings = (other for other in site.children[page.parent] if other.type == page.type)
    family = {other.key: other for other in siblings if site.goes_out(other)}
    return [family[key] for key in ring_before(sorted(family), page.key)]


def _links(site: PlannedSite, pages: Iterable[DesiredPage], with_rows: bool = False) -> list[Link]:
    live = [page for page in pages if page.path and (page.is_stand_in or site.goes_out(page))]
    with site.ledger.read() as tx:
        edits = reviews.edits_of(tx, [page.id for page in live if page.id])
    with_rows |= layout_reads_of(site.snapshot).links
    links = []
    for page in live:
        own = site.snapshot.config.types[page.type]
        title = edits[page.id].fields.get("title") if page.id in edits else None
        label = site.facts.name(page, "label") if own.label else None
        row = payload.row_of(page.first_row, own, page.dates) if with_rows and page.rows else None
        title = title or _title(site, page) or page.name
        links.append(Link(page.path or "", title, label, page.type, page.key, row))
    return links


def _title(site: PlannedSite, page: DesiredPage) -> str | None:
    templates = site.templates[page.type]
    if templates.section_reads.in_title or not templates.title_uses_lists:
        return site.facts.name(page, "title")
    if page.rows:
        with suppress(PageError):
            stored = site.facts.payload_of(page)
            return templates.title(payload.decode(stored, site.snapshot.config, page.type))
    return None
