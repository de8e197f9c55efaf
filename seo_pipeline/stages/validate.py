"""Validate: only a revision that passes here can be published."""

from collections.abc import Sequence
from functools import partial

from seo_pipeline.content.checks import structure_findings
from seo_pipeline.domain.failures import Failure
from seo_pipeline.domain.jobs import Job, Stage
from seo_pipeline.ledger import pages, queue, revisions
from seo_pipeline.ledger.transaction import Snapshot
from seo_pipeline.stages.judging import Checked, judge
from seo_pipeline.stages.loop import Handler, failure_of


class Validator(Handler):
    stage = Stage.VALIDATE

    def handle(self, batch: Sequence[Job], snapshot: Snapshot) -> None:
        with self.worker.read() as tx:
            planned = pages.by_id(tx, [job.page_id for job in batch])
            stored = revisions.load(tx, [job.revision_id for job in batch])
            payloads = revisions.payloads(tx, [job.input_id for job in batch])
        checked: dict[int, Checked] = {}
        failures: dict[int, Failure] = {}
        for job in batch:
            try:
                revision = stored[job.revision_id]
                cells = partial(bytes.decode, payloads.get(job.input_id, b""))
                findings = structure_findings(revision.content, cells)
                checked[job.id] = Checked(job, planned[job.page_id], revision.hash, findings)
            except Exception as error:
                failures[job.id] = failure_of(job, error)
        with self.worker.write(self.lease) as tx:
            held = queue.still_held(tx, self.lease, batch)
            queue.fail(tx, [(job, failures[job.id]) for job in held if job.id in failures])
            judge(tx, [checked[job.id] for job in held if job.id in checked])
