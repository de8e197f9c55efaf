"""What validation would make of a draft, told before it is saved or while it is queued."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from seo_pipeline.config.extensions import Folders
from seo_pipeline.domain.content import UNSAVED, Finding, Revision
from seo_pipeline.domain.edits import Edit
from seo_pipeline.domain.errors import PageError
from seo_pipeline.domain.wording import listed
from seo_pipeline.ledger.control import controls
from seo_pipeline.ledger.control.controls import Mode
from seo_pipeline.operations.formats import timestamp
from seo_pipeline.operations.review.page_drafter import PageDrafter
from seo_pipeline.policy.shared_approvals import is_approved_elsewhere
from seo_pipeline.stages.draft.stored_sections import StoredSections
from seo_pipeline.stages.validate import twins
from seo_pipeline.stages.validate.broken_links import broken_link, broken_paths
from seo_pipeline.stages.validate.commit import Checked, policy_findings
from seo_pipeline.stages.validate.compute import Subject, examine

Outcome = Literal["publishes", "review", "fails", "may_publish"]


@dataclass
class Forecast:
    revision: Revision
    findings: list[Finding]
    outcome: Outcome
    """With `may_publish`, a model has yet to write or judge some of it."""
    message: str
    has_placeholders: bool


def forecast(drafter: PageDrafter, edit: Edit | None, folders: Folders) -> Forecast:
    """It runs every check but asks no model. Raises `PageError`."""
    tx, page, snapshot = drafter.tx, drafter.page, drafter.snapshot
    prepared = drafter.prepared(edit)
    revision = drafter.rendered(prepared)
    subject = Subject(
        page.type, page.key, page.path or "", revision, drafter.payload, prepared.edit
    )
    (examined,) = examine(snapshot, folders, [subject])
    for field, cause in examined.failure.errors.items() if examined.failure else ():
        raise PageError(field, cause)
    findings = examined.findings
    needs_model = has_placeholders = bool(prepared.sections and prepared.sections.missing)
    if judging := examined.judging:
        judging.take(StoredSections(drafter.read, ()).load(judging.requests))
        findings += judging.findings
        needs_model |= bool(judging.missing)
    if dead := broken_paths(tx, examined.links):
        findings.append(broken_link(snapshot, page.type, dead))
    job = replace(drafter.job, revision_id=UNSAVED)
    if not has_placeholders:  # which are all alike
        findings += twins.foreseen(
            tx,
            snapshot,
            Checked(job, page, revision, [], examined.signature, examined.shingles),
        )
    policy = snapshot.config.types[page.type].review
    findings += policy_findings(policy, page, findings, prepared.edit)
    is_exempt = policy == "none" or is_approved_elsewhere(tx, page.id, revision)
    outcome = _outcome(drafter, findings, needs_model=needs_model, is_exempt=is_exempt)
    return Forecast(revision, findings, *outcome, has_placeholders)


def _outcome(
    drafter: PageDrafter, findings: Sequence[Finding], *, needs_model: bool, is_exempt: bool
) -> tuple[Outcome, str]:
    def checks(severity: str) -> str:
        return listed(list(dict.fromkeys(f.check for f in findings if f.severity == severity)))

    if checks("fail"):
        return "fails", f"it will fail ({checks('fail')}), and whatever is published stays"
    if checks("review") and not is_exempt:
        return "review", f"it will wait for review ({checks('review')}) before it is published"
    message = f"it will be published {_when(drafter)}, with no further review"
    if needs_model:
        return (
            "may_publish",
            f"a model must first write or judge some of it; if that passes, {message}",
        )
    return "publishes", message


def _when(drafter: PageDrafter) -> str:
    if (date := drafter.job.publish_after) and date > drafter.tx.now:
        return f"after {timestamp(date)[:10]}"
    return (
        "once the site is resumed"
        if controls.mode(drafter.tx) == Mode.PAUSED
        else "by the next run"
    )
