"""Why a job did not finish, and what that costs it."""

import logging
import random
from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum

from seo_pipeline.domain.errors import PageError
from seo_pipeline.domain.jobs import Job

log = logging.getLogger(__name__)


class FailureClass(StrEnum):
    TRANSIENT = "transient"
    """Might work next time. The only class that costs an attempt and is tried again."""
    THROTTLED = "throttled"
    TERMINAL = "terminal"
    NEEDS_REVIEW = "needs_review"
    PAUSED = "paused"
    CANCELED = "canceled"
    INFRASTRUCTURE = "infrastructure"
    """The ledger, the disk or the worker failed, and no page is to blame."""


@dataclass(frozen=True, slots=True)
class Failure:
    kind: FailureClass
    errors: Mapping[str, str]
    """Causes by field."""
    retry_after: float | None = None
    request_id: str | None = None
    """What the outside service calls this request."""


def backoff(attempt: int, first: float, cap: float) -> float:
    """Seconds to wait after the given attempt: doubling, capped, and jittered down by a half."""
    return min(cap, first * 2.0 ** min(attempt - 1, 60)) * random.uniform(0.5, 1)


def failure_of(job: Job, error: Exception) -> Failure:
    if isinstance(error, PageError):
        return Failure(FailureClass.TERMINAL, {error.field: error.cause})
    log.warning("job %d: unexpected error in %s", job.id, job.stage, exc_info=error)
    return Failure(FailureClass.TRANSIENT, {job.stage.lower(): f"{type(error).__name__}: {error}"})
