"""Takes one batch of the publish stage from its jobs to their confirmed pages."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from seo_pipeline.content.images import image_url
from seo_pipeline.destinations.protocol import Location
from seo_pipeline.domain.content import Revision
from seo_pipeline.domain.events import EventKind
from seo_pipeline.domain.failures import FailureClass, failure_of
from seo_pipeline.domain.files import NO_FILE, REDIRECT, File
from seo_pipeline.domain.jobs import Job, Kind, Status
from seo_pipeline.domain.pages import Change, LinkedPage, Publication
from seo_pipeline.ledger.catalog import pages, revisions
from seo_pipeline.ledger.control.leases import Lease
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.outputs import (
    adoptions,
    confirmation,
    dirty,
    drift,
    objects,
    publications,
    redirects,
    relations,
)
from seo_pipeline.ledger.outputs.adoptions import Adoption
from seo_pipeline.ledger.outputs.dirty import Dirty
from seo_pipeline.ledger.queue import claims, eligibility, jobs
from seo_pipeline.ledger.signals import firings
from seo_pipeline.policy import retries
from seo_pipeline.stages.publish.compute import Rendered, render_pages
from seo_pipeline.stages.publish.site_writer import SiteWriter
from seo_pipeline.stages.publish.writes import Intent, Written, retire_lists

Pages = Sequence[LinkedPage]


def publish_batch(writer: SiteWriter, lease: Lease, batch: list[Job], chained: bool) -> list[Job]:
    """Publish the jobs' revisions. Return the jobs whose pages linked to one that failed."""
    # Load, and compute.
    linked = _load_linked(writer, lease, batch, chained)
    rendered = render_pages(writer.renderer, linked)
    if chained and (errors := rendered.errors):  # the others may link to those, so leave them out
        rest = [job for job in batch if job.page_id not in errors]
        linked = _load_linked(writer, lease, rest, chained)
        rendered = render_pages(writer.renderer, linked)
        rendered.errors.update(errors)
    _clear_the_way(writer, [p for p in linked if p.publication.page_id in rendered.files])
    # Write. The intent commits first, so that a successor can settle it if this process dies.
    with writer.write() as tx:
        batch = _start(tx, claims.still_leased(tx, lease, batch), rendered)
        intent = writer.intend(tx, _files(batch, linked, rendered))
    written = writer.put(intent)
    # Confirm what was read back, even for a job that has been superseded meanwhile.
    with writer.write() as tx:
        changes = writer.confirm(tx, written)
        _retire_old_files(tx, writer, batch, intent, written)
        skipped = _settle(tx, claims.still_leased(tx, lease, batch), rendered, written, changes)
    if writer.in_doubt:
        writer.recover()
    return skipped


def withdraw_batch(writer: SiteWriter, lease: Lease, batch: list[Job]) -> None:
    with writer.write() as tx:
        writer.require_running(tx)
        batch = claims.still_leased(tx, lease, batch)
        _succeed(tx, batch, confirmation.withdraw(tx, {job.page_id: job.id for job in batch}))


def _load_linked(writer: SiteWriter, lease: Lease, batch: list[Job], chained: bool) -> Pages:
    with writer.read() as tx:
        unlinked = load_pages(tx, claims.still_leased(tx, lease, batch))
        chains = writer.destination.chains
        linked = relations.load(tx, unlinked, writer.renderer, chained=chained, chains=chains)
        fresh = {
            page.publication.path: page for page in linked if page.publication.lastmod == tx.now
        }
        adopted = adoptions.at(tx, fresh) if adoptions.any_open(tx) else {}
    if dated := [found for found in adopted.values() if found.lastmod]:
        _keep_dates(writer, dated, fresh)
    return linked


def _clear_the_way(writer: SiteWriter, linked: Pages) -> None:
    """A page that moves between `/a.php` and `/a.php/` must give its file up first."""
    blocking = {writer.renderer.in_the_way_of(p.publication.path): p.publication for p in linked}
    if not (paths := list(filter(None, blocking))):
        return
    with writer.read() as tx:
        files = objects.at(tx, paths).values()
    if own := [f for f in files if f.page_id == blocking[f.path].page_id and f.digest != NO_FILE]:
        writer.remove(own, digest=NO_FILE)


def _keep_dates(writer: SiteWriter, adopted: list[Adoption], pages: dict[str, LinkedPage]) -> None:
    """Give each page the `lastmod` of the adopted one that it replaces, if they say the same."""
    places = [Location(writer.renderer.place_of(found.path), found.receipt) for found in adopted]
    for found, stored in zip(adopted, writer.destination.read(places), strict=True):
        page = pages[found.path]
        if stored and found.lastmod and writer.renderer.still_shows(stored, page.content):
            page.publication.lastmod = found.lastmod


