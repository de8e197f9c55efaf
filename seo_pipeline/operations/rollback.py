"""Rollback, unpublish and release: a person's own changes, made at once and even while paused.

Only revisions go back. A page that moved keeps its URL, and the layout is no part of a revision.
"""

from collections import Counter
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from zoneinfo import ZoneInfo

from seo_pipeline.config.values import parse_duration
from seo_pipeline.domain.batches import chunks
from seo_pipeline.domain.errors import InputError
from seo_pipeline.domain.events import EventKind
from seo_pipeline.domain.files import DECLARED
from seo_pipeline.domain.jobs import Job, Kind, Lane, Stage, Status, Wait
from seo_pipeline.domain.pages import Page, Publication
from seo_pipeline.ledger.catalog import pages, revisions
from seo_pipeline.ledger.control import controls
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.history import job_records, trail
from seo_pipeline.ledger.history.job_records import JobFilter
from seo_pipeline.ledger.outputs import adoptions, deploys, objects, publications
from seo_pipeline.ledger.queue import jobs
from seo_pipeline.ledger.queue.jobs import NewJob
from seo_pipeline.ledger.queue.scope import Scope
from seo_pipeline.ledger.signals import firings
from seo_pipeline.operations.deploys import DeployReport, describe_deploy
from seo_pipeline.operations.locales import locale_choice
from seo_pipeline.operations.phrases import no_longer_declared, summarize
from seo_pipeline.operations.reports import EXAMPLES, Decided, JobSummary
from seo_pipeline.policy.gate import Actor
from seo_pipeline.stages.deploy.confined import changes_since
from seo_pipeline.stages.deploy.deployer import deploy
from seo_pipeline.stages.runner import run_stage
from seo_pipeline.stages.worker import Worker

TargetRevisions = Mapping[int, int | None]
"""The revision that each page should have, by id; None for a page that should be down."""

_BATCH = 2000


@dataclass
class Restored:
    restored: int = 0
    taken_down: int = 0
    skipped: dict[str, int] = field(default_factory=Counter)
    unfinished: list[JobSummary] = field(default_factory=list)
    """These are some of the jobs that did not succeed."""
    deploys: list[DeployReport] = field(default_factory=list)
    error: str | None = None


def previous_revision(tx: Transaction, page: Page) -> TargetRevisions:
    """Find what was published before the current content first was, so each rollback goes on."""
    steps = trail.of_pages(tx, [page.id]).get(page.id, [])
    hashes = revisions.hashes(tx, [step.revision_id for step in steps])
    stack: list[int] = []
    for step in steps:
        if step.revision_id in stack:  # only a rollback publishes an old revision again
            del stack[stack.index(step.revision_id) :]
        if step.revision_id:
            stack.append(step.revision_id)
    current = hashes.get(steps[-1].revision_id) if steps else None
    for revision_id in reversed(stack):
        if revision_id in hashes and hashes[revision_id] != current:
            return {page.id: revision_id}
    raise InputError(f"{page.name} has no earlier revision; `unpublish` takes it down")


def before_deploy(tx: Transaction, deploy_id: str) -> TargetRevisions | None:
    """Return what a deploy's pages were before it, or None if it is not this site's."""
    if deploy_id not in {past.id for past in deploys.recent(tx)}:
        return None
    return {page_id: before for page_id, before, _ in deploys.changes_of(tx, deploy_id).pages}


def as_of(tx: Transaction, time: str) -> TargetRevisions:
    return trail.revisions_at(tx, _moment(tx, time))


def revisions_of_locale(
    tx: Transaction, wanted: TargetRevisions, locale: str | None
) -> TargetRevisions:
    return {page_id: wanted[page_id] for page_id in locale_choice.within(tx, locale, wanted)}


def _moment(tx: Transaction, text: str) -> float:
    """A time with no offset is in the site's time zone."""
    with suppress(ValueError):
        return tx.now - parse_duration(text)
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        remedy = "write 2031-04-30T09:00, or 2h for two hours ago"
        raise InputError(f"--to {text!r} is no time; {remedy}") from None
    return moment.replace(tzinfo=moment.tzinfo or ZoneInfo(tx.site.config.timezone)).timestamp()


def taken_down(
    tx: Transaction, chosen: Collection[Page], *, with_children: bool
) -> TargetRevisions:
    page_ids = {page.id for page in chosen}
    below = publications.descendants(tx, page_ids) - page_ids
    if below and not with_children:
        raise InputError(
            f"nothing would lead to the published pages under it ({len(below):,}); "
            "add --with-children to take them down too"
        )
    return dict.fromkeys(page_ids | below)


