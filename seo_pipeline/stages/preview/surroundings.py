"""A planned page's links, as `ledger.outputs.relations` would load them once all is published.

A new relation must be repeated here. A test compares the bytes of a preview and of a run.
"""

from collections.abc import Iterable
from contextlib import suppress
from operator import attrgetter

from seo_pipeline.config.home import is_home
from seo_pipeline.config.locales import Locale
from seo_pipeline.content import payload
from seo_pipeline.content.ordering import reading_order
from seo_pipeline.content.renderers.layout_reads import layout_reads_of
from seo_pipeline.domain.content import Link
from seo_pipeline.domain.errors import PageError
from seo_pipeline.domain.pages import page_name, split_type
from seo_pipeline.ledger.catalog import reviews
from seo_pipeline.ledger.outputs.neighbours import ring_before
from seo_pipeline.stages.plan.desired_page import DesiredPage
from seo_pipeline.stages.plan.facts import MAX_RELATED
from seo_pipeline.stages.preview.planned_site import PlannedSite


def surroundings(site: PlannedSite, page: DesiredPage) -> dict[str, list[Link]]:
    trail: list[DesiredPage] = []
    while (above := (trail[-1] if trail else page).parent) and above not in trail:
        trail.append(above)
    own, locale = site.snapshot.config.types[page.type], site.snapshot.config.locale_of(page.type)
    if own.related:
        beside = _links(site, site.members.of(page, own.related).members[:MAX_RELATED])
    else:
        beside = sorted(_links(site, _neighbours(site, page)), key=attrgetter("text"))
    refs = (ref for _, ref in sorted(zip(own.refs, page.refs, strict=False)) if ref)
    related = [*_links(site, (ref for ref in refs if ref is not page)), *beside]
    referrers = (other for other in site.referrers.get(page, ()) if other is not page)
    return {
        "breadcrumbs": _links(site, reversed(trail)),
        "children": top_level(site, locale) if is_home(page.type) else _children(site, page),
        "alternates": _alternates(site, page),
        "related": list({link.path: link for link in related}.values()),
        "referrers": sorted(_links(site, referrers), key=reading_order),
    }


def top_level(site: PlannedSite, locale: Locale) -> list[Link]:
    locale_of = site.snapshot.config.locale_of
    own = (p for p in site.children.get(None, ()) if locale_of(p.type).language == locale.language)
    return _in_order(site, (page for page in own if not is_home(page.type)), None)


def _children(site: PlannedSite, hub: DesiredPage) -> list[Link]:
    return _in_order(site, site.children.get(hub, ()), hub.type)


def _in_order(site: PlannedSite, children: Iterable[DesiredPage], hub: str | None) -> list[Link]:
    with_rows = layout_reads_of(site.snapshot).children_rows(hub)
    return sorted(_links(site, children, with_rows=with_rows), key=reading_order)


def _alternates(site: PlannedSite, page: DesiredPage) -> list[Link]:
    config, declared = site.snapshot.config, split_type(page.type)[0]
    names = (
        page_name(locale.type_of(declared), page.key) for locale in config.all_locales.values()
    )
    planned = filter(None, map(site.by_name.get, names)) if config.locales else ()
    going_out = (other for other in planned if other is page or site.goes_out(other))
    versions = [other for other in going_out if _is_in_search(site, other)]
    return [Link(own.path or "", "", type=own.type) for own in versions if page in versions]


def _is_in_search(site: PlannedSite, page: DesiredPage) -> bool:
    if not (page.path and page.rows):
        return False
    context = payload.decode(site.facts.payload_of(page), site.snapshot.config, page.type)
    try:
        return not site.templates[page.type].leaves_search(context, page.path)
    except PageError:
        return False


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
