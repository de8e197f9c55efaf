"""Drafts, checks and wraps one page of a plan that is in memory."""

from dataclasses import dataclass, field

from seo_pipeline.config.extensions import Folders
from seo_pipeline.content import payload
from seo_pipeline.content.links import content_links
from seo_pipeline.content.renderers.html import HtmlRenderer
from seo_pipeline.domain.content import Finding, Identity
from seo_pipeline.domain.errors import PageError
from seo_pipeline.ledger.catalog import reviews
from seo_pipeline.stages.draft import in_memory
from seo_pipeline.stages.draft.stored_sections import StoredSections
from seo_pipeline.stages.plan.desired_page import DesiredPage
from seo_pipeline.stages.preview.planned_site import PlannedSite
from seo_pipeline.stages.preview.surroundings import surroundings
from seo_pipeline.stages.publish.compute import renderer_of
from seo_pipeline.stages.validate import broken_links
from seo_pipeline.stages.validate.compute import Subject, examine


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
    with site.ledger.read() as tx:
        edit = reviews.edits_of(tx, [page.id]).get(page.id)
    read = site.ledger.read
    prepared = in_memory.prepared(read, snapshot, page.type, stored, edit, expired_too=True)
    revision = in_memory.rendered(snapshot, page.type, prepared, site.absent_refs(page))
    subject = Subject(page.type, page.key, page.path, revision, stored, prepared.edit)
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

    renderer, content = renderer_of(snapshot, "html").of_type(page.type), revision.content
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
