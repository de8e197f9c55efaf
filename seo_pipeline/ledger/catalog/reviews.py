"""Findings, and what people decided and edited."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

import orjson
import sqlalchemy as sa

from seo_pipeline.domain.content import Finding
from seo_pipeline.domain.edits import Edit
from seo_pipeline.domain.jobs import Job, Status
from seo_pipeline.ledger.db import counters
from seo_pipeline.ledger.db.schema import edits, findings, jobs, pages, publications, verdicts
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.queue import flow
from seo_pipeline.ledger.queue.jobs import unfinished


class Verdict(NamedTuple):
    """A page's standing decision. It holds for as long as the content stays the same."""

    page_id: int
    content_hash: str
    approved: bool
    by: str
    reason: str


def save_findings(tx: Transaction, found: Sequence[tuple[Job, Sequence[Finding]]]) -> None:
    """Replace those of each job's revision."""
    in_review = [job for job, _ in found if job.status == Status.READY_FOR_REVIEW]
    flow.count_causes(tx, in_review, -1)
    tx.execute(
        findings.delete().where(
            tx.among(findings.c.revision_id, [job.revision_id for job, _ in found])
        )
    )
    rows = [
        (job.revision_id, place, job.page_id, *one[:3], one.message.replace("\x00", ""))
        for job, own in found
        for place, one in enumerate(own)
    ]
    tx.insert(findings, findings.c.keys(), rows)
    flow.count_causes(tx, in_review, 1)


def findings_of(
    tx: Transaction, revision_ids: Collection[int | None]
) -> dict[int | None, list[Finding]]:
    columns = [findings.c[name] for name in Finding._fields]
    query = sa.select(findings.c.revision_id, *columns).where(
        tx.among(findings.c.revision_id, revision_ids)
    )
    found: dict[int | None, list[Finding]] = defaultdict(list)
    for revision_id, *one in tx.rows(query.order_by(findings.c.place)):
        found[revision_id].append(Finding(*one))
    return found


def _waiting(tx: Transaction, check: str | None) -> list[Any]:
    # No job in review has a `recheck_at`; saying so lets the index give them in order.
    conditions = [*unfinished(tx, [Status.READY_FOR_REVIEW]), jobs.c.recheck_at.is_(None)]
    if check:
        flagged = findings.c.revision_id == jobs.c.revision_id, findings.c.check == check
        conditions.append(sa.exists().where(*flagged, findings.c.severity != "note"))
    return conditions


def causes(tx: Transaction) -> dict[str, int]:
    """How many pages in review each check has flagged, most first."""
    flagged = [
        (name.removeprefix(flow.IN_REVIEW), int(n))
        for name, n in counters.of_site(tx).items()
        if name.startswith(flow.IN_REVIEW) and n > 0
    ]
    return dict(sorted(flagged, key=lambda one: (-one[1], one[0])))


def waiting(
    tx: Transaction, check: str | None, after: int = 0, limit: int | None = None
) -> Sequence[Any]:
    """Jobs in review with their pages, in the order they were queued, from a job id on."""
    query = (
        sa.select(jobs.c.id, jobs.c.page_id, jobs.c.revision_id, jobs.c.ready_at)
        .add_columns(pages.c.type, pages.c.key, pages.c.path)
        .join_from(jobs, pages, pages.c.id == jobs.c.page_id)
        .where(*_waiting(tx, check), jobs.c.id > after)
    )
    return tx.rows(query.order_by(jobs.c.id).limit(limit))


def on_published(tx: Transaction, check: str | None, limit: int | None) -> Sequence[Any]:
    """Findings on the revisions that are published, with their pages."""
    live = (publications.c.page_id == findings.c.page_id) & (
        publications.c.revision_id == findings.c.revision_id
    )
    query = (
        sa.select(pages.c.type, pages.c.key, *(findings.c[name] for name in Finding._fields))
        .join_from(findings, publications, live)
        .join(pages, pages.c.id == findings.c.page_id)
        .where(publications.c.target_id == tx.site.target_id)
        .where(findings.c.check == check if check else sa.true())
    )
    return tx.rows(query.order_by(findings.c.severity == "note", findings.c.page_id).limit(limit))


def verdicts_of(tx: Transaction, page_ids: Collection[int]) -> dict[int, Verdict]:
    query = sa.select(verdicts).where(tx.among(verdicts.c.page_id, page_ids))
    return {row.page_id: Verdict(*row) for row in tx.rows(query)}


def save_verdicts(tx: Transaction, batch: Sequence[Verdict]) -> None:
    tx.upsert(verdicts, Verdict._fields, [tuple(one) for one in batch])


def drop_verdicts(tx: Transaction, page_ids: Collection[int]) -> None:
    if page_ids:
        tx.execute(verdicts.delete().where(tx.among(verdicts.c.page_id, page_ids)))


def edits_of(tx: Transaction, page_ids: Collection[int]) -> Mapping[int, Edit]:
    query = sa.select(edits).where(tx.among(edits.c.page_id, page_ids))
    return {page_id: Edit(**orjson.loads(state)) for page_id, state in tx.rows(query)}


def save_edits(tx: Transaction, batch: Collection[Edit]) -> None:
    tx.upsert(edits, ["page_id", "state"], [(one.page_id, orjson.dumps(one)) for one in batch])


def drop_edits(tx: Transaction, page_ids: Collection[int]) -> None:
    tx.execute(edits.delete().where(tx.among(edits.c.page_id, page_ids)))
