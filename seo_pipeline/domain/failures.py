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
    """It might work next time. Only this class both costs an attempt and is tried again."""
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
    """This maps each field at fault to its cause."""
    retry_after: float | None = None
    request_id: str | None = None
    """This is the outside service's own id for the request."""


def backoff(attempt: int, first: float, cap: float) -> float:
    """Return the seconds to wait after an attempt: doubling, capped, and jittered down by half."""
    return min(cap, first * 2.0 ** min(attempt - 1, 60)) * random.uniform(0.5, 1)


def failure_of(job: Job, error: Exception) -> Failure:
    if isinstance(error, PageError):
        return Failure(FailureClass.TERMINAL, {error.field: error.cause})
    log.warning("job %d: unexpected error in %s", job.id, job.stage, exc_info=error)
    return Failure(FailureClass.TRANSIENT, {job.stage.lower(): f"{type(error).__name__}: {error}"})
