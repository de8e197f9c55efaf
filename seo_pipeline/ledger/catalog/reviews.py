"""The findings of checks, and reviewers' verdicts and edits."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import orjson
import sqlalchemy as sa

from seo_pipeline.domain.content import Finding
from seo_pipeline.domain.edits import Edit
from seo_pipeline.domain.jobs import Job, Status
from seo_pipeline.ledger.db import counters
from seo_pipeline.ledger.db.expressions import Types, published
from seo_pipeline.ledger.db.schema import edits, findings, jobs, pages, publications, verdicts
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.queue import flow
from seo_pipeline.ledger.queue.jobs import unfinished
from seo_pipeline.ledger.search import listings

_FINDING = [findings.c[name] for name in Finding._fields]


class Verdict(NamedTuple):
    """A page's standing decision. It holds for as long as the content stays the same."""

    page_id: int
    content_hash: str
    approved: bool
    by: str
    reason: str


def save_findings(tx: Transaction, found: Sequence[tuple[Job, Sequence[Finding]]]) -> None:
    """Replace the findings of each job's revision."""
    in_review = [job for job, _ in found if job.status == Status.READY_FOR_REVIEW]
    flow.count_causes(tx, in_review, -1)
    tx.delete(findings.c.revision_id, [job.revision_id for job, _ in found])
    rows = [
        (job.revision_id, place, job.page_id, *finding[:3], finding.message.replace("\x00", ""))
        for job, job_findings in found
        for place, finding in enumerate(job_findings)
    ]
    tx.insert(findings, findings.c.keys(), rows)
    flow.count_causes(tx, in_review, 1)
    listings.save_checks(
        tx, {job.page_id: [finding.check for finding in own] for job, own in found}
    )


def findings_of(
    tx: Transaction, revision_ids: Collection[int | None]
) -> dict[int | None, list[Finding]]:
    chosen = tx.among(findings.c.revision_id, revision_ids)
    query = sa.select(findings.c.revision_id, *_FINDING).where(chosen)
    found: dict[int | None, list[Finding]] = defaultdict(list)
    for revision_id, *finding in tx.rows(query.order_by(findings.c.place)):
        found[revision_id].append(Finding(*finding))
    return found


def causes(tx: Transaction, types: Types = None) -> dict[str, int]:
    """Count the pages in review that each check has flagged, largest count first."""
    if types is None:
        counts = counters.family(tx, flow.IN_REVIEW)
    else:  # only the whole site's are kept as counters
        query = _in_review(tx, None, types, findings.c.check, sa.func.count(jobs.c.id.distinct()))
        query = query.join(findings, findings.c.revision_id == jobs.c.revision_id)
        counts = dict(
            tx.rows(query.where(findings.c.severity != "note").group_by(findings.c.check))
        )
    flagged = [(name, int(n)) for name, n in counts.items() if n > 0]
    return dict(sorted(flagged, key=lambda pair: (-pair[1], pair[0])))


def _in_review(tx: Transaction, check: str | None, types: Types, *columns: Any) -> Any:
    query = (
        sa.select(*columns)
        .join_from(jobs, pages, pages.c.id == jobs.c.page_id)
        .where(*unfinished(tx, [Status.READY_FOR_REVIEW]), _of_types(types))
        .where(jobs.c.recheck_at.is_(None))  # always so; the index then gives them in order
    )
    if check:
        flagged = findings.c.revision_id == jobs.c.revision_id, findings.c.check == check
        query = query.where(sa.exists().where(*flagged, findings.c.severity != "note"))
    return query


def _of_types(types: Types) -> Any:
    # The sum keeps the planner on the jobs, and off every page of these types.
    return sa.true() if types is None else (pages.c.type + "").in_(types)


def waiting(
    tx: Transaction,
    check: str | None,
    after: int = 0,
    limit: int | None = None,
    types: Types = None,
) -> Sequence[Any]:
    """Return the jobs in review with their pages, in the order of their ids, after a given id."""
    query = _in_review(tx, check, types, jobs.c.id, jobs.c.page_id, jobs.c.revision_id)
    query = query.add_columns(jobs.c.ready_at, pages.c.type, pages.c.key, pages.c.path)
    return tx.rows(query.where(jobs.c.id > after).order_by(jobs.c.id).limit(limit))


