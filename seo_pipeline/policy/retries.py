"""What a failure costs a job or a deploy: another attempt after a wait, or its end."""

import logging
import math
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import orjson

from seo_pipeline.domain.events import EventKind
from seo_pipeline.domain.failures import Failure, FailureClass, backoff
from seo_pipeline.domain.jobs import QUEUED, Job, Status, Wait
from seo_pipeline.ledger.control import pressure
from seo_pipeline.ledger.control.pressure import ThrottleWindow
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.outputs.deploys import Deploy
from seo_pipeline.ledger.queue import claims, jobs
from seo_pipeline.ledger.queue.claims import SHORT_RETRY

log = logging.getLogger(__name__)

_QUEUED_EVENTS = {Status.PENDING: EventKind.RETRY_SCHEDULED, Status.ELIGIBLE: EventKind.HANDED_BACK}
_WITHOUT_RETRY = {
    FailureClass.TERMINAL: Status.FAILED,
    FailureClass.NEEDS_REVIEW: Status.READY_FOR_REVIEW,
    FailureClass.PAUSED: Status.ELIGIBLE,
    FailureClass.CANCELED: Status.CANCELED,
}


def fail(tx: Transaction, failures: Sequence[tuple[Job, Failure]]) -> None:
    """Settle jobs that did not finish, each as its class of failure asks."""
    outcomes: dict[Status, list[tuple[Job, dict[str, Any]]]] = defaultdict(list)
    least_delay = _throttled_delay(tx, [failure for _, failure in failures])
    for job, failure in failures:
        status, changes = _after_failure(tx, job, failure, least_delay)
        outcomes[status].append((job, changes))
        claims.count_failures(tx, failure.kind, 1, retried=status in QUEUED)
        tx.metrics.add(f"failed_attempts:{job.stage}", changes["attempts"] - job.attempts)
        event = _QUEUED_EVENTS.get(status) or EventKind(status)
        cause = {"error_class": failure.kind, "errors": failure.errors}
        attempt = changes["attempts"]
        jobs.record(tx, event, [job], **cause, attempt=attempt, request_id=failure.request_id)
        log.info("job %d: %s failure in %s: %s", job.id, failure.kind, job.stage, failure.errors)
    for status, settled in outcomes.items():
        each = {name: [changes[name] for _, changes in settled] for name in settled[0][1]}
        jobs.move(tx, [job for job, _ in settled], status, each)


def _asked_delay(failure: Failure) -> float:
    asked = failure.retry_after or 0
    return asked if 0 < asked < math.inf else 0  # services send nonsense too


def _throttled_delay(tx: Transaction, failures: Sequence[Failure]) -> float:
    """Return the least delay for throttled jobs. It grows while `Retry-After` does not help."""
    throttled = [failure for failure in failures if failure.kind == FailureClass.THROTTLED]
    if not throttled:
        return 0
    failure = throttled[0]
    rules = tx.site.config.queue.backoff
    state = pressure.current(tx)
    window = state.throttled = state.throttled or ThrottleWindow(tx.now, tx.now)
    window.refused(tx.now, "; ".join(failure.errors.values()))
    # No longer than a step waits for a retry, so that it stays to see the breaker trip.
    grown = backoff(window.rounds, rules.first, min(rules.max, SHORT_RETRY))
    delay = grown if window.rounds > 1 else 0
    window.waits_until(tx.now, tx.now + max(delay, _asked_delay(failure) or grown))
    pressure.save(tx, state)
    return delay


def _after_failure(
    tx: Transaction, job: Job, failure: Failure, throttled_delay: float
) -> tuple[Status, dict[str, Any]]:
    rules = tx.site.config.queue
    costs_attempt = failure.kind in (FailureClass.TRANSIENT, FailureClass.TERMINAL)
    attempts = job.attempts + costs_attempt
    errors = orjson.dumps(failure.errors)
    changes = {"attempts": attempts, "error_class": failure.kind, "errors": errors}
    if failure.kind in _WITHOUT_RETRY:
        return _WITHOUT_RETRY[failure.kind], changes
    if costs_attempt and attempts >= rules.max_attempts:
        return Status.DEAD_LETTERED, changes
    delay = rules.backoff.after(max(attempts, 1))
    if asked := _asked_delay(failure):
        delay = max(delay if costs_attempt else 0, asked)
    if failure.kind == FailureClass.THROTTLED:
        delay = max(delay, throttled_delay)
    return Status.PENDING, {**changes, "waits_for": Wait.RETRY, "recheck_at": tx.now + delay}


def postpone_deploy(tx: Transaction, deploy: Deploy, retry_after: float) -> None:
    """Schedule a deploy's next try. The wait goes on doubling from where short retries ended."""
    rules = tx.site.config.queue
    attempt = rules.max_attempts + deploy.progress.failures
    wait = rules.backoff.after(attempt)
    deploy.progress.failures += 1
    deploy.due_at = tx.now + max(wait, retry_after)
