"""Validate: only a revision that passes here can be published."""

from collections.abc import Sequence
from functools import partial

from seo_pipeline.content.checks import structure_findings
from seo_pipeline.domain.content import Finding
from seo_pipeline.domain.failures import Failure, FailureClass
from seo_pipeline.domain.jobs import Job, Kind, Stage
from seo_pipeline.ledger import jobs, queue, revisions
from seo_pipeline.ledger.transaction import Snapshot
from seo_pipeline.stages.loop import Handler, failure_of


class Validator(Handler):
    stage = Stage.VALIDATE

    def handle(self, batch: Sequence[Job], snapshot: Snapshot) -> None:
        with self.worker.read() as tx:
            stored = revisions.load(tx, [job.revision_id for job in batch])
            payloads = revisions.payloads(tx, [job.input_id for job in batch])
        failures: dict[int, Failure] = {}
        for job in batch:
            try:
                cells = partial(bytes.decode, payloads.get(job.input_id, b""))
                if findings := structure_findings(stored[job.revision_id].content, cells):
                    failures[job.id] = Failure(FailureClass.TERMINAL, _by_field(findings))
            except Exception as error:
                failures[job.id] = failure_of(job, error)
        with self.worker.write(self.lease) as tx:
            held = queue.still_held(tx, self.lease, batch)
            queue.fail(tx, [(job, failures[job.id]) for job in held if job.id in failures])
            passed = [job for job in held if job.id not in failures]
            jobs.record(tx, "validated", passed)
            queue.succeed(tx, [job for job in passed if job.kind == Kind.VALIDATE])
            onward = [job for job in passed if job.kind != Kind.VALIDATE]
            queue.advance(tx, onward, Stage.PUBLISH, validated_at=tx.now)


def _by_field(findings: Sequence[Finding]) -> dict[str, str]:
    errors: dict[str, list[str]] = {}
    for finding in findings:
        errors.setdefault(finding.field, []).append(finding.message)
    return {field: "; ".join(messages) for field, messages in errors.items()}