def load_pages(
    tx: Transaction, batch: Sequence[Job], unsaved: Revision | None = None
) -> list[LinkedPage]:
    """Return what each job would have the destination hold, as yet without links.

    A preview may give a revision that the ledger does not have.
    """
    planned = pages.by_id(tx, [job.page_id for job in batch])
    stored = revisions.load(tx, [job.revision_id for job in batch])
    live = publications.of(tx, planned)
    shards = pages.shards(tx, {job.partition_id for job in batch})
    refs = pages.refs_of(tx, planned)
    hidden, loaded = firings.hidden(tx, planned), []
    for job in batch:
        page, was = planned[job.page_id], live.get(job.page_id)
        revision = unsaved or stored[job.revision_id]
        assert page.path and job.revision_id
        content = revision.content
        publication = Publication(
            page_id=page.id,
            revision_id=job.revision_id,
            content_hash=revision.hash,
            type=page.type,
            key=page.key,
            path=page.path,
            title=content.title.replace("\x00", ""),
            noindex=content.noindex or hidden.get(page.id) == revision.hash,
            parent_id=page.parent_id,
            shard=shards[job.partition_id],
            refs=[ref.to_page_id for ref in refs.get(page.id, ())],
            input_id=None if page.pinned else job.input_id,
            label=content.label and content.label.replace("\x00", ""),
            image=content.image["url"] if content.image and image_url(content.image) else None,
            canonical=content.canonical,
            lastmod=was.lastmod if was and was.content_hash == revision.hash else tx.now,
        )
        if page.pinned and was:  # a rollback restores content, and moves no URL
            publication.path, publication.parent_id = was.path, was.parent_id
        loaded.append(
            LinkedPage(publication, content, is_new=not was or was.path != publication.path)
        )
    return loaded


def _start(tx: Transaction, batch: list[Job], rendered: Rendered) -> list[Job]:
    """Fail the jobs that could not be rendered, and start those that may still go out."""
    broken = [job for job in batch if job.page_id in rendered.errors]
    # A hub's list may read a column that its children are about to be published with.
    early = jobs.parents_of_unfinished(tx, [job.page_id for job in broken]) if broken else set()
    early = set(publications.labels(tx, early))
    failures = [(job, failure_of(job, rendered.errors[job.page_id])) for job in broken]
    again = partial(replace, kind=FailureClass.TRANSIENT)
    retries.fail(tx, [(job, again(why) if job.page_id in early else why) for job, why in failures])
    batch = [job for job in batch if job.page_id in rendered.files]
    if eligibility.has_groups(tx):  # another page of the group may have failed or been edited
        batch = eligibility.reassess(tx, batch)
    claims.start(tx, batch)
    return batch


def _files(batch: list[Job], linked: Pages, rendered: Rendered) -> list[File]:
    """List the jobs' files. Each page's own file carries all that confirming it needs."""
    by_id = {page.publication.page_id: page for page in linked}
    for job in batch:
        page, entry = by_id[job.page_id], rendered.files[job.page_id][-1].entry
        entry.publication, entry.links = page.publication, page.targets
        entry.job_id, entry.overwrite = job.id, job.overwrite
    return [file for job in batch for file in rendered.files[job.page_id]]


def _retire_old_files(
    tx: Transaction, writer: SiteWriter, batch: list[Job], intent: Intent, written: Written
) -> None:
    rewritten = [entry.page_id for entry in written.confirmed if entry.publication]
    retire_lists(tx, rewritten, intent.files)
    if writer.capabilities.by_identity:  # the CMS may have learnt to redirect since
        again = [job.page_id for job in batch if job.kind == Kind.REPUBLISH]
        moved = (old.path for old in objects.of_pages(tx, again, REDIRECT))
        dirty.mark(tx, Dirty.SUSPECT, [*moved, *redirects.leading_to(tx, again)])


def _settle(
    tx: Transaction, batch: list[Job], rendered: Rendered, written: Written, changes: list[Change]
) -> list[Job]:
    """Have each job succeed or fail by its files. Return those whose pages were skipped."""
    done, failures, skipped = [], [], []
    for job in batch:
        paths = [file.entry.path for file in rendered.files[job.page_id]]
        if paths[-1] in written.skipped:
            skipped.append(job)
        elif failed := [path for path in paths if path in written.failures]:
            failures.append((job, written.failures[failed[-1]]))
        else:
            done.append(job)
    retries.fail(tx, failures)
    conflicts = [job for job, _ in failures if job.status == Status.READY_FOR_REVIEW]
    drift.flag(tx, conflicts, in_conflict=True)
    _succeed(tx, done, changes)
    return skipped


def _succeed(tx: Transaction, done: list[Job], changes: list[Change]) -> None:
    changed = {change.page_id for change in changes}
    jobs.record(tx, EventKind.VERIFIED, [job for job in done if job.page_id not in changed])
    claims.succeed(tx, done)
    confirmation.redraft_referrers(tx, changes)
