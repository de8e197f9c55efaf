"""The record of people's decisions: who last decided on a job, and what became of an edit."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import orjson
import sqlalchemy as sa

from seo_pipeline.domain.events import EventKind
from seo_pipeline.domain.jobs import Job
from seo_pipeline.ledger.db.expressions import events_of
from seo_pipeline.ledger.db.schema import events
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.queue import jobs

_KINDS = (EventKind.APPROVED, EventKind.REJECTED, EventKind.EDITED, EventKind.REGENERATED)


class Decision(NamedTuple):
    kind: str
    by: str
    at: float


def last_decisions(tx: Transaction, batch: Sequence[Job]) -> dict[int, Decision]:
    """Return, by job id, the decision that began each job or was made on its revision."""
    if not batch:
        return {}
    own = events_of(tx, [job.page_id for job in batch])
    query = sa.select(events.c.job_id, events.c.kind, events.c.actor, events.c.at, events.c.detail)
    found = tx.rows(query.where(own, events.c.kind.in_(_KINDS)).order_by(events.c.id))
    return {
        job_id: Decision(kind, orjson.loads(detail or b"{}").get("reviewer", actor), at)
        for job_id, kind, actor, at, detail in found
    }


def record_set_aside(
    tx: Transaction, job: Job, texts: Mapping[str, str], editor: str, cause: str
) -> None:
    """Keep, for good, an editor's texts that the page no longer shows."""
    if texts:
        jobs.record(tx, EventKind.EDIT_SET_ASIDE, [job], texts=texts, editor=editor, cause=cause)