def restore(worker: Worker, wanted: TargetRevisions, cause: str) -> Restored:
    """Pin pages to these revisions, publish them and deploy. No model is called."""
    worker = worker.acting_as(Actor.PERSON)
    result, queued, before = Restored(), [], dict[int, Publication]()
    for batch in chunks(list(wanted), _BATCH):
        with worker.write() as tx:
            planned, latest = pages.by_id(tx, batch), jobs.latest(tx, batch)
            obstacles = _obstacles(tx, planned.values(), wanted)
            for reason in obstacles.values():
                result.skipped[reason] += 1
            free = [page_id for page_id in batch if page_id not in obstacles]
            pages.pin(tx, free)
            firings.end_noindex(tx, free)
            requests = [_request(latest[page_id], wanted[page_id]) for page_id in free]
            jobs.enqueue(tx, requests, EventKind.PINNED, cause=cause)
            queued += free
            before |= publications.of(tx, free)
    if not queued:
        return result
    run_stage(worker, Stage.PUBLISH, Scope.of_pages(queued))
    with worker.read() as tx:
        own = changes_since(tx, before, queued)
    deployed = deploy(worker, own)
    result.deploys, result.error = list(map(describe_deploy, deployed.deploys)), deployed.failure
    with worker.read() as tx:
        unfinished = JobFilter(set(Status) - {Status.SUCCEEDED}, page_ids=queued)
        left = job_records.records(tx, unfinished, None)
        result.unfinished = [
            summarize(record, controls.mode(tx), tx.site.config) for record in left[:EXAMPLES]
        ]
    done = set(queued) - {record.page_id for record in left}
    result.taken_down = sum(wanted[page_id] is None for page_id in done)
    result.restored = len(done) - result.taken_down
    return result


def _obstacles(
    tx: Transaction, planned: Collection[Page], wanted: TargetRevisions
) -> dict[int, str]:
    kept = revisions.hashes(tx, [wanted[page.id] for page in planned])
    paths = [page.path for page in planned if page.removed and page.path]
    owners, written = pages.ids_at(tx, paths), objects.at(tx, paths)
    adopted = adoptions.of_pages(tx, [page.name for page in planned])
    live = publications.labels(tx, [page.id for page in planned]) if adopted else {}
    found = {}
    for page in planned:
        if wanted[page.id] is None:
            if page.name in adopted and page.id not in live:
                found[page.id] = "the adopted page is still there; remove it, or run first"
            continue
        there = written.get(page.path or "")
        another_is_there = there and there.page_id != page.id and there.kind != DECLARED
        if wanted[page.id] not in kept:
            found[page.id] = "its revision is older than queue.retention, and has been pruned"
        elif page.type not in tx.site.config.types:
            found[page.id] = no_longer_declared(tx.site.config, page.type)
        elif not page.path or owners.get(page.path, page.id) != page.id or another_is_there:
            found[page.id] = "another page has its URL now"
    return found


def _request(latest: Job, revision_id: int | None) -> NewJob:
    kind = Kind.REPUBLISH if revision_id else Kind.UNPUBLISH
    request = jobs.follow(latest, kind, Stage.PUBLISH, Lane.CORRECTION, revision_id)
    request.keeps_input = latest.waits_for != Wait.INPUT
    return request


def release(worker: Worker, page_ids: Collection[int] | None, locale: str | None = None) -> Decided:
    """Let pinned pages, or all of a site or locale, follow their rows again from the next run.

    A named page that a rule has made `noindex` is let back into search.
    """
    if page_ids is None:
        with worker.read() as tx:
            page_ids = locale_choice.within(tx, locale, pages.pinned_ids(tx))
    decided = Decided()
    for batch in chunks(list(page_ids), _BATCH):
        with worker.write() as tx:
            pinned = {page.id: page for page in pages.by_id(tx, batch).values() if page.pinned}
            pages.pin(tx, pinned, False)
            requests = []
            for page_id, job in jobs.latest(tx, pinned).items():
                if pinned[page_id].removed:
                    requests += [jobs.follow(job, Kind.UNPUBLISH, Stage.PUBLISH, Lane.CORRECTION)]
                elif job.input_id is not None:
                    requests += [jobs.follow(job, Kind.GENERATE, Stage.DRAFT, Lane.CORRECTION)]
            jobs.enqueue(tx, requests, EventKind.RELEASED)
            done = len(pinned) + len(shown := _let_into_search(tx, batch, decided))
        decided.done += len(pinned) + sum(shown.values())
        if done < len(batch):
            decided.skipped["it is not pinned, and no rule keeps it out of search"] += (
                len(batch) - done
            )
    return decided


def _let_into_search(
    tx: Transaction, page_ids: Collection[int], decided: Decided
) -> dict[int, bool]:
    """Return the pages that a rule had made `noindex`, and whether each could be released."""
    latest = jobs.latest(tx, firings.hidden(tx, page_ids))
    live = publications.of(tx, latest)
    # Any other job has newer content, which must keep its place, and which ends the `noindex`.
    free = {
        page_id: job
        for page_id, job in latest.items()
        if page_id not in live or job.status == Status.SUCCEEDED or job.kind == Kind.REPUBLISH
    }
    firings.end_noindex(tx, free)
    again = Kind.REPUBLISH, Stage.PUBLISH, Lane.CORRECTION
    requests = [jobs.follow(free[n], *again, live[n].revision_id) for n in free if n in live]
    jobs.enqueue(tx, requests, EventKind.RELEASED, cause="search.noindex")
    if busy := len(latest) - len(free):
        decided.skipped["it has newer content, and is in search again once that is live"] += busy
    return {page_id: page_id in free for page_id in latest}
