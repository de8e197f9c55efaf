"""Records what becomes of a checked revision: it fails, waits for a person, or passes."""

from collections.abc import Sequence
from typing import NamedTuple

import orjson

from seo_pipeline.config.pages import ReviewPolicy, Sample
from seo_pipeline.content.checks.signatures import Signature
from seo_pipeline.domain.content import Finding, Revision
from seo_pipeline.domain.digests import digest
from seo_pipeline.domain.edits import Edit
from seo_pipeline.domain.events import EventKind
from seo_pipeline.domain.failures import Failure, FailureClass
from seo_pipeline.domain.jobs import Job, Kind, Stage, Status
from seo_pipeline.domain.pages import Page
from seo_pipeline.ledger.catalog import reviews
from seo_pipeline.ledger.catalog.reviews import Verdict
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.queue import claims, jobs
from seo_pipeline.policy import retries, shared_approvals


class Checked(NamedTuple):
    job: Job
    page: Page
    revision: Revision
    findings: list[Finding]
    signature: Signature | None
    shingles: Sequence[bytes]


def settle(tx: Transaction, batch: Sequence[Checked]) -> None:
    """Settle checked jobs, which the worker must still have leased."""
    page_ids = [checked.page.id for checked in batch]
    verdicts, edits = reviews.verdicts_of(tx, page_ids), reviews.edits_of(tx, page_ids)
    reported, passed, failures, flagged, lapsed = [], [], [], [], []
    for job, page, revision, findings, _, _ in batch:
        for finding in findings:
            tx.metrics.add(f"findings:{finding.check}")
        if job.kind == Kind.VALIDATE:  # a live page is reported on, and never taken down
            reported.append(job)
            continue
        verdict = verdicts.get(page.id)
        if verdict and verdict.content_hash != revision.hash:
            lapsed.append(page.id)
            verdict = None
        policy = tx.site.config.types[page.type].review
        if not verdict:
            findings += policy_findings(policy, page, findings, edits.get(page.id))
        if errors := _by_field(findings, "fail"):
            failures.append((job, Failure(FailureClass.TERMINAL, errors)))
        elif verdict and not verdict.approved:
            reject(tx, [job], verdict)
        elif not verdict and policy != "none" and (errors := _by_field(findings, "review")):
            flagged.append((job, Failure(FailureClass.NEEDS_REVIEW, errors)))
        else:
            passed.append(job)
    approved = {job.id for job in shared_approvals.accept(tx, [job for job, _ in flagged])}
    passed += [job for job, _ in flagged if job.id in approved]
    failures += [(job, failure) for job, failure in flagged if job.id not in approved]
    reviews.save_findings(tx, [(checked.job, checked.findings) for checked in batch])
    reviews.drop_verdicts(tx, lapsed)
    retries.fail(tx, failures)
    checks = {checked.job.id: {found.check for found in checked.findings} for checked in batch}
    for job in (*reported, *passed):
        detail = {"findings": sorted(checks[job.id])} if checks[job.id] else None
        subject = job.page_id, job.id, Stage.VALIDATE, job.revision_id
        tx.events.add(EventKind.VALIDATED, *subject, detail=detail)
    claims.succeed(tx, reported)
    claims.advance(tx, passed, Stage.PUBLISH, validated_at=tx.now)


def reject(tx: Transaction, batch: Sequence[Job], verdict: Verdict) -> None:
    jobs.record(tx, EventKind.REJECTED, batch, reviewer=verdict.by, reason=verdict.reason)
    errors = orjson.dumps({"review": f"rejected by {verdict.by}: {verdict.reason}"})
    jobs.move(tx, batch, Status.CANCELED, error_class=FailureClass.CANCELED, errors=errors)


def _by_field(findings: Sequence[Finding], severity: str) -> dict[str, str]:
    errors: dict[str, list[str]] = {}
    for finding in findings:
        if finding.severity == severity:
            errors.setdefault(finding.field, []).append(finding.message)
    return {field: "; ".join(messages) for field, messages in errors.items()}


def policy_findings(
    policy: ReviewPolicy, page: Page, findings: Sequence[Finding], edit: Edit | None
) -> list[Finding]:
    """Return the review policy's reasons as findings, so that they are grouped like the rest."""
    if policy == "none":
        return []
    if edit and edit.outdated:
        message = f"the facts changed after {edit.by} edited it"
        return [Finding("outdated_edit", "page", "review", message)]
    if any(finding.severity == "review" for finding in findings):
        return []
    if policy == "all":
        return [Finding("review_all", "page", "review", "every page of this type is reviewed")]
    if isinstance(policy, Sample):
        draw = int(digest(page.name.encode())[:8], 16)  # by name, so a retry cannot draw again
        if draw < policy.sample * 16**8:
            return [Finding("sample", "page", "review", "it is in the sample that is reviewed")]
    return []
