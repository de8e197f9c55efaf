"""After `resume --canary N`, the site's best N pages are published before any others."""

from collections.abc import Collection

from seo_pipeline.domain.events import EventKind
from seo_pipeline.domain.jobs import BROKEN, RUNNABLE, Stage, Status, Wait
from seo_pipeline.ledger.control import controls
from seo_pipeline.ledger.control.controls import Control
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.queue import backlog, counts, eligibility, jobs
from seo_pipeline.ledger.queue.scope import Scope
from seo_pipeline.policy import breaker

_RATIONED = (Wait.MODEL, Wait.DAILY_LIMIT)


def active(tx: Transaction) -> Control | None:
    control = controls.own(tx)
    return control if control and control.canary else None


def holds_deploys(tx: Transaction, control: Control) -> bool:
    """Tell whether the canary holds deploys. One with no page to try does not: it cannot end."""
    return bool(control.canary and (control.canary_pages or _count(tx, RUNNABLE)))


def _count(tx: Transaction, statuses: Collection[Status]) -> int:
    return sum(n for (_, status), n in counts.of_site(tx).items() if status in statuses)


def judge(tx: Transaction) -> None:
    """Choose the canary's pages, or end it: by lifting the hold, or by pausing the site.

    A page that can go no further, as when it is in review, is replaced. With no page to try at
    all, the canary waits for the next that are queued.
    """
    control = active(tx)
    if control is None or tx.site.half_planned:
        return
    chosen = list(jobs.latest(tx, control.canary_pages).values())
    if broken := sum(job.status in BROKEN for job in chosen):
        reason = f"{broken} of the canary's {len(chosen)} pages failed"
        breaker.trip(tx, reason, latch=True)
        return
    if any(job.status in RUNNABLE or job.waits_for == Wait.RETRY for job in chosen):
        return
    # A job that was found unchanged also succeeds, but has tested nothing.
    published = (job for job in chosen if job.stage == Stage.PUBLISH)
    passed = [job.page_id for job in published if job.status == Status.SUCCEEDED]
    waiting = (job for job in chosen if job.waits_for not in _RATIONED)
    stuck = [job.page_id for job in waiting if job.status == Status.PENDING]
    missing = control.canary - len(passed)
    if missing > 0 and (more := _choose(tx, missing, stuck)):
        control.canary_pages = [*passed, *stuck, *more]
    elif passed:
        control.canary, control.canary_pages = 0, []
        tx.events.add(EventKind.CANARY_PASSED, detail={"pages": len(passed)})
    else:
        control.canary_pages = []
    controls.save(tx, control)


def _choose(tx: Transaction, size: int, stuck: list[int]) -> list[int]:
    """Choose up to `size` pages, or more if no page can go without a larger group."""
    if not (_count(tx, RUNNABLE) or eligibility.any_due(tx)):
        return []
    stalled = backlog.waiting_for(tx, _RATIONED)
    while True:
        best = backlog.best_pages(tx, Scope(), size, [*stalled, *stuck]).page_ids
        if best or size > _count(tx, RUNNABLE | {Status.PENDING}):
            return sorted(best)
        size *= 2
