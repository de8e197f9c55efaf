"""The calls to models that pages will need, as far as that can be told before any is made."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from seo_pipeline.config.snapshot import Snapshot
from seo_pipeline.domain.errors import PageError
from seo_pipeline.ledger.catalog import reviews
from seo_pipeline.ledger.database import Ledger
from seo_pipeline.llm.limiter.calls import SectionRequest
from seo_pipeline.stages.draft.compute import Prepared, apply_edit, prepare
from seo_pipeline.stages.draft.edit_overlay import edited_parts
from seo_pipeline.stages.draft.section_chain import SectionChain
from seo_pipeline.stages.draft.stored_sections import StoredSections
from seo_pipeline.stages.validate.compute import judging_of


class PageInput(NamedTuple):
    page_id: int
    """This is 0 for a page that the ledger does not have yet."""
    type: str
    payload: bytes
    is_refresh: bool = False
    """The plan has its sections written again, whatever is stored."""


class ExpectedCall(NamedTuple):
    key: str
    """This is equal for two calls that will be made as one."""
    model: str
    read: int
    written: int


def expected_calls(
    ledger: Ledger, snapshot: Snapshot, inputs: Sequence[PageInput]
) -> Iterator[ExpectedCall]:
    """Text that is not written counts at its longest."""
    pages: dict[SectionChain, tuple[PageInput, Prepared]] = {}
    for given in inputs:
        with suppress(PageError):  # that page will fail before it makes a call
            if (page := prepare(snapshot, given.type, given.payload)).sections:
                pages[page.sections] = given, page
    stored = StoredSections(ledger.read, pages)
    with ledger.read() as tx:
        edits = reviews.edits_of(tx, [given.page_id for given in inputs])
    for given, page in pages.values():
        if edit := edits.get(given.page_id):
            with suppress(PageError):
                apply_edit(snapshot, given.type, page, given.payload, edit)
    failed = stored.fill(chain for chain, (given, _) in pages.items() if not given.is_refresh)
    questions: list[SectionRequest] = []
    for chain, (given, page) in pages.items():
        if chain not in failed:
            yield from _for_unwritten(snapshot, given.type, page, chain)
            edited = edited_parts(page.edit)
            by_model = {part: text for part, text in chain.parts.items() if part not in edited}
            if judging := judging_of(snapshot, given.type, by_model, page.context, page.edit):
                questions += judging.missing
    answered = stored.load(request.key for request in questions)
    yield from (_expected(request) for request in questions if request.key not in answered)


def _for_unwritten(
    snapshot: Snapshot, page_type: str, page: Prepared, chain: SectionChain
) -> Iterator[ExpectedCall]:
    longest = {
        name: section.max_tokens
        for name, section in snapshot.config.types[page_type].sections.items()
    }
    for name, needs in chain.needs.items():
        if name in chain.written:
            continue
        request = chain.requests.get(name) or chain.outlines[name]
        yield _expected(
            request, 0 if name in chain.requests else sum(map(longest.__getitem__, needs))
        )
        # The key stands in for the text, so that pages which share the text share its judgement.
        if judging := judging_of(snapshot, page_type, {name: request.key}, page.context):
            yield from (_expected(question, longest[name]) for question in judging.missing)


def _expected(request: SectionRequest, unwritten_tokens: int = 0) -> ExpectedCall:
    read = round(request.prompt_tokens) + unwritten_tokens
    return ExpectedCall(request.key, request.model, read, request.max_tokens)
