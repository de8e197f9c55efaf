"""Drafts, checks and judges a trial's pages in memory. Editors' changes play no part."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from seo_pipeline.config.extensions import Folders
from seo_pipeline.domain.content import Finding
from seo_pipeline.domain.edits import SECTION
from seo_pipeline.domain.errors import PageError
from seo_pipeline.domain.failures import Failure
from seo_pipeline.ledger.database import Ledger
from seo_pipeline.llm.limiter.calls import SectionRequest
from seo_pipeline.stages.draft import compute
from seo_pipeline.stages.draft.stored_sections import StoredSections
from seo_pipeline.stages.trial.buyer import Buyer
from seo_pipeline.stages.trial.variants import Sample, Variant
from seo_pipeline.stages.validate.compute import Subject, examine
from seo_pipeline.stages.validate.judging import Judging


@dataclass(eq=False)
class TrialDraft:
    variant: Variant
    sample: Sample
    page: compute.Prepared = field(default_factory=lambda: compute.Prepared({}))
    errors: dict[str, str] = field(default_factory=dict)
    """These say why the page could not be made or checked, by field."""
    findings: list[Finding] = field(default_factory=list)
    judging: Judging | None = None


class Trial:
    def __init__(self, ledger: Ledger, type_name: str, variants: Sequence[Variant]) -> None:
        self._type_name = type_name
        self.drafts = [TrialDraft(one, sample) for one in variants for sample in one.samples]
        for draft in self.drafts:
            try:
                draft.page = compute.prepare(
                    draft.variant.snapshot, type_name, draft.sample.payload
                )
            except PageError as error:
                draft.errors[error.field] = error.cause
        self._chains = {draft.page.sections: draft for draft in self.drafts if draft.page.sections}
        self.stored = StoredSections(ledger.read, self._chains)

    def write(self, buyer: Buyer) -> None:
        """Go along the chains in rounds. A section that fails holds up only those that print it."""
        going = dict(self._chains)
        while True:
            for chain, error in self.stored.fill(going).items():
                going.pop(chain).errors[error.field] = error.cause
            wanted = [
                (request, self.stored.notes(chain).get(request.section))
                for chain in going
                for request in chain.missing
                if request.key not in buyer.results
            ]
            if not wanted:
                break
            buyer.buy(wanted)
            self.stored.add({key: r for key, r in buyer.results.items() if isinstance(r, str)})
        for chain, draft in self._chains.items():
            draft.errors |= _failures(chain.missing, buyer.results)

    def check(self, buyer: Buyer, folders: Folders) -> None:
        for draft in self.drafts:
            self._examine(draft, folders)
        judgings = {draft.judging: draft for draft in self.drafts if draft.judging}
        answered = self.stored.load(key for judging in judgings for key in judging.requests)
        asked = (request for judging in judgings for request in judging.requests.values())
        buyer.buy((request, None) for request in asked if request.key not in answered)
        for judging, draft in judgings.items():
            judging.take({**answered, **buyer.results})
            draft.findings += judging.findings

    def _examine(self, draft: TrialDraft, folders: Folders) -> None:
        snapshot, (key, path, payload, absent_refs) = draft.variant.snapshot, draft.sample
        if draft.page.sections is None:
            return
        try:
            stand_in = "" if draft.errors else None
            revision = compute.render(snapshot, self._type_name, draft.page, absent_refs, stand_in)
        except PageError as error:
            draft.errors.setdefault(error.field, error.cause)
            return
        subject = Subject(self._type_name, key, path, revision, payload)
        (examined,) = examine(snapshot, folders, [subject])
        # With a section left blank, only what was written can fairly be checked.
        fair = (f for f in examined.findings if not draft.errors or f.field.startswith(SECTION))
        draft.findings, draft.judging = list(fair), examined.judging
        draft.errors |= examined.failure.errors if examined.failure else {}


def _failures(
    requests: Sequence[SectionRequest], results: Mapping[str, str | Failure]
) -> dict[str, str]:
    failed = ((request.section, results.get(request.key)) for request in requests)
    return {
        SECTION + section: "; ".join(result.errors.values())
        for section, result in failed
        if isinstance(result, Failure)
    }
