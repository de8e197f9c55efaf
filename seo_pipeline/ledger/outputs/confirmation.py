"""The record of writes that were read back from a destination, and all that follows from them.

A publication, its event, the marks on what links to it and its deploy request commit together.
"""

from collections.abc import Collection, Mapping, Sequence

from seo_pipeline.content.renderers.layout_reads import layout_reads_of
from seo_pipeline.domain.events import EventKind
from seo_pipeline.domain.files import DECLARED, HOME, LIST, PAGE, REDIRECT, Entry
from seo_pipeline.domain.jobs import Kind, Lane, Stage, Status, Wait
from seo_pipeline.domain.pages import Change, Publication
from seo_pipeline.ledger.catalog import pages
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.outputs import (
    adoptions,
    deploys,
    dirty,
    missing_pages,
    objects,
    publications,
    redirects,
    relations,
)
from seo_pipeline.ledger.outputs.deploys import Changes
from seo_pipeline.ledger.outputs.dirty import Dirty
from seo_pipeline.ledger.outputs.objects import FileState
from seo_pipeline.ledger.queue import daily_places, eligibility, jobs
from seo_pipeline.ledger.search import listings
from seo_pipeline.ledger.signals import firings

_SITEMAP_FIELDS = ("path", "lastmod", "noindex", "canonical", "shard", "image")


def confirm(tx: Transaction, entries: Sequence[Entry], *, recovered: bool = False) -> list[Change]:
    """Record writes that were read back. Pass the result to `redraft_referrers`, last."""
    changes = Changes()
    before = objects.at(tx, [entry.path for entry in entries])
    for entry in entries:
        if entry.path not in before:
            changes.added.append(entry.path)
        elif before[entry.path].digest != entry.digest:
            is_stub = entry.kind in (REDIRECT, DECLARED)
            (changes.removed if is_stub else changes.changed).append(entry.path)
    written = (entry.path for entry in entries if entry.kind in (PAGE, LIST, HOME))
    if tx.site.config.host and any(path[-1] != "/" and path not in before for path in written):
        dirty.mark(tx, Dirty.REDIRECTS)  # the host's rules name such pages
    objects.save(tx, entries)
    missing_pages.clear(tx, [entry.page_id for entry in entries if entry.kind == PAGE])
    adopted = adoptions.at(tx, [entry.path for entry in entries]) if adoptions.any_open(tx) else {}
    adoptions.close(tx, adopted)

    published = [(entry, entry.publication) for entry in entries if entry.publication]
    old = publications.of(tx, [entry.page_id for entry, _ in published])
    altered, reread = [], []
    for entry, new in published:
        was = old.get(entry.page_id)
        same_content = was is not None and was.content_hash == new.content_hash
        new.lastmod = was.lastmod if was and same_content else new.lastmod or tx.now
        if not (
            was and same_content and (was.placement, was.noindex) == (new.placement, new.noindex)
        ):
            altered.append((entry, was, new))
            changes.pages.append((new.page_id, was.revision_id if was else None, new.revision_id))
        elif was.input_id != new.input_id:
            reread.append(Change(was, new))
    request_id = deploys.request(tx, changes)
    # List pages whose hub did not follow them may belong to a version that never goes out.
    listed = {entry.page_id for entry in entries if entry.kind == LIST}
    dirty.mark(tx, Dirty.PAGE, listed - {entry.page_id for entry, _ in published})
    if not published:
        return []

    # A dead writer may have left the page's further list pages unwritten.
    publications.save(tx, [new for _, new in published], is_stale=recovered)
    publications.save_links(tx, {entry.page_id: entry.links for entry, _ in published})
    hidden = firings.hidden(tx, old)
    rewritten = (
        new
        for _, _, new in altered
        if hidden.get(new.page_id, new.content_hash) != new.content_hash
    )
    firings.end_noindex(tx, [new.page_id for new in rewritten])
    if not recovered:  # a newer revision may have been drafted since that write
        _update_listings(tx, {new.page_id: new for _, _, new in altered}, old)
    flags: dict[str, object] = {"recovered": True} if recovered else {}
    for entry, was, new in altered:
        detail = {"from": was.path, "to": new.path} if was and was.path != new.path else {}
        subject = (new.page_id, entry.job_id, Stage.PUBLISH, new.revision_id, request_id)
        tx.events.add(EventKind.PUBLISHED, *subject, detail | flags)
    new_paths = {new.path for _, was, new in altered if was is None}
    publications.add_to_count(tx, len(new_paths))
    tx.metrics.add(daily_places.today_counter(tx), len(new_paths - adopted.keys()))
    moved = [(was, new) for _, was, new in altered if was and was.path != new.path]
    objects.update(tx, [was.path for was, _ in moved], kind=REDIRECT)
    if any(entry.identity for entry, _ in published):  # a post takes its id with it
        objects.update(tx, [was.path for was, _ in moved], receipt=None)
    if moved:
        dirty.mark(tx, Dirty.REDIRECTS)
    outcome = [Change(was, new) for _, was, new in altered]
    _mark_consequences(tx, [*outcome, *reread])
    return outcome


