"""The kinds of event in a site's history, and the buffer that collects them until a commit."""

from collections.abc import Mapping
from enum import StrEnum, auto
from typing import Any

import orjson


class EventKind(StrEnum):
    """The ledger stores each of these, and `explain` prints it, as its lower-case name."""

    # Plans
    PLAN = auto()
    HELD = auto()
    HOLD_CLEARED = auto()
    RENAMED = auto()
    PLAN_FAILED = auto()
    CONFIRMED = auto()
    # Runs
    STEP_BEGAN = auto()
    STEP_ENDED = auto()
    # Jobs
    PLANNED = auto()
    REQUEUED = auto()
    SUPERSEDED = auto()
    BLOCKED = auto()
    DRAFTED = auto()
    UNCHANGED = auto()
    VALIDATED = auto()
    VERIFIED = auto()
    RETRY_SCHEDULED = auto()
    HANDED_BACK = auto()
    RESCUED = auto()
    READY_FOR_REVIEW = auto()
    FAILED = auto()
    DEAD_LETTERED = auto()
    CANCELED = auto()
    # People's decisions
    APPROVED = auto()
    REJECTED = auto()
    EDITED = auto()
    EDIT_SET_ASIDE = auto()
    REGENERATED = auto()
    RETRIED = auto()
    DISMISSED = auto()
    PINNED = auto()
    RELEASED = auto()
    REDO = auto()
    # The destination
    PUBLISHED = auto()
    UNPUBLISHED = auto()
    PARTIAL = auto()
    RECOVERED = auto()
    WRITE_FAILED = auto()
    DESTINATION_EMPTIED = auto()
    ADOPTED = auto()
    AUDITED = auto()
    AUDIT_FAILED = auto()
    DEPLOYED = auto()
    DEPLOY_FAILED = auto()
    ANNOUNCING_FAILED = auto()
    # Search
    SEARCH_SYNCED = auto()
    RULE_FIRED = auto()
    # Limits on work
    PAUSED = auto()
    RESUMED = auto()
    DEPLOYS_RELEASED = auto()
    CANARY_PASSED = auto()
    BACKLOG_OVER = auto()
    BACKLOG_CLEARED = auto()
    SLOWED = auto()
    SPED_UP = auto()
    MODEL_STOPPED = auto()
    MODEL_RESUMED = auto()


class EventBuffer:
    """Events wait here so that they commit together with the changes that they describe."""

    COLUMNS = ("kind", "page_id", "job_id", "stage", "revision_id", "request_id", "detail")

    def __init__(self) -> None:
        self.rows: list[tuple[Any, ...]] = []

    def add(
        self,
        kind: EventKind,
        page_id: int | None = None,
        job_id: int | None = None,
        stage: str | None = None,
        revision_id: int | None = None,
        request_id: int | None = None,
        detail: Mapping[str, Any] | None = None,
    ) -> None:
        """Append to the history of a page, or with no page to that of the site."""
        document = orjson.dumps(detail) if detail else None
        self.rows.append((kind, page_id, job_id, stage, revision_id, request_id, document))
