"""Drafts, checks and wraps one page of a plan that is in memory."""

from dataclasses import dataclass, field

from seo_pipeline.config.extensions import Folders
from seo_pipeline.content import payload
from seo_pipeline.content.links import content_links
from seo_pipeline.content.renderers.html import HtmlRenderer
from seo_pipeline.domain.content import Finding, Identity, Revision
from seo_pipeline.domain.errors import PageError
from seo_pipeline.ledger.catalog import reviews
from seo_pipeline.stages.draft import compute as draft
from seo_pipeline.stages.draft.stored_sections import StoredSections
from seo_pipeline.stages.plan.desired_page import DesiredPage
from seo_pipeline.stages.preview.planned_site import PlannedSite
from seo_pipeline.stages.preview.surroundings import surroundings
from seo_pipeline.stages.publish.compute import renderer_of
from seo_pipeline.stages.validate import broken_links
from seo_pipeline.stages.validate.compute import Subject, examine

PLACEHOLDER = "*A model writes this section when the page is drafted.*"


@dataclass
class Previewed:
    body: bytes | None
    findings: list[Finding] = field(default_factory=list)


def preview_page(
    site: PlannedSite, page: DesiredPage, folders: Folders, path: str | None = None
) -> Previewed:
    """Make a page, or the further page of its lists that is at `path`. Raises `PageError`."""
    for column, cause in (page.errors or page.blocked or {}).items():
        raise PageError(column, cause)
    assert page.path
    snapshot, stored = site.snapshot, site.facts.payload_of(page)
    revision = _draft(site, page, stored)
    subject = Subject(page.type, page.key, page.path, revision, stored)
    (examined,) = examine(snapshot, folders, [subject])
    for column, cause in examined.failure.errors.items() if examined.failure else ():
        raise PageError(column, cause)
    findings = examined.findings
    if judging := examined.judging:  # a preview calls no model, but shows what one has said
        judging.take(StoredSections(site.ledger.read, ()).load(judging.requests))
        findings += judging.findings
    if dead := broken_links.unanswered(snapshot, examined.links, lambda _: site.by_path):
        findings.append(broken_links.broken_link(snapshot, page.type, dead))
    if not site.goes_out(page):
        message = "it is not published yet: it waits for a date, a person or its parent"
        findings.append(Finding("waiting", "page", "note", message))

    renderer, content = renderer_of(snapshot, "html"), revision.content
    assert isinstance(renderer, HtmlRenderer)
    linked = (site.by_path.get(path) for path in content_links(content.body, renderer.address))
    unlinked = {
        other.path or "": None
        for other in linked
        if other and other is not page and not site.goes_out(other)
    }
    row = payload.row_of(page.first_row, snapshot.config.types[page.type], page.dates)
    identity = Identity(page.type, page.key, row)
    around = surroundings(site, page)
    body = renderer.file(path or page.path, page.path, content, around, unlinked, identity)
    return Previewed(body, findings)


def _draft(site: PlannedSite, page: DesiredPage, stored: bytes) -> Revision:
    snapshot = site.snapshot
    prepared = draft.prepare(snapshot, page.type, stored)
    chains = [prepared.sections] if prepared.sections else []
    written = StoredSections(site.ledger.read, chains, expired_too=True)
    with site.ledger.read() as tx:
        edit = reviews.edits_of(tx, [page.id]).get(page.id)
    if edit:
        draft.apply_edit(snapshot, page.type, prepared, stored, edit)
    for error in written.fill(chains).values():
        raise error
    stand_in = PLACEHOLDER if any(chain.missing for chain in chains) else None
    return draft.render(snapshot, page.type, prepared, site.absent_refs(page), stand_in)