def waiting_by_type(tx: Transaction, check: str) -> dict[str, int]:
    query = _in_review(tx, check, None, pages.c.type, sa.func.count())
    return dict(tx.rows(query.group_by(pages.c.type)))


def flagged_by_others(
    tx: Transaction, revision_ids: Collection[int | None], check: str
) -> dict[int, list[str]]:
    """Name, by page, the checks besides this one that keep these revisions in review."""
    others = findings.c.check != check, findings.c.severity != "note"
    query = sa.select(findings.c.page_id, findings.c.check).distinct()
    found = defaultdict(list)
    for page_id, name in sorted(
        tx.rows(query.where(tx.among(findings.c.revision_id, revision_ids), *others))
    ):
        found[page_id].append(name)
    return found


def on_published(
    tx: Transaction, check: str | None, limit: int | None, types: Types
) -> Sequence[Any]:
    """Return the findings on published revisions, with their pages."""
    live = publications.c.revision_id == findings.c.revision_id
    query = (
        sa.select(pages.c.type, pages.c.key, *_FINDING)
        .join_from(findings, publications, (publications.c.page_id == findings.c.page_id) & live)
        .join(pages, pages.c.id == findings.c.page_id)
        .where(tx.at_target(publications), _of_types(types))
        .where(findings.c.check == check if check else sa.true())
    )
    return tx.rows(query.order_by(findings.c.severity == "note", findings.c.page_id).limit(limit))


def verdicts_of(tx: Transaction, page_ids: Collection[int]) -> dict[int, Verdict]:
    query = sa.select(verdicts).where(tx.among(verdicts.c.page_id, page_ids))
    return {row.page_id: Verdict(*row) for row in tx.rows(query)}


class Decided(NamedTuple):
    """A page that a person has pinned or rejected."""

    page_id: int
    generation: int
    is_live: bool
    is_rejected: bool


def decided(tx: Transaction) -> list[Decided]:
    is_live = sa.exists().where(published(tx, pages.c.id))
    is_rejected = pages.c.id.in_(sa.select(verdicts.c.page_id).where(~verdicts.c.approved))
    query = sa.select(pages.c.id, pages.c.generation, is_live, is_rejected)
    query = query.where(tx.in_site(pages), ~pages.c.removed, pages.c.pinned | is_rejected)
    return [Decided(*row) for row in tx.rows(query.order_by(pages.c.id))]


def save_verdicts(tx: Transaction, batch: Sequence[Verdict]) -> None:
    tx.upsert(verdicts, Verdict._fields, [tuple(verdict) for verdict in batch])


def drop_verdicts(tx: Transaction, page_ids: Collection[int]) -> None:
    tx.delete(verdicts.c.page_id, page_ids)


def drop_rejections(tx: Transaction, page_ids: Collection[int]) -> None:
    tx.delete(verdicts.c.page_id, page_ids, ~verdicts.c.approved)


def edits_of(tx: Transaction, page_ids: Collection[int]) -> Mapping[int, Edit]:
    query = sa.select(edits).where(tx.among(edits.c.page_id, page_ids))
    return {page_id: Edit(**orjson.loads(state)) for page_id, state in tx.rows(query)}


def save_edits(tx: Transaction, batch: Collection[Edit]) -> None:
    tx.upsert(edits, ["page_id", "state"], [(edit.page_id, orjson.dumps(edit)) for edit in batch])


def settle_edits(tx: Transaction, page_ids: Collection[int]) -> None:
    """Keep what is left of the edits of approved pages, as no longer outdated."""
    found = edits_of(tx, page_ids).values()
    save_edits(tx, [replace(edit, outdated=False, set_aside={}) for edit in found if edit.fields])
    drop_edits(tx, [edit.page_id for edit in found if not edit.fields])


def drop_edits(tx: Transaction, page_ids: Collection[int]) -> None:
    tx.delete(edits.c.page_id, page_ids)
