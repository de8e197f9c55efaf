"""The job, which carries one page through the stages, and the state machine of its status."""

from dataclasses import dataclass
from enum import StrEnum

PAYLOAD_VERSION = 1
"""This is the newest form of a job's input that this code can read."""


class Stage(StrEnum):
    DRAFT = "draft"
    VALIDATE = "validate"
    PUBLISH = "publish"
    SITEMAP = "sitemap"
    DEPLOY = "deploy"


PAGE_STAGES = (Stage.DRAFT, Stage.VALIDATE, Stage.PUBLISH)
"""A job passes through these stages. The later ones work on many pages at once."""
PLAN = "plan"
LINEAGE = (PLAN, *PAGE_STAGES, Stage.SITEMAP)
"""A partition has a version at each of these, and each is made from the one before it."""


class Kind(StrEnum):
    GENERATE = "generate"
    REFRESH = "refresh"
    CORRECT = "correct"
    VALIDATE = "validate"
    REPUBLISH = "republish"
    UNPUBLISH = "unpublish"


class Lane(StrEnum):
    NEW = "new"
    REFRESH = "refresh"
    CORRECTION = "correction"


class Status(StrEnum):
    PENDING = "pending"
    ELIGIBLE = "eligible"
    RESERVED = "reserved"
    RUNNING = "running"
    READY_FOR_REVIEW = "ready_for_review"
    SUCCEEDED = "succeeded"
    FAILED = "failed"
    DEAD_LETTERED = "dead_lettered"
    CANCELED = "canceled"


QUEUED = frozenset({Status.PENDING, Status.ELIGIBLE})
LEASED = frozenset({Status.RESERVED, Status.RUNNING})
RUNNABLE = LEASED | {Status.ELIGIBLE}
BROKEN = frozenset({Status.FAILED, Status.DEAD_LETTERED})
CLOSED = BROKEN | {Status.SUCCEEDED, Status.CANCELED}
OPEN = frozenset(Status) - CLOSED
_SETTLED = QUEUED | CLOSED | {Status.READY_FOR_REVIEW}

# A closed job never reopens: a retry is a new job that links to it.
TRANSITIONS: dict[Status, frozenset[Status]] = {
    Status.PENDING: QUEUED | {Status.CANCELED},
    Status.ELIGIBLE: frozenset({Status.RESERVED, Status.PENDING, Status.CANCELED}),
    Status.RESERVED: _SETTLED | {Status.RUNNING},
    Status.RUNNING: _SETTLED,
    Status.READY_FOR_REVIEW: QUEUED | {Status.CANCELED},
    **{status: frozenset() for status in CLOSED},
}


class Wait(StrEnum):
    """What a pending job waits for."""

    INPUT = "input"
    RETRY = "retry"
    PARENT = "parent"
    REF = "ref"
    DATE = "date"
    GROUP = "group"
    CHILDREN = "children"
    DAILY_LIMIT = "daily_limit"
    MODEL = "model"


@dataclass(slots=True)
class Job:
    id: int
    page_id: int
    generation: int
    """This only rises for a page, so it orders work where hashes cannot."""
    partition_id: int
    kind: Kind
    stage: Stage
    status: Status
    lane: Lane
    priority: int
    input_id: int | None = None
    revision_id: int | None = None
    """This is a checkpoint: once it is set, no later attempt drafts again."""
    attempts: int = 0
    crashes: int = 0
    lease: str | None = None
    ready_at: float | None = None
    publish_after: float | None = None
    admitted: bool = False
    """The job has one of the places that `max_new_pages_per_day` allows."""
    waits_for: Wait | None = None
    blocked_on: int | None = None
    payload_version: int = PAYLOAD_VERSION
    reserved_at: float | None = None
    overwrite: bool = False
    """A person has approved it over a change that was made at the destination."""
