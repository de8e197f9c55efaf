"""The parts that several reports share. Their keys are the public JSON's, so none may go."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, TypedDict

from seo_pipeline.domain.jobs import Job, Status

EXAMPLES = 5
"""A report names this many pages for each kind of trouble."""
NEEDS_ATTENTION = (Status.FAILED, Status.DEAD_LETTERED, Status.READY_FOR_REVIEW, Status.PENDING)
"""Jobs in these statuses are named in reports, in this order."""


class OfType(TypedDict):
    type: str
    """This is its name in `site.yaml`, in every locale."""
    locale: str


class JobSummary(OfType):
    page: str
    job: int
    kind: str
    stage: str
    status: str
    lane: str
    priority: int
    error_class: str | None
    reason: str


class SourceRow(TypedDict):
    path: str
    row: int | None
    version: str | None
    plan: int


class HistoryEntry(TypedDict):
    at: str
    event: str
    job: int | None
    stage: str | None
    revision: int | None
    by: str | None
    run_id: str | None
    detail: dict[str, Any]


class RunOutcome(TypedDict):
    error: str | None
    stopped: str | None
    run_ids: list[str]


@dataclass
class Decided:
    """What came of a person's decision on many pages."""

    done: int = 0
    skipped: dict[str, int] = field(default_factory=Counter)
    """This counts, by reason, the pages that were left as they were."""

    def count(self, judged: Iterable[tuple[Job, str | None]]) -> list[Job]:
        """Count jobs by their reason to be left alone, and return those that have none."""
        chosen = []
        for job, reason in judged:
            if reason:
                self.skipped[reason] += 1
            else:
                chosen.append(job)
        self.done += len(chosen)
        return chosen
