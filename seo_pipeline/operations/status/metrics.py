"""The operator's numbers. They come from tallies and counters, and never from pages or jobs.

The transactions that move jobs keep those counters, so they cover all processes and outlive them.
A timing is only a count and a sum, so there are no percentiles.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import TypedDict

from seo_pipeline.domain.jobs import BROKEN, LEASED, OPEN, PAGE_STAGES, QUEUED, Status
from seo_pipeline.domain.pages import split_type
from seo_pipeline.ledger.catalog import reviews
from seo_pipeline.ledger.control import controls
from seo_pipeline.ledger.db import counters
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.outputs import deploys, publications
from seo_pipeline.ledger.queue import counts, flow

Counters = Mapping[str, float]

_TIMED = [status for status in Status if status in OPEN - {Status.RESERVED}]


class Timing(TypedDict):
    count: int
    seconds: float
    mean_seconds: float | None


class Numbers(TypedDict):
    published: int
    depth: dict[str, int]
    oldest_eligible_seconds: dict[str, float]
    reservation_latency: dict[str, Timing]
    expired_leases: int
    retries_by_class: dict[str, int]
    failures_by_class: dict[str, int]
    time_in_state: dict[str, dict[str, Timing]]
    page_types: dict[str, dict[str, float | None]]
    findings_by_check: dict[str, int]
    in_review_by_check: dict[str, int]
    throttling: dict[str, dict[str, float]]
    database_write: Timing
    database_lock_wait: Timing
    awaiting_deploy: int
    oldest_undeployed_seconds: float
    deploy_lag: Timing
    draft_to_live: Timing


def numbers(tx: Transaction) -> Numbers:
    """Times are seconds. Totals run from the site's first plan."""
    totals, tally = counters.of_site(tx), counts.of_site(tx)
    depth, ages = counts.by_status(tally), flow.oldest_eligible(tx)
    return {
        "published": publications.count(tx),
        "depth": {status.value: depth[status] for status in Status},
        "oldest_eligible_seconds": {
            stage.value: round(ages.get(stage, 0), 3) for stage in PAGE_STAGES
        },
        "reservation_latency": {
            stage.value: _timing(totals, f"reservations:{stage}", f"reservation_seconds:{stage}")
            for stage in PAGE_STAGES
        },
        "expired_leases": int(totals.get("expired_leases", 0)),
        "retries_by_class": _family(totals, "retries:"),
        "failures_by_class": _family(totals, "failures:"),
        "time_in_state": {stage.value: _time_in_states(totals, stage) for stage in PAGE_STAGES},
        "page_types": {
            name: _progress(by_status) for name, by_status in _by_declared_type(tx).items()
        },
        "findings_by_check": _family(totals, "findings:"),
        "in_review_by_check": reviews.causes(tx),
        "throttling": {
            model: _throttling(requests, int(totals.get(f"model_throttled:{model}", 0)))
            for model, requests in _family(totals, "model_requests:").items()
        },
        "database_write": _timing(totals, "writes", "write_seconds"),
        "database_lock_wait": _timing(totals, "writes", "lock_wait_seconds"),
        "awaiting_deploy": deploys.pages_not_live(tx),
        "oldest_undeployed_seconds": round(deploys.longest_wait(tx), 3),
        "deploy_lag": _timing(totals, "deployed_changes", "deploy_lag_seconds"),
        "draft_to_live": _timing(totals, "live_revisions", "draft_to_live_seconds"),
    }


def _by_declared_type(tx: Transaction) -> Mapping[str, Counter[str]]:
    found: dict[str, Counter[str]] = defaultdict(Counter)
    for name, by_status in counts.by_type(tx).items():
        found[split_type(name)[0]].update(by_status)
    return found


def _family(totals: Counters, prefix: str) -> dict[str, int]:
    names = sorted(name for name in totals if name.startswith(prefix))
    return {name.removeprefix(prefix): int(totals[name]) for name in names}


def _timing(totals: Counters, count_name: str, seconds_name: str) -> Timing:
    count, seconds = int(totals.get(count_name, 0)), totals.get(seconds_name, 0)
    mean = round(seconds / count, 6) if count else None
    return {"count": count, "seconds": round(seconds, 6), "mean_seconds": mean}


def _time_in_states(totals: Counters, stage: str) -> dict[str, Timing]:
    exits, seconds = f"state_exits:{stage}:", f"state_seconds:{stage}:"
    return {status.value: _timing(totals, exits + status, seconds + status) for status in _TIMED}


def _progress(by_status: Mapping[str, int]) -> dict[str, float | None]:
    succeeded, failed = by_status[Status.SUCCEEDED], sum(by_status[bad] for bad in BROKEN)
    return {
        "backlog": sum(by_status[status] for status in QUEUED | LEASED),
        "in_review": by_status[Status.READY_FOR_REVIEW],
        "succeeded": succeeded,
        "failed": failed,
        "canceled": by_status[Status.CANCELED],
        "success_rate": round(succeeded / (succeeded + failed), 6) if succeeded + failed else None,
    }


def _throttling(requests: int, throttled: int) -> dict[str, float]:
    return {"requests": requests, "throttled": throttled, "rate": round(throttled / requests, 6)}


def mode_flags(tx: Transaction) -> dict[str, int]:
    current = controls.mode(tx)
    return {mode.value: int(mode == current) for mode in controls.Mode}
