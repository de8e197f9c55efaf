"""Why a site's rows and pages do not go out, with one message for each cause."""

from collections.abc import Iterable, Iterator
from typing import Any

from seo_pipeline.domain import faults
from seo_pipeline.domain.faults import Cause, Fault
from seo_pipeline.domain.jobs import Status
from seo_pipeline.domain.pages import page_name
from seo_pipeline.ledger.catalog.plans import Summary
from seo_pipeline.ledger.control import controls
from seo_pipeline.ledger.control.controls import Mode
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.history import job_records
from seo_pipeline.ledger.queue import counts
from seo_pipeline.operations.phrases import errors_of, joined_errors, reason
from seo_pipeline.stages.plan.diff import Diff

MOST_READ = 5000
"""This many jobs of each status are read, so that the cost does not grow with the site."""

_EFFECTS = {
    Status.FAILED: faults.FAILED,
    Status.DEAD_LETTERED: faults.GIVEN_UP,
    Status.READY_FOR_REVIEW: faults.IN_REVIEW,
    Status.PENDING: faults.WAITING,
}


def of_diff(diff: Diff) -> list[Cause]:
    found = list(_of_rows(diff.summary))
    for page in diff.pages:
        if page.errors:
            found += faults.of_page(
                faults.FAILED, page.name, page.errors, "fails: ", page.row_number
            )
        elif page.blocked:
            found += faults.of_page(
                faults.WAITING, page.name, page.blocked, "waits: ", page.row_number
            )
    return faults.causes(found)


def of_plan(plan: Summary) -> list[Cause]:
    return faults.causes(_of_rows(plan))


def of_site(tx: Transaction, plan: Summary | None, statuses: Iterable[Status]) -> list[Cause]:
    """Cover the rows that a plan could not use, and the pages that have these statuses."""
    found = list(_of_rows(plan)) if plan else []
    unread: list[Cause] = []
    totals, mode = counts.by_status(counts.of_site(tx)), controls.mode(tx)
    for status in filter(totals.__getitem__, statuses):
        records = job_records.records(tx, job_records.JobFilter([status]), MOST_READ)
        for record in sorted(records, key=lambda record: record.id):
            found += _of_job(record, mode)
        if len(records) == MOST_READ and (rest := totals[status] - MOST_READ) > 0:
            unread.append(_unread(status, rest))
    return faults.causes(found) + unread


def _unread(status: Status, n: int) -> Cause:
    return {
        "cause": f"and {n:,} more {_EFFECTS[status].replace('page', 'pages')}, not counted above",
        "counts": {_EFFECTS[status]: n},
        "examples": [],
        "more": 0,
        "remedy": f"`seo-pipeline jobs list --status {status}` says why.",
    }


def _of_rows(plan: Summary) -> Iterable[Fault]:
    """A plan by an earlier release has only its sentences."""
    return [Fault(*fields) for fields in plan.faults] or map(faults.of_problem, plan.problems)


def _of_job(record: Any, mode: Mode) -> Iterator[Fault]:
    effect, page = _EFFECTS[record.status], page_name(record.type, record.key)
    said, errors = reason(record, mode), joined_errors(record)
    if errors and said.endswith(errors):
        opening = said.removesuffix(errors)
        yield from faults.of_page(effect, page, errors_of(record), opening, record.row_number)
    else:
        yield Fault(effect, "", said, page, f"{page} {said}")