def _update_listings(tx: Transaction, new: Mapping[int, Publication], old: Collection[int]) -> None:
    """A new page is listed as it was drafted already, unless a person chose its revision."""
    changed = (new.keys() & old) | pages.pinned_among(tx, new)
    shown = {n: listings.Shown(new[n].revision_id, new[n].title, new[n].title) for n in changed}
    listings.save_revisions(tx, shown)


def withdraw(tx: Transaction, job_ids: dict[int, int | None]) -> list[Change]:
    """Unpublish pages, given with their jobs. Their URLs go after the links to them have."""
    old = publications.of(tx, job_ids)
    written = objects.of_pages(tx, job_ids, PAGE, LIST, REDIRECT)
    present = [file.path for file in written if file.state == FileState.PRESENT]
    dirty.mark(tx, Dirty.OBSOLETE, present)
    if any(file.kind == REDIRECT or not file.path.endswith("/") for file in written):
        dirty.mark(tx, Dirty.REDIRECTS)
    changes = Changes(pages=[(was.page_id, was.revision_id, None) for was in old.values()])
    request_id = deploys.request(tx, changes)
    for page_id in old:
        subject = (page_id, job_ids[page_id], Stage.PUBLISH, None, request_id)
        tx.events.add(EventKind.UNPUBLISHED, *subject)
    publications.delete(tx, old)
    publications.add_to_count(tx, -len(old))
    outcome = [Change(was, None) for was in old.values()]
    _mark_consequences(tx, outcome)
    return outcome


def _mark_consequences(tx: Transaction, outcome: Sequence[Change]) -> None:
    relisted = [change for change in outcome if change.alters(*_SITEMAP_FIELDS)]
    dirty.mark(tx, Dirty.SHARD, {page.shard for change in relisted for page in change.versions})
    if any(change.alters("path") for change in outcome) and redirects.exist(tx):
        dirty.mark(tx, Dirty.REDIRECTS)
    changes = relations.Changes(outcome, layout_reads_of(tx.site.snapshot))
    relations.mark_affected(tx, changes)
    eligibility.wake(tx, changes.relabelled)


def redraft_referrers(tx: Transaction, changes: Sequence[Change]) -> None:
    """Redraft pages whose refs came or went. A template sees an unpublished ref as `none`."""
    if not eligibility.has_refs(tx):
        return
    came_or_went = [change.page_id for change in changes if len(change.versions) == 1]
    affected = pages.showing(tx, came_or_went)
    live = publications.labels(tx, affected)
    requests = [
        jobs.follow(job, Kind.GENERATE, Stage.DRAFT, Lane.REFRESH if page_id in live else Lane.NEW)
        for page_id, job in jobs.latest(tx, affected).items()
        if job.status != Status.CANCELED
        and job.waits_for != Wait.INPUT
        and not (job.stage == Stage.DRAFT and job.status == Status.ELIGIBLE)
        and job.input_id is not None
    ]
    cause = "a page it refers to was published or taken down"
    jobs.enqueue(tx, requests, EventKind.REQUEUED, cause=cause)
