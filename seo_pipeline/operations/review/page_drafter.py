"""A page as its latest job has it, drafted in memory with one edit or another."""

from contextlib import AbstractContextManager, nullcontext

from seo_pipeline.content.templates.evaluation import MissingName
from seo_pipeline.content.templates.page_templates import PageTemplates
from seo_pipeline.domain.content import Revision
from seo_pipeline.domain.edits import Edit
from seo_pipeline.domain.errors import PageError
from seo_pipeline.domain.jobs import Job, Kind, Wait
from seo_pipeline.ledger.catalog import pages, reviews, revisions
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.outputs import publications
from seo_pipeline.operations.phrases import no_longer_declared
from seo_pipeline.stages.draft import compute, in_memory


def has_input(job: Job) -> bool:
    return not (job.input_id is None or job.waits_for == Wait.INPUT or job.kind == Kind.UNPUBLISH)


class PageDrafter:
    """The job must have input. Its methods raise `PageError`."""

    def __init__(self, tx: Transaction, job: Job) -> None:
        self.tx, self.job, self.snapshot = tx, job, tx.site.snapshot
        self.page = pages.by_id(tx, [job.page_id])[job.page_id]
        self.payload = revisions.payloads(tx, [job.input_id])[job.input_id]
        self.saved_edit = reviews.edits_of(tx, [job.page_id]).get(job.page_id)

    @property
    def templates(self) -> PageTemplates:
        return compute.templates_of(self.snapshot, self.page.type)

    def read(self) -> AbstractContextManager[Transaction]:
        return nullcontext(self.tx)

    def prepared(self, edit: Edit | None, *, expired_too: bool = False) -> compute.Prepared:
        if self.page.type not in self.snapshot.config.types:
            raise PageError("type", no_longer_declared(self.snapshot.config, self.page.type))
        given = self.snapshot, self.page.type, self.payload, edit
        return in_memory.prepared(self.read, *given, expired_too=expired_too)

    def rendered(self, page: compute.Prepared) -> Revision:
        refs = pages.refs_of(self.tx, [self.page.id]).get(self.page.id, [])
        live = publications.labels(self.tx, {ref.to_page_id for ref in refs})
        absent = [ref.name for ref in refs if ref.is_optional and ref.to_page_id not in live]
        try:
            return in_memory.rendered(self.snapshot, self.page.type, page, absent)
        except MissingName:  # its draft will wait for those refs
            return in_memory.rendered(self.snapshot, self.page.type, page, ())
